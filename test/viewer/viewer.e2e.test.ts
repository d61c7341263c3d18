import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { usageOf } from "../../src/core/contract/usage.js";
import { which } from "../../src/core/process/which.js";
import { createRun } from "../../src/green/store/folder.js";
import { readRun } from "../../src/green/store/reader.js";
import { tracedRun } from "../green/interchange/export/support.js";
import { environment, pairedRows, row, runOf, step, storeRun, task } from "../green/store/fixtures.js";
import { gaia, startGaia } from "../support/cli.js";
import { dataset, indexIn, rightAnswer } from "../support/dataset.js";
import { tempFolder } from "../support/files.js";
import { calls, questionIn, scriptedModel } from "../support/model.js";
import { hostOf } from "../support/settings.js";
import { markup, reportOf, sampleRun, viewerOf } from "./support.js";

const executablePath = which(hostOf(process.env), "chromium", "chromium-browser", "google-chrome");

describe.skipIf(!executablePath)("in Chromium, the viewer", { timeout: 120_000 }, () => {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath });
  }, 120_000);
  afterAll(() => browser?.close(), 120_000);

  /** Any script error, refusal by the page's policy or request for another file fails the test. */
  async function open(path, { hash = "", ...options } = {}) {
    const page = await browser.newPage(options);
    const [problems, isServed] = [[], path.startsWith("http")];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => problems.push(message.text()));
    page.on(
      "request",
      (request) =>
        request.isNavigationRequest() ||
        request.url().startsWith(isServed ? new URL(path).origin : "data:") ||
        problems.push(request.url()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    await page.goto((isServed ? path : pathToFileURL(path).href) + hash);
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

  it("shows the gold's rows of a long table under the table's header", async () => {
    const rows = Array.from({ length: 60 }, (_, at) => `| ${at === 40 ? "Oslo" : "Bergen"} | ${at} |`);
    const traces = { a: step(1, "read_file", {}, ["| Port | Tide |", "|---|---|", ...rows].join("\n")) };
    const page = await open(reportOf([await storeRun([row("a", false)], { traces })]), { hash: "#task=a" });
    await eventually(() => page.locator(".preview th, .preview mark").allTextContents()).toEqual([
      "Port",
      "Tide",
      "Oslo",
    ]);
  });

  it("can be searched when it is public", async () => {
    const page = await open(reportOf([await sampleRun()], { isPublic: true }));
    await page.keyboard.press("/");
    await page.keyboard.type("seco");
    await eventually(() => page.locator("#count").textContent()).toBe("1 of 3 tasks");
  });

  const LONG_ID = "c0ffee00-1111-2222-3333-444444444444";
  const fragment = (page) => eventually(() => new URL(page.url()).hash);

  async function repeatedRun() {
    const tasks = [task(LONG_ID), task("steady")];
    const writer = await createRun(join(tempFolder(), "run"), environment({ settings: { repeat: 2 } }), tasks);
    const code = step(
      1,
      "python",
      { code: 'import os\nos.listdir(".")' },
      "| Port | Tide |\n|---|---|\n| Oslo | 4 \\| 5 |",
    );
    const leak = [
      { type: "note", kind: "leak", text: "Withheld a page." },
      { type: "note", kind: "last_call", text: "steps" },
    ];
    writer.record(row(LONG_ID, true));
    writer.record(row(LONG_ID, false, { repeat_index: 1, elapsed_time: 100 }), code);
    writer.record(row("steady", true));
    writer.record(row("steady", true, { repeat_index: 1, usage: usageOf(leak) }), leak);
    await writer.release();
    return readRun(writer.dir);
  }

  describe.each([
    ["offline", async (run) => reportOf([run])],
    ["served", async (run) => (await viewerOf(run.dir)).url],
  ])("%s", (_, addressOf) => {
    it("keeps its state in the address, opens the attempt that matched, and closes it on Back", async () => {
      const page = await open(await addressOf(await repeatedRun()));
      await page.getByRole("searchbox").fill('os.listdir(".")');
      await shown(page).toEqual(["c0ffee"]);
      await page.getByRole("button", { name: "c0ffee00" }).click();
      await fragment(page).toContain(`&task=${LONG_ID}&repeat=1`);
      await page.reload();
      await eventually(() => page.locator("dialog td").allTextContents()).toEqual(["Oslo", "4 | 5"]);
      expect(await page.locator("dialog mark").allTextContents()).toEqual(['os.listdir(".")', "Oslo"]);
      await page.getByRole("button", { name: "Repeat 0: right" }).click();
      await eventually(() => page.locator("dialog .verdict, dialog td").allTextContents()).toEqual(["Right"]);
      await page.getByRole("button", { name: "Repeat 1: wrong" }).click();
      await eventually(() => page.locator("dialog td").count()).toBe(2);
      await page.goBack();
      await eventually(() => page.getByRole("dialog").count()).toBe(0);
      await page.getByRole("searchbox").fill("Leak");
      await shown(page).toEqual(["steady"]);
      await page.getByRole("button", { name: /^1 to 2 min/ }).click();
      await shown(page).toEqual(["c0ffee"]);
      await fragment(page).toBe("#time=60-120");
    });

    it("filters for unstable tasks and leaks, and takes a short id", async () => {
      const address = await addressOf(await repeatedRun());
      const page = await open(address, { hash: "#result=unstable&sort=-task&task=C0FF" });
      await eventually(() => page.locator(".verdict").allTextContents()).toEqual(["Wrong"]);
      await page.getByRole("button", { name: "Close" }).click();
      await fragment(page).toBe("#result=unstable&sort=-task");
      await shown(page).toEqual(["c0ffee"]);
      await page.getByLabel("Result", { exact: true }).selectOption("leak");
      await page.getByRole("button", { name: "steady" }).click();
      await eventually(() => page.getByRole("dialog").innerText()).toMatch(
        /Withheld a page[\s\S]*The step limit was reached/,
      );
    });

    it("shows images where the model saw them", async () => {
      const page = await open(await addressOf((await tracedRun()).run), { hash: "#task=a" });
      const widths = () =>
        page.locator(".step + .message img").evaluateAll((all) => all.map((image) => image.naturalWidth));
      await eventually(widths).toEqual([1, 1]);
    });
  });

  it("compares the runs that are ticked, and marks the step where their traces part", async () => {
    const dir = tempFolder();
    for (const [at, name] of ["old", "new"].entries()) {
      const traces = { a: [...step(1, "web_search", {}, name), ...step(2, "read_page", { url: name }, "A page.")] };
      await storeRun([row("a", at === 1), row("b", at === 0)], {
        dir: join(dir, name),
        traces,
        started_at: `2026-03-0${at + 1}T10:00:00Z`,
      });
    }
    const page = await open((await viewerOf(dir)).url);
    for (const name of ["new", "old"]) await page.getByLabel(`Compare ${name}`).check();
    await page.getByRole("button", { name: "Compare 2 runs" }).click();
    await eventually(() => page.locator("td .fixed, td .broken").allTextContents()).toEqual(["Fixed", "Broken"]);
    await page.getByRole("button", { name: "a", exact: true }).click();
    await eventually(() => page.locator(".who:has(.parting) strong").allTextContents()).toEqual(["Step 2", "Step 2"]);
  });

  it("follows a launch as it runs, as gaia show does, and its trace outlives kill -9", async () => {
    let allowed = 1;
    const model = await scriptedModel(async (body) => {
      const step = body.messages.filter(({ role }) => role === "assistant").length + 1;
      const index = indexIn(questionIn(body));
      if (index === 0) return rightAnswer(questionIn(body));
      while (step > allowed) await sleep(20);
      return calls(["python_calculator", { expression: `${step} * 1111` }]);
    });
    onTestFinished(() => {
      allowed = Infinity;
    });
    const env = { ...model.env, GAIA_TOOLS: "python_calculator" };
    const launch = startGaia(["launch", "--dataset", dataset(3), "--concurrency", 1, "--prices", "1000,1000"], { env });
    const [, dir] = await launch.printed(/gaia view (\S+)\n/);
    const [url] = await startGaia(["view", dir, "--port", 0], { cwd: launch.cwd }).printed(/http:\S+(?=\n)/);
    const page = await open(url);
    const summary = () => eventually(() => page.locator("#summary").innerText());
    await summary().toMatch(
      /100.0% right so far\s+1 of 3 tasks ended[\s\S]*Time left[\s\S]*\$0.2200[\s\S]*Step 1 · python_calculator/,
    );
    await page.locator(".now button").click();
    await page.locator(".setup .unfold").first().click();
    allowed = 2;
    await eventually(() => page.locator(".output").allTextContents()).toEqual(["1111", "2222"]);
    expect(await page.locator("dialog details[open]").count()).toBe(1);
    expect((await gaia(["show", dir, 1], { cwd: launch.cwd })).stdout).toMatch(
      /System prompt[\s\S]*2222[\s\S]*still running/,
    );
    launch.child.kill("SIGKILL");
    await eventually(() => page.locator(".verdict").textContent()).toBe("Cut off");
    expect(await page.locator(".output").count()).toBe(2);
  });
});
