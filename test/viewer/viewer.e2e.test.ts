import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { createCanvas } from "@napi-rs/canvas";
import { chromium } from "playwright-core";
import { firefox } from "playwright-firefox-esr";
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished } from "vitest";
import { compactContexts } from "../../src/core/contract/transcript.js";
import { usageOf } from "../../src/core/contract/usage.js";
import { which } from "../../src/core/process/which.js";
import { moneyText, secondsText } from "../../src/green/analysis/wording.js";
import { createRun } from "../../src/green/store/folder.js";
import { readRun } from "../../src/green/store/reader.js";
import { serveViewer } from "../../src/viewer/server/server.js";
import { tracedRun } from "../green/interchange/export/support.js";
import { environment, pairedRows, row, runOf, step, storeRun, task } from "../green/store/fixtures.js";
import { gaia, startGaia } from "../support/cli.js";
import { dataset, indexIn, rightAnswer } from "../support/dataset.js";
import { tempFolder } from "../support/files.js";
import { calls, httpError, questionIn, scriptedModel } from "../support/model.js";
import { hostOf } from "../support/settings.js";
import { markup, reportOf, sampleRun, storeSweep, viewerOf } from "./support.js";

const find = (...names) => which(hostOf(process.env), ...names);
const BROWSERS = [
  ["Chromium", chromium, { executablePath: find("chromium", "chromium-browser", "google-chrome") }],
  // The system's own Firefox, over WebDriver BiDi. A later Playwright sends a command that Firefox ESR lacks.
  [
    "Firefox",
    firefox,
    {
      executablePath: find("firefox-esr", "firefox"),
      channel: "moz-firefox",
      firefoxUserPrefs: { "ui.systemUsesDarkTheme": 1 },
    },
  ],
];

describe.each(BROWSERS)("in %s, the viewer", { timeout: 120_000 }, (_, engine, launchOptions) => {
  let browser;
  beforeAll(async () => {
    browser = launchOptions.executablePath && (await engine.launch(launchOptions));
  }, 120_000);
  beforeEach(({ skip }) => skip(!browser));
  afterAll(() => browser?.close(), 120_000);

  /** Any script error, refusal by the page's policy or request for another file fails the test. */
  async function open(path, { hash = "", ...options } = {}) {
    const page = await browser.newPage(options);
    const [problems, isServed] = [[], path.startsWith("http")];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => /ERR_CONNECTION|404/.test(message.text()) || problems.push(message.text()));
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
    await eventually(() => viewer.innerText()).toMatch(
      /Oslo[\s\S]*planner\s+on thread plan\s+@web[\s\S]*1.5 s · 1,000 in/,
    );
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
    await page.evaluate(() => history.go(-2));
    await eventually(() => page.locator("input:checked").count()).toBe(2);
  });

  it("keeps the Compare button on the screen in a long list", async () => {
    const dir = tempFolder();
    for (let at = 0; at < 30; at++) await storeRun([row("a", true)], { dir: join(dir, `run${at}`) });
    const page = await open((await viewerOf(dir)).url, {
      hash: `#${Array.from({ length: 29 }, (_, at) => `tick=run${at + 1}`).join("&")}`,
    });
    await page.getByLabel("Compare run0").check();
    const button = page.getByRole("button", { name: "Compare 30 runs" });
    expect([await page.evaluate(() => scrollY > 500), (await button.boundingBox()).y > 0]).toEqual([true, true]);
    await button.click();
    await eventually(() => page.locator("td.side").count()).toBe(30);
  });

  it("uses the baseline that is picked for the figures, the tags and the filters", async () => {
    const verdicts = [
      [true, false],
      [false, false],
      [false, true],
    ];
    const page = await open(reportOf(verdicts.map(([a, b]) => runOf([row("a", a), row("b", b)]))));
    const seen = () =>
      eventually(() =>
        Promise.all(
          ['td[data-name="Fixed/broken"]', "td .fixed, td .broken"].map((part) => page.locator(part).allTextContents()),
        ),
      );
    await seen().toEqual([
      ["-", "0/1", "1/1"],
      ["Broken", "Broken", "Fixed"],
    ]);
    await page.getByLabel("Baseline").selectOption("B");
    await seen().toEqual([
      ["1/0", "-", "1/0"],
      ["Fixed", "Fixed"],
    ]);
    await fragment(page).toBe("#baseline=B");
    expect(await page.locator("select[name=result] option").allTextContents()).not.toContain("Broken");
  });

  it("takes the focus to the tasks of a bar, keeps it on Next, and undoes a filter on Back", async () => {
    const page = await open(reportOf([await sampleRun()]));
    await page.getByRole("button", { name: /^Level 1/ }).click();
    await eventually(() => page.locator(":focus").textContent()).toBe("first");
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Next task" }).press("Enter");
    await eventually(() => page.locator("#viewer-title").textContent()).toContain("third");
    expect(await page.evaluate(() => document.activeElement.id)).toBe("next");
    await page.evaluate(() => history.go(-2));
    await shown(page).toEqual(["first", "second", "third<"]);
  });

  it("nests a sub-agent, and shows aliases, waiting, the audit and a step's rerun command", async () => {
    const [asked, result] = step(1, "delegate", { task: "Find the port" }, "It is Bergen.");
    const inner = step(1, "web_search", { query: "port" }, "A snippet.", { member: "sub-agent 1.1", parent: "call-1" });
    const tasks = [task("a", { aliases: ["Christiania"], file_name: "a.csv" })];
    const writer = await createRun(
      join(tempFolder(), "run"),
      environment({ settings: { audit: true }, probed: ["a"] }),
      tasks,
    );
    writer.recordProbe(row("a", true, { repeat_index: 1 }));
    writer.record(row("a", false, { waited_time: 75 }), [asked, ...inner, result, ...step(2, "python", {}, "1")]);
    await writer.release();
    const page = await open(reportOf([readRun(writer.dir)]), { hash: "#task=a" });
    await page.getByText("The sub-agent's 1 step").click();
    expect(await page.locator(".call .turn").innerText()).toMatch(/sub-agent 1.1[\s\S]*A snippet/);
    expect(await page.getByRole("dialog").innerText()).toMatch(
      /Also right\s+Christiania[\s\S]*decoy attachment it answered "Oslo"[\s\S]*Waiting, off the clock: 1 min 15 s/,
    );
    expect(await page.locator("#summary").textContent()).toContain("1 of 1 probe right with a decoy");
    expect(await page.locator(".rerun code").allTextContents()).toEqual(
      [1, 2].map((at) => `gaia rerun ${writer.dir} --task-ids a --from-step ${at} --out ${writer.dir}-a-step${at}`),
    );
    await page.getByText("Rerun from here").first().click();
    await page.locator(".rerun button").first().click();
    await eventually(() => page.locator(".rerun button").first().textContent()).toBe("Copied");
  });

  it("shows a picture at full size", async () => {
    const url = `data:image/png;base64,${createCanvas(2000, 900).toBuffer("image/png").toString("base64")}`;
    const trace = [];
    const messages = [{ role: "user", content: [{ type: "image_url", image_url: { url } }] }];
    compactContexts((event) => trace.push(event))({ type: "context", messages });
    const page = await open(reportOf([await storeRun([row("a", true)], { traces: { a: trace } })]), {
      hash: "#task=a",
    });
    await page.getByTitle("Show at full size").click();
    await eventually(() => page.locator("img").evaluate((image) => image.clientWidth)).toBe(2000);
  });

  it("fits a sweep on a phone, and names its cells by what varies", async () => {
    const page = await open((await viewerOf(await storeSweep())).url, { viewport: { width: 360, height: 700 } });
    const overflows = () =>
      page
        .locator("html, .sweep .scroll")
        .evaluateAll((all) => all.filter((node) => node.scrollWidth > node.clientWidth).length);
    expect(await page.locator(".sweep").innerText()).toContain(
      "Finished: 4 cells on gaia validation, all levels, official scorer, for $0.0800",
    );
    expect(await overflows()).toBe(0);
    await page.getByRole("link", { name: /Compare all cells/ }).click();
    await eventually(() => page.locator("th.side").last().innerText()).toBe(
      "D model=a-rather-long-vendor/small-model, system-prompt=p2.txt",
    );
    expect(await overflows()).toBe(0);
  });

  it("shows only the new run when its folder is replaced, and tells an open task of a lost server", async () => {
    const { dir } = await sampleRun();
    const viewer = await serveViewer(dir);
    const page = await open(viewer.url, { hash: "#task=first" });
    await eventually(() => page.locator(".verdict").allTextContents()).toEqual(["Wrong"]);
    rmSync(dir, { recursive: true });
    await storeRun([row("first", true), row("other", true)], { dir, started_at: "2026-04-01T10:00:00Z" });
    await eventually(() => page.locator(".verdict, .score, .open").allTextContents()).toEqual([
      "100.0%",
      "first",
      "other",
      "Right",
    ]);
    expect(await page.locator("#page").textContent()).not.toContain("Gated");
    await viewer.close();
    await eventually(() => page.locator("dialog [role=alert]:visible").allTextContents()).toEqual([
      expect.stringContaining("does not answer"),
    ]);
  });

  it("agrees with summary.json through Ctrl-C, an outage and a retry of errors", async () => {
    // The first task is answered at once. The second costs a step, and then meets the trouble.
    let trouble = "hang";
    const model = await scriptedModel(async (body, response) => {
      if (trouble === "outage") return httpError(503, "Down.")(body, response);
      if (questionIn(body).includes("Reply with OK")) return "OK";
      if (trouble === "refusal") return httpError(400, { error: "Bad." })(body, response);
      if (indexIn(questionIn(body)) === 0) return rightAnswer(questionIn(body));
      if (!body.messages.some(({ role }) => role === "tool")) return calls(["python_calculator", { expression: "1" }]);
      while (trouble === "hang") await sleep(20);
      return rightAnswer(questionIn(body));
    });
    onTestFinished(() => {
      trouble = "";
    });
    const [dir, env] = [
      join(tempFolder(), "run"),
      { ...model.env, GAIA_TOOLS: "python_calculator", GAIA_MAX_OUTAGE: "1" },
    ];
    const first = startGaia(
      ["launch", "--dataset", dataset(2), "--concurrency", 1, "--prices", "1000,1000", "--out", dir],
      { env },
    );
    await first.printed(/gaia view/);
    const page = await open((await viewerOf(dir)).url);
    const summary = () => eventually(() => page.locator(".hero").innerText());
    async function agrees(state) {
      const { usage, time_used } = JSON.parse(readFileSync(join(dir, "summary.json"), "utf8"));
      await summary().toMatch(state);
      const facts = Object.fromEntries(
        await page
          .locator(".facts > div")
          .evaluateAll((all) => all.map(({ children }) => [...children].map((part) => part.textContent))),
      );
      expect(facts).toMatchObject({
        Cost: moneyText(usage.cost),
        Steps: String(usage.steps),
        "Time in all": secondsText(time_used),
      });
    }
    await eventually(() => page.locator(".now").allTextContents()).toEqual([expect.stringContaining("Step 1")]);
    first.child.kill("SIGINT");
    await first.ended;
    await agrees(/Stopped\s+1 of 2 tasks ended[\s\S]*launch --resume/i);

    trouble = "outage";
    expect((await gaia(["launch", "--resume", dir], { env })).status).toBe(3);
    await page.reload();
    await agrees(/Stopped/i);

    trouble = "refusal";
    await gaia(["launch", "--resume", dir], { env });
    await agrees(/50.0%/);

    trouble = "hang";
    const retry = startGaia(["launch", "--resume", dir, "--retry-errors"], { env });
    await summary().toMatch(/Running\s+100.0% right so far\s+1 of 2 tasks ended/i);
    trouble = "";
    await retry.ended;
    await agrees(/Accuracy\s+100.0%/i);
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
    await page.locator(".whole").waitFor();
    await page.getByRole("button", { name: "Next task" }).focus();
    const place = () =>
      page.evaluate(() => [
        document.querySelector("#viewer-body").scrollTop,
        String(getSelection()),
        document.activeElement.id,
      ]);
    await page.evaluate(() => {
      getSelection().selectAllChildren(document.querySelector(".output"));
      document.querySelector("#viewer-body").scrollTop = 150;
    });
    const before = await place();
    expect(before).toEqual([150, "1111", "next"]);
    allowed = 2;
    await eventually(() => page.locator(".output").allTextContents()).toEqual(["1111", "2222"]);
    expect(await place()).toEqual(before);
    expect(await page.locator("dialog details[open]").count()).toBe(1);
    expect((await gaia(["show", dir, 1], { cwd: launch.cwd })).stdout).toMatch(
      /System prompt[\s\S]*2222[\s\S]*still running/,
    );
    launch.child.kill("SIGKILL");
    await eventually(() => page.locator(".verdict").textContent()).toBe("Cut off");
    expect(await page.locator(".output").count()).toBe(2);
  });
});
