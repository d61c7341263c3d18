import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { purple, rowsIn } from "../../support/agents.js";
import { gaia, startGaia } from "../../support/cli.js";
import { dataset, rightAnswer } from "../../support/dataset.js";
import { tempFolder } from "../../support/files.js";
import { serve } from "../../support/http.js";
import { questionIn, scriptedModel } from "../../support/model.js";

const AGENT = `
  import { readFileSync } from "node:fs";
  const post = async (url, body, headers) =>
    (await fetch(url, { method: "POST", body: JSON.stringify(body), headers })).json();
  const [mcp, ...calls] = process.argv.slice(2);
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  let content = readFileSync(0, "utf8");
  for (const [name, input] of calls.map((call) => JSON.parse(call))) {
    const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } };
    content += JSON.stringify((await post(mcp, request, headers)).result);
  }
  const body = { model: "theirs", messages: [{ role: "user", content }] };
  console.log((await post(process.env.OPENAI_BASE_URL + "/chat/completions", body)).choices[0].message.content);`;

async function project(config = "{}") {
  const cwd = tempFolder();
  writeFileSync(join(cwd, "agent.mjs"), AGENT);
  writeFileSync(join(cwd, "config.mjs"), `export default ${config}`);
  const model = await scriptedModel((body) => (body.model === "weak" ? "no" : rightAnswer(questionIn(body))));
  const run = (...args) => gaia(args, { cwd, env: model.env });
  const json = async (command, ...args) => {
    const { stdout, stderr } = await run(command, "--json", ...args);
    expect(stdout, stderr).not.toBe("");
    return JSON.parse(stdout);
  };
  return { cwd, model, run, json };
}

describe("gaia launch -- COMMAND", () => {
  it("says that a mended command needs a new run, since a resume refuses it", async () => {
    const { run } = await project();
    const { stderr } = await run("launch", "--dataset", dataset(1), "--", "false");
    expect(stderr).toContain("start a new run");
  });

  it("meters and scores it, resumes and reruns it from the record, and notices a changed script", async () => {
    const [{ cwd, model, run, json }, tasks] = [await project(), dataset(8)];
    const flags = ["--dataset", tasks, "--model", "weak", "--env", "MODE=quick", "--allow", "config.mjs"];
    await run("launch", ...flags, "--estimate", "--out", "a", "--", "node", "agent.mjs");
    const resumed = await gaia(["launch", "--resume", join(cwd, "a"), "--json"], { env: model.env });
    const expected = { score: 0, complete: true, confined: true, tasks_with_leaks: null, usage: { steps: 8 } };
    expect(JSON.parse(resumed.stdout || "{}"), resumed.stderr).toMatchObject(expected);
    expect(new Set(model.bodies.map((body) => body.model))).toEqual(new Set(["weak"]));

    expect((await run("launch", "--resume", "a", "--unconfined")).stderr).toMatch(/sandbox was .* is now "none"/);
    expect(await json("rerun", "a", "--task-ids", 0, "--unconfined")).toMatchObject({ confined: false });

    appendFileSync(join(cwd, "agent.mjs"), "// changed");
    expect((await run("launch", "--resume", "a")).stderr).toContain("command_files");
    expect(await json("rerun", "a", "--confirm", "--model", "good", "--out", "b")).toMatchObject({
      score: 8,
      strategy: "wrap",
    });
    expect((await run("compare", "a", "b")).stdout).toContain("command_files");
    const commandLine = (await run("show", "a")).stdout.replace(/\\\n +/g, "");
    expect(commandLine).toMatch(/gaia launch .*--model weak.* --env MODE=quick --allow config.mjs -- node agent.mjs/);
  });

  it("stores no key of the command, and so asks for the command again on a resume", async () => {
    const { cwd, run } = await project();
    const command = ["--env", "MY_KEY=secret-12345", "--", "node", "agent.mjs"];
    await run("launch", "--dataset", dataset(1), "--out", "a", ...command);
    expect(readFileSync(join(cwd, "a/environment.json"), "utf8")).not.toContain("secret-12345");
    expect((await run("launch", "--resume", "a")).stderr).toContain("Give it again after --");
    expect((await run("launch", "--resume", "a", ...command)).status).toBe(0);
  });

  it.each([
    [["practice"], /goes last, after --/],
    [["--allow", "."], /are for a command/],
    [["--agent", "nobody"], /name under `agents` in --config \(it has none\)/],
    [["--strategy", "vote", "--", "echo"], /--strategy sets up our own agent's loop/],
    [["--agent", "http://127.0.0.1:1", "--", "echo"], /only one of/],
  ])("refuses %j", async (args, message) => {
    const { status, stderr } = await gaia(["launch", "--dataset", dataset(1), ...args]);
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});

it("one sweep is the whole grid of agents and models, with rows named by agent", async () => {
  const { json, run } = await project('{ agents: { theirs: { command: ["node", "agent.mjs"] } } }');
  const shared = ["--dataset", dataset(2), "--config", "config.mjs"];
  const { cells } = await json(
    "sweep",
    ...shared,
    "--tools",
    "none",
    "--vary",
    "agent=,theirs",
    "--vary",
    "model=weak,good",
  );
  expect(cells.map(({ result }) => [result.label, result.strategy, result.score])).toEqual([
    ["agent=ours, model=weak", "solo", 0],
    ["agent=ours, model=good", "solo", 2],
    ["agent=theirs, model=weak", "wrap", 0],
    ["agent=theirs, model=good", "wrap", 2],
  ]);
  await json("launch", ...shared, "--agent", "theirs", "--env", "MODE=quick", "--sample", 1, "--audit", "--out", "a");
  const commandLine = (await run("show", "a")).stdout.replace(/\\\n +/g, "");
  expect(commandLine).toMatch(/--config \S+config.mjs .*--sample 1 .*--audit --agent theirs --env MODE=quick/);
  const { url } = await purple(() => "no", { card: { name: "Served" } });
  const mixed = await json("sweep", ...shared, "--vary", `agent=theirs,${url}`);
  expect(mixed.cells.map(({ result }) => result.label)).toEqual(["agent=theirs", "agent=Served"]);
});

describe("{mcp_url}", () => {
  const Question = "Question 0? Which keeper of the Skerrow lighthouse bought the brig Halcyon in the winter of 1921?";

  it("serves the attempt's folder, behind the leak guard and the web cache", async () => {
    const { cwd, model, run, json } = await project();
    const site = await serve((_, response) => response.end(`${Question} Final answer: gold-0`));
    const tasks = dataset(1, () => ({ Question, file_name: "note.txt" }), { "note.txt": "From the folder." });
    const flags = ["--dataset", tasks, "--tools", "read_file,read_page", "--web-cache", "web"];
    const agent = (...calls) => ["--", "node", "agent.mjs", "{mcp_url}", ...calls.map((call) => JSON.stringify(call))];
    writeFileSync(join(cwd, ".env"), `GAIA_ALLOW_HOSTS=${site.url}\n`);
    const calls = [
      ["read_file", { path: "note.txt" }],
      ["read_page", { url: site.url }],
      ["python", { code: "1" }],
    ];
    const first = await json("launch", ...flags, "--out", "a", ...agent(...calls));
    expect(first).toMatchObject({ tasks_with_leaks: 1, replay_misses: null, usage: { tool_calls: 3, tool_errors: 2 } });
    expect(questionIn(model.bodies[0])).toMatch(/From the folder.*"isError":false.*withheld.*"isError":true.*no tool/s);

    const replay = await run(
      "launch",
      ...flags,
      "--web-replay",
      "--out",
      "b",
      ...agent(["read_page", { url: `${site.url}/new` }]),
    );
    expect(replay.stdout).toContain("The replay missed 1 request");
    expect((await run("compare", "a", "b")).stdout).toContain("B: The replay missed 1 request");
  });

  it("is offered by gaia wrap too, without a meter, at an address for each attempt", async () => {
    const cwd = tempFolder();
    const wrap = startGaia(["wrap", "--port", 0, "--tools", "read_file", "--", "echo", "{mcp_url}"], { cwd });
    const [url] = await wrap.printed(/http:\/\/127[\d.:]+/);
    const { stdout } = await gaia(["launch", "--dataset", dataset(2), "--agent", url, "--out", "a", "--json"], { cwd });
    expect(JSON.parse(stdout)).toMatchObject({ tasks_with_leaks: 0, usage: { steps: null, cost: null } });
    const paths = rowsIn(join(cwd, "a")).map(({ reply }) => new URL(reply).pathname);
    expect(new Set(paths).size).toBe(2);
    const { stdout: commandLine } = await gaia(["show", "a"], { cwd });
    expect(commandLine).toMatch(/gaia wrap --port \d+ --name echo --tools read_file -- echo '{mcp_url}'/);
  });
});
