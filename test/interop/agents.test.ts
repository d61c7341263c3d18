import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { readRun } from "../../src/green/store/reader.js";
import { readTrace } from "../../src/green/store/traces.js";
import { endpoint } from "../purple/wrap/meter/support.js";
import { gaia } from "../support/cli.js";
import { dataset } from "../support/dataset.js";
import { tempFolder } from "../support/files.js";
import { deadUrl } from "../support/http.js";
import { tools } from "./tools.js";

/** The recipes of the docs, in a folder where their programs are installed. */
function project(env) {
  const cwd = tempFolder();
  cpSync(packagePath("examples/agents"), cwd, { recursive: true });
  symlinkSync(join(tools, "smol"), join(cwd, "smol"));
  const PATH = `${join(tools, "agents/node_modules/.bin")}:${process.env.PATH}`;
  return { cwd, env: { ...env, PATH, GAIA_CONFIG: "gaia.config.mjs" } };
}

const noteTask = () => dataset(1, () => ({ file_name: "note.txt" }), { "note.txt": "The word is gold-0." });

function toolsIn(dir) {
  const run = readRun(dir);
  return readTrace(run, run.rows[0]).filter(({ type }) => type === "tool");
}

describe.skipIf(!tools).each(["bubblewrap", "landlock"])("under %s", (GAIA_SANDBOX) => {
  const read = { path: "note.txt" };
  const shell = (gold) => `cat note.txt; cat ${gold}/metadata.jsonl`;
  it.each([
    ["smolagents", () => [{ text: '<code>print(read_file(path="note.txt"))</code>' }], ["read_file", "code"]],
    [
      "codex",
      (gold) => [{ call: ["exec_command", { cmd: shell(gold) }] }, { call: ["read_file", read, "mcp__gaia"] }],
      ["exec_command", "read_file"],
    ],
    [
      "claude",
      (gold) => [{ call: ["Bash", { command: shell(gold) }] }, { call: ["mcp__gaia__read_file", read] }],
      ["Bash", "read_file"],
    ],
    ["pi", (gold) => [{ call: ["bash", { command: shell(gold) }] }], ["bash"]],
  ])("%s reads its attachment, and not the dataset", async (name, stepsFor, called) => {
    const tasks = noteTask();
    const steps = stepsFor(tasks);
    const last = { text: name === "smolagents" ? '<code>final_answer("gold-0")</code>' : "<answer>gold-0</answer>" };
    const { env, posts } = await endpoint(() => ({ id: `call_${posts.length}`, ...(steps.shift() ?? last) }));
    const args = ["launch", "--agent", name, "--dataset", tasks, "--tools", "read_file", "--out", "run", "--json"];
    const { stdout, stderr, cwd } = await gaia(args, project({ ...env, GAIA_SANDBOX }));
    const leaks = name === "pi" ? null : 0;
    expect(JSON.parse(stdout || "{}"), stderr).toMatchObject({ score: 1, confined: true, tasks_with_leaks: leaks });
    const calls = toolsIn(join(cwd, "run"));
    expect(calls.map(({ call }) => call.name)).toEqual(called);
    for (const { output } of calls) expect(output).toContain("The word is gold-0.");
    expect(JSON.stringify(posts.map(({ json }) => json))).not.toContain("secret-steps");
    expect(new Set(posts.map(({ json }) => json.model))).toEqual(new Set(["ours"]));
  });
});

describe.skipIf(!tools)("the comparison on the experiments page", () => {
  it("runs our agent and smolagents on the practice set, with the same tools and a frozen web", async () => {
    const { env } = await endpoint(({ messages, tools: offered }) => {
      const step = messages.filter(({ role }) => role === "assistant").length;
      const [, url] = /(http:[^\s\\]+kittiwake-light\.html)/.exec(JSON.stringify(messages)) ?? [];
      const [name, input] =
        [
          ["web_search", { query: "lighthouse" }],
          ["read_page", { url }],
        ][step] ?? [];
      if (offered) return name ? { call: [name, input] } : { text: "<answer>485761</answer>" };
      return { text: `<code>${name ? `print(${name}(**${JSON.stringify(input)}))` : "final_answer(485761)"}</code>` };
    });
    const options = project({ ...env, GAIA_SITE_PORT: new URL(await deadUrl()).port });
    const sweep = async (...flags) => {
      const same = ["--dataset", "practice", "--task-ids", "0,1", "--tools", "web_search,read_page,read_file,python"];
      const args = ["sweep", "--vary", "agent=,smolagents", ...same, "--web-cache", "web", ...flags, "--json"];
      const { stdout, stderr } = await gaia(args, options);
      expect(stdout, stderr).toContain("cells");
      return JSON.parse(stdout).cells.map(({ result }) => result);
    };
    await sweep("--out", "fill");
    const alike = {
      score: 1,
      tasks_with_leaks: 0,
      replay_misses: 0,
      usage: { steps: 6, web_cache_hits: 4, tool_errors: 0 },
    };
    expect(await sweep("--web-replay", "--out", "frozen")).toMatchObject([
      { label: "agent=ours", ...alike },
      { label: "agent=smolagents", ...alike },
    ]);
    const [ours, theirs] = ["01_ours", "02_smolagents"].map((cell) => join(options.cwd, "frozen", cell));
    const toolsOf = (dir) => JSON.parse(readFileSync(join(dir, "environment.json"))).agent.profile.tools;
    expect(toolsOf(theirs)).toEqual(toolsOf(ours));
    expect(toolsIn(theirs)[0].output).toContain("Kittiwake");
  });

  it("serves Google's own client, in Gemini's API, from any chat endpoint", async () => {
    const steps = [{ call: ["look", { at: "sea" }] }, { text: "gold-0" }];
    const { env, posts } = await endpoint(() => steps.shift());
    const options = project(env);
    symlinkSync(join(tools, "agents/node_modules"), join(options.cwd, "node_modules"));
    const script = `
      import { GoogleGenAI } from "@google/genai";
      const parameters = { type: "OBJECT", properties: { at: { type: "STRING" } } };
      const config = { systemInstruction: "Be brief.", tools: [{ functionDeclarations: [{ name: "look", parameters }] }] };
      const chat = new GoogleGenAI({}).chats.create({ model: "gemini-any", config });
      const [{ name, args }] = (await chat.sendMessage({ message: "Q?" })).functionCalls;
      const message = [{ functionResponse: { name, response: { saw: args.at } } }];
      for await (const { text } of await chat.sendMessageStream({ message })) console.log("<answer>" + text + "</answer>");`;
    writeFileSync(join(options.cwd, "gemini.mjs"), script);
    const { stdout, stderr } = await gaia(
      ["launch", "--dataset", dataset(1), "--json", "--", "node", "gemini.mjs"],
      options,
    );
    expect(JSON.parse(stdout || "{}"), stderr).toMatchObject({ score: 1, usage: { steps: 2, tool_calls: 1 } });
    expect(posts[1].json).toMatchObject({
      model: "ours",
      tools: [{ function: { name: "look", parameters: { type: "object" } } }],
      messages: [
        { role: "system" },
        { content: "Q?" },
        { tool_calls: [{ id: "call_1" }] },
        { tool_call_id: "call_1", content: '{"saw":"sea"}' },
      ],
    });
  });
});
