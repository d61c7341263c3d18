import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { which } from "../../../src/core/process/which.js";
import { writeReport } from "../../../src/green/report/index.js";
import { gaia } from "../../support/cli.js";
import { tempFolder } from "../../support/files.js";
import { hostOf } from "../../support/settings.js";
import { failure, pairedRows, row, runOf, step, storeRun, task } from "../store/fixtures.js";

const executablePath = which(hostOf(process.env), "chromium", "chromium-browser", "google-chrome");
const markup = '</script><!--<script><img src=x onerror="window.broken=1">"\'&amp;';

function sampleRun(options) {
  const tasks = [
    task("first", { question: `Gated ${markup}`, steps: "Gated steps" }),
    task("second", { level: 2, file_name: "Gated.xlsx" }),
    task(`third${markup}`),
  ];
  const rows = [
    row("first", false, { predicted_answer: `Gated ${markup}`, elapsed_time: 100 }),
    row("second", true, { level: 2, elapsed_time: 9 }),
    failure(`third${markup}`, "error", { error: `Gated ${markup}` }),
  ];
  const traces = {
    first: [
      { type: "thread", member: "planner", thread: "plan", action: "message", text: "Gated ask", mentions: ["web"] },
      ...step(1, "web_search", { query: markup }, `Gated Oslo ${markup}`, { member: "web" }),
      ...step(2, "Gated", {}, "No such tool.", { member: "web", failed: true }),
    ],
    second: step(1, "read_file", {}, `${"Gated filler. ".repeat(3000)} Ünusual ${"w".repeat(300)}`),
  };
  return storeRun(rows, { tasks, traces, label: `Label ${markup}`, ...options });
}

function reportOf(runs, options) {
  const path = join(tempFolder(), "report.html");
  writeReport(path, runs, options);
  return path;
}

it("gaia report --public leaves out all gated text, and the run's own report alone", async () => {
  const { dir } = await sampleRun({ settings: { dataset: "/home/private/tasks" } });
  const [one, two] = await Promise.all([[dir], [dir, dir]].map((runs) => gaia(["report", ...runs, "--public"])));
  for (const { stdout } of [one, two]) {
    const text = readFileSync(stdout.trim(), "utf8");
    expect(text).toContain("33.3%");
    expect(text).not.toMatch(/Gated|Oslo|Bergen|Question second|private|id="task-\d/);
  }
  expect(readFileSync(join(dir, "report.html"), "utf8")).toContain("Oslo");
});

it("a report shows no accuracy for an empty, unscored, unfinished or failures-only run", () => {
  const rerun = runOf([row("a", true)], { rerun: { of: "x", only: "wrong", confirm: false } });
  const unscored = runOf([row("a", null)], { tasks: [task("a", { gold: null })] });
  for (const run of [runOf([]), unscored, runOf([], { tasks: [task("a")] }), rerun]) {
    const text = readFileSync(reportOf([run]), "utf8");
    expect(text).toContain("There is no accuracy");
    expect(text).not.toMatch(/NaN|Infinity%|\(100%\)/);
  }
  expect(readFileSync(reportOf([runOf([row("a", false)]), rerun]), "utf8")).toContain("not a fair side");
});

describe.skipIf(!executablePath)("in Chromium, the report", { timeout: 120_000 }, () => {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath });
  }, 120_000);
  afterAll(() => browser?.close(), 120_000);

  /** Any script error, refusal by the page's policy or request for another file fails the test. */
  async function open(path, { hash = "", ...options } = {}) {
    const page = await browser.newPage(options);
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => problems.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || problems.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    await page.goto(pathToFileURL(path).href + hash);
    return page;
  }
  const eventually = (look) => expect.poll(look, { timeout: 30_000 });
  const shown = (page) =>
    eventually(async () => (await page.locator(".open:visible").allTextContents()).map((id) => id.slice(0, 6)));

  it("filters, sorts, and searches inside traces", async () => {
    const page = await open(reportOf([await sampleRun()]));
    await page.getByRole("button", { name: "Time", exact: true }).click();
    await shown(page).toEqual(["second", "third<", "first"]);
    await page.getByRole("button", { name: /Gold in a tool result/ }).click();
    await shown(page).toEqual(["first"]);
    await page.getByLabel("Cause", { exact: true }).selectOption("");
    await page.getByRole("searchbox").fill("üNUSUAL");
    await shown(page).toEqual(["second"]);
    await page.getByRole("button", { name: "second" }).click();
    await eventually(() => page.locator("mark:visible").allTextContents()).toEqual(["Ünusual"]);
  });

  it("opens, steps through and closes traces by keyboard, and their text stays text", async () => {
    const page = await open(reportOf([await sampleRun()]));
    await page.getByRole("button", { name: "first" }).focus();
    await page.keyboard.press("Enter");
    const viewer = page.getByRole("dialog");
    expect(await viewer.innerText()).toMatch(/Oslo[\s\S]*planner\s+on thread plan\s+@web[\s\S]*1.5 s · 1,000 in/);
    expect(await viewer.locator(".turn:has(.gold-seen)").innerText()).toContain("web_search");
    expect(await viewer.locator(".output").first().textContent()).toBe(`Gated Oslo ${markup}`);
    await viewer.getByRole("button", { name: "planner" }).press("Enter");
    expect(await viewer.locator(".turn:visible").count()).toBe(1);
    await page.keyboard.press("j");
    await eventually(() => viewer.locator("h2").textContent()).toBe("second");
    await page.keyboard.press("Escape");
    await eventually(() => page.locator(":focus").textContent()).toBe("second");
    expect([await page.locator("img").count(), await page.locator("h1").textContent()]).toEqual([0, `Label ${markup}`]);
  });

  it("fits a phone, follows the dark setting, and opens the task in a link", async () => {
    const phone = { viewport: { width: 360, height: 700 }, colorScheme: "dark", hash: "#task=second" };
    const run = await sampleRun();
    for (const runs of [[run], [run, run]]) {
      const page = await open(reportOf(runs), phone);
      await page.locator(".unfold").first().click();
      const overflow = (node) => node.scrollWidth - node.clientWidth;
      for (const part of ["body", "#viewer-body"]) expect(await page.locator(part).evaluate(overflow)).toBe(0);
      expect(await page.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor)).toBe(
        "rgb(17, 19, 22)",
      );
    }
  });

  it("shows two runs side by side, differences first", async () => {
    const page = await open(reportOf(pairedRows(2, 1, 1, 1).map((rows) => runOf(rows))));
    await shown(page).toEqual(["t2", "t3", "t0", "t1", "t4"]);
    await page.getByRole("button", { name: "1 Fixed" }).click();
    await shown(page).toEqual(["t3"]);
    await page.getByRole("button", { name: "t3" }).click();
    await eventually(() => page.locator(".verdict").allTextContents()).toEqual(["Wrong", "Right"]);
  });

  it("can be searched when it is public", async () => {
    const page = await open(reportOf([await sampleRun()], { isPublic: true }));
    await page.keyboard.press("/");
    await page.keyboard.type("seco");
    await eventually(() => page.locator("#count").textContent()).toBe("1 of 3 tasks");
  });
});
