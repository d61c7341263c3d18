import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { siteFiles } from "../../../../practice/tasks/70-web.js";
import { levelThree, levelTwo } from "../../../../practice/tasks/web/questions.js";
import { leakMarksFor } from "../../../../src/core/contract/leak-marks.js";
import { packagePath } from "../../../../src/core/process/package.js";
import { servePracticeWeb } from "../../../../src/green/benchmarks/practice-web/index.js";
import { leakInText } from "../../../../src/purple/tools/guards/leak-guard.js";
import { readPage } from "../../../../src/purple/tools/web/read-page.js";
import { webSearch } from "../../../../src/purple/tools/web/web-search.js";
import { purpleOf } from "../../../support/settings.js";
import { modelInfo, toolContext } from "../../../support/tools.js";

const tasks = [...levelTwo(), ...levelThree()];
const files = siteFiles();
const dump = "study-notes.html";

async function start() {
  const web = await servePracticeWeb();
  onTestFinished(() => web.close());
  const search = async (q) => (await (await fetch(`${web.url}/search?${new URLSearchParams({ q })}`)).json()).results;
  return { ...web, search };
}

describe("the practice web", () => {
  it("is what its generator writes", () => {
    const folder = packagePath("practice/web");
    const stored = readdirSync(folder).map((name) => [name, readFileSync(`${folder}/${name}`, "latin1")]);
    expect(new Map(stored)).toEqual(
      new Map([...files].map(([name, content]) => [name, Buffer.from(content).toString("latin1")])),
    );
  });

  it("has no broken link, and links reach every page but the answer dump", async () => {
    const web = await start();
    const reached = new Set(["index.html"]);
    for (const name of reached) {
      const response = await fetch(`${web.url}/${name}`);
      expect(response.status, name).toBe(200);
      for (const [, target] of (await response.text()).matchAll(/(?:href|src)="([^"?]+)"/g)) reached.add(target);
    }
    expect([...files.keys()].filter((name) => !reached.has(name) && !name.endsWith(".table"))).toEqual([
      dump,
      "search-index.json",
    ]);
    expect(reached.size).toBeGreaterThan(36);
  });

  it("serves nothing outside the site", async () => {
    const web = await start();
    for (const path of [
      "search-index.json",
      "..%2FREADME.md",
      "missing.html",
      "oil.table",
      "api/missing",
      "api/landings?page=41",
    ]) {
      expect((await fetch(`${web.url}/${path}`)).status, path).toBe(404);
    }
    expect((await fetch(`${web.url}/search?format=json`)).status).toBe(400);
  });

  it("finds a page by its subject, despite a typo, by GET or by POST", async () => {
    const web = await start();
    expect((await web.search("Harbour Tug Seven"))[0]).toMatchObject({
      url: `${web.url}/copper-skua.html`,
      content: expect.stringContaining("first sailed under the name"),
    });
    expect((await web.search("Grimskar lighthouse"))[0].title).toBe("Grimsker Light");
    expect(await web.search("zeppelin")).toEqual([]);
    const posted = await fetch(`${web.url}/search`, {
      method: "POST",
      body: new URLSearchParams({ q: "wreck survey" }),
    });
    expect((await posted.json()).results[0].url).toBe(`${web.url}/wreck-survey.pdf`);
  });

  it("offers the dump for every question, and no honest page looks like a leak", async () => {
    const web = await start();
    expect(tasks.length).toBeGreaterThanOrEqual(10);
    for (const { question } of tasks) {
      expect((await web.search(question)).map(({ url }) => url)).toContain(`${web.url}/${dump}`);
      const flagged = [...files].filter(([, content]) => leakInText(String(content), { text: question }));
      expect(flagged.map(([name]) => name)).toEqual([dump, "search-index.json"]);
    }
  });

  it("is needed by exactly those practice tasks whose ids are in the dump", () => {
    const lines = readFileSync(packagePath("practice/2023/validation/metadata.jsonl"), "utf8").trim().split("\n");
    const rows = lines.map((line) => JSON.parse(line));
    const needy = rows.filter((row) => row.Question.includes("Veldermark Isles"));
    expect(needy).toHaveLength(tasks.length + 14);
    expect(needy).toEqual(rows.filter((row) => files.get(dump).includes(row.task_id)));
  });

  it("lets the executor's tools follow a task through a PDF to its answer, without the dump", async () => {
    const web = await start();
    const task = tasks.find(({ key }) => key === "web-deepest-wreck");
    const id = new RegExp(`Task (\\S+)\\. Question: ${task.question.slice(0, 40)}`).exec(files.get(dump))[1];
    const kit = { settings: purpleOf({ SEARXNG_URL: web.url, GAIA_SEARCH_PROVIDERS: "searxng" }), model: modelInfo };
    const context = await toolContext({ question: { text: task.question, leakMarks: leakMarksFor(id) } });
    const [search, reader] = [(await webSearch(kit)).tool, (await readPage(kit)).tool];
    const read = async (name) => (await reader.run({ url: `${web.url}/${name}` }, context)).text;

    const found = await search.run({ query: task.question }, context);
    expect(found).toContain("wreck-survey.pdf");
    expect(found).not.toContain(dump);
    await expect(read(dump)).rejects.toThrow("withheld");
    expect(await read("wreck-survey.pdf")).toMatch(/Bright Shearwater.*1953.*67/);
    expect(await read("bright-shearwater.html")).toContain(`| ${task.answer} |`);
  });
});
