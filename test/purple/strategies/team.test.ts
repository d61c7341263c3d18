import { describe, expect, it } from "vitest";
import { z } from "zod";
import { stopsRun } from "../../../src/core/contract/failure.js";
import { plannerSettings } from "../../../src/core/settings/side-models.js";
import { executor } from "../../support/agents.js";
import { until } from "../../support/cli.js";
import { calls, httpError, questionIn, scriptedModel } from "../../support/model.js";
import { purpleOf } from "../../support/settings.js";
import { answerOf, hanging, llama, notes, says } from "./support.js";

const memberOf = (body) => /You are (\w+) in a team/.exec(body.messages[0].content)[1];
const toolsOf = (body) => (body.tools ?? []).map((tool) => tool.function.name);
const speakers = ({ events }) => events.filter(({ type }) => type === "model").map(({ member }) => member);
const multiply = () => calls(["python_calculator", { expression: "6*7" }]);

/** Each member has a script of its own, whose last step is repeated. */
function minds(scripts) {
  return (body, response) => {
    const steps = scripts[memberOf(body)];
    const step = steps.length > 1 ? steps.shift() : steps[0];
    return typeof step === "function" ? step(body, response) : step;
  };
}

const smooth = (changes = {}) =>
  minds({
    planner: [says("@coder multiply six by seven"), says("It is settled.")],
    coder: [multiply(), says("42")],
    answer_finder: [says("42")],
    critic: [says("42.0")],
    ...changes,
  });

async function team(script, { routes, config, ...settings } = {}) {
  const model = await scriptedModel(script, routes);
  const seen = (member) => model.bodies.filter((body) => memberOf(body) === member);
  return { model, seen, ...(await executor({ ...model.env, GAIA_STRATEGY: "team", ...settings }, config)) };
}

describe("a team", () => {
  it("plans, works, proposes and agrees, and wakes only those who are mentioned", async () => {
    const { ask, seen, profile } = await team(smooth());
    const attempt = await ask("What is six times seven?");
    expect(attempt).toMatchObject({ reply: "42", endedBy: "answer", usage: { steps: 6, prompt_tokens: 600 } });
    expect(speakers(attempt)).toEqual(["planner", "coder", "coder", "planner", "answer_finder", "critic"]);
    expect(notes(attempt, "vote")).toEqual([expect.stringContaining('Consensus: 2 of 2 for "42"')]);
    expect(questionIn(seen("critic")[0])).toMatch(/coder to planner: 42\nEvidence: python_calculator .*6\*7/);
    const actions = attempt.events.filter(({ type }) => type === "thread").map(({ action }) => action);
    expect([...new Set(actions)]).toEqual(["create", "message", "close"]);
    expect(profile).toMatchObject({ strategy: "team", facts: { planner_model: "scripted", team: "full" } });
  });

  it("gives each member only its own tools", async () => {
    const { ask, seen } = await team(smooth());
    await ask();
    expect(toolsOf(seen("coder")[0])).toEqual(["python_calculator", "send_message", "wait_for_agent_messages"]);
    expect(toolsOf(seen("critic")[0])).toEqual(["send_message", "wait_for_agent_messages"]);
    expect(toolsOf(seen("planner")[0])).toHaveLength(8);
  });

  it("lets one worker ask another directly and wait for the reply, even on one slot", async () => {
    const request = calls(
      ["send_message", { thread: "main", content: "What is in the file?", mentions: ["documents"] }],
      ["wait_for_agent_messages", { agents: ["documents"] }],
    );
    const script = smooth({ coder: [request, says("42")], documents: [says("six and seven")] });
    const { ask, seen } = await team(script, { routes: llama() });
    const attempt = await ask();
    expect(seen("coder")[1].messages.at(-1).content).toBe("[main] documents to coder, planner: six and seven");
    expect(notes(attempt, "info")).toEqual([expect.stringContaining("one slot")]);
  });

  it("notices at once that all are waiting", async () => {
    const waitFor = (agent) => calls(["wait_for_agent_messages", { agents: [agent], seconds: 120 }]);
    const { ask, seen } = await team(
      smooth({
        planner: [says("@coder and @documents, go"), says("Settled.")],
        coder: [waitFor("documents"), says("42")],
        documents: [waitFor("coder"), says("42")],
      }),
    );
    expect(answerOf(await ask())).toBe("42");
    const heard = ["coder", "documents"].map((name) => seen(name)[1].messages.at(-1).content);
    expect(heard.filter((text) => text.startsWith("Everyone is waiting"))).toHaveLength(1);
  });

  it("goes another round after an objection, with the first thread shrunk to its summary", async () => {
    const { ask, seen } = await team(
      smooth({
        planner: [says("@coder first-plan"), says("Settled."), says("@coder try again"), says("Settled.")],
        coder: [says("41"), says("42")],
        answer_finder: [says("41"), says("42")],
        critic: [`That is odd. ${says("42")}`],
      }),
    );
    const attempt = await ask();
    expect(attempt).toMatchObject({ reply: "42", endedBy: "answer" });
    expect(notes(attempt, "vote").map((text) => text.split(":")[0])).toEqual(["No consensus", "Consensus"]);
    expect(questionIn(seen("planner")[2])).toMatch(/\[main, closed\] No consensus[\s\S]*That is odd/);
    expect(questionIn(seen("planner")[2])).not.toContain("first-plan");
  });

  it("gives the best supported answer when it never agrees", async () => {
    const { ask } = await team(smooth({ coder: [says("42")], answer_finder: [says("41")] }));
    const attempt = await ask();
    expect(attempt).toMatchObject({ reply: "42", endedBy: "repetition" });
    expect(notes(attempt, "vote")).toHaveLength(3);
  });

  it("sets the workers to it when the planner names nobody", async () => {
    const { ask } = await team(smooth({ planner: [says("Hmm.")] }));
    expect(speakers(await ask())).toEqual(["planner", "coder", "coder", "answer_finder", "critic"]);
  });

  it.each([1, 2, 3, 8])("shares %i steps, and still ends with an answer", async (maxSteps) => {
    let count = 0;
    const busy = () => calls(["python_calculator", { expression: String(++count) }]);
    const script = smooth({ planner: [says("@coder @documents go")], coder: [busy], documents: [busy] });
    const { ask, model } = await team(script);
    expect(await ask("Q?", { limits: { maxSteps } })).toMatchObject({ reply: "42", endedBy: "steps" });
    expect(model.bodies).toHaveLength(maxSteps);
  });

  it("answers from the evidence so far when time runs out", async () => {
    const { ask, seen } = await team(smooth({ coder: [multiply(), hanging()] }));
    expect(await ask("Q?", { limits: { timeout: 8 } })).toMatchObject({ reply: "42", endedBy: "deadline" });
    expect(questionIn(seen("answer_finder")[0])).toContain("gave: 42");
  });

  it("falls back on a worker's finding when the answer finder fails", async () => {
    const { ask } = await team(smooth({ answer_finder: [httpError(400, { error: "no" })] }));
    expect(await ask()).toMatchObject({ reply: "42", endedBy: "fault" });
  });

  it("fails when no member gets a reply, and at once on a wrong key", async () => {
    await expect((await team(httpError(400, { error: "no" }))).ask()).rejects.toThrow(/400: no/);
    await expect((await team([httpError(401, { error: "bad key" })])).ask()).rejects.toSatisfy(stopsRun);
  });

  it("stops every member when it is cancelled", async () => {
    const slow = hanging();
    const { ask } = await team(smooth({ planner: [says("@coder @documents go")], coder: [slow], documents: [slow] }));
    const controller = new AbortController();
    const asked = ask("Q?", { signal: controller.signal });
    await until(() => slow.started === 2);
    controller.abort(new Error("Enough."));
    await expect(asked).rejects.toThrow("Enough.");
    await until(() => slow.closed === 2);
  });

  it("shares one workspace, and shows tools the task's own words", async () => {
    const found = [];
    const run = (_, { workspace, question }) => String(found.push(`${workspace.folder} ${question.text}`));
    const tools = [{ name: "look", description: "Looks.", input: z.object({}), run }];
    const looker = () => [calls(["look", {}]), says("42")];
    const planner = [says("@coder @documents go"), says("Settled.")];
    await (await team(smooth({ planner, coder: looker(), documents: looker() }), { config: { tools } })).ask("Q?");
    expect(found).toEqual([expect.stringMatching(/^\S+ Q\?$/), found[0]]);
  });

  it("on a small model, has the planner pick from a list and offers no thread tools", async () => {
    const answer = (text) => JSON.stringify({ answer: text });
    const call = JSON.stringify({ tool: "python_calculator", input: { expression: "6*7" } });
    const script = [answer("coder"), call, answer("42"), answer("42"), answer("42")];
    const { ask, model, profile } = await team(script, { routes: llama({ window: 8192, tools: false }) });
    expect(speakers(await ask())).toEqual(["planner", "coder", "coder", "answer_finder", "critic"]);
    expect(questionIn(model.bodies[1])).toBe("A question?");
    expect(JSON.stringify(model.bodies)).not.toContain("send_message");
    expect(profile.facts.team).toBe("compact");
  });

  it("on a small model, has an attachment read whatever the planner says, and keeps guesses from the workers", async () => {
    const script = ["a guess", "from the file", "computed", "computed", "computed", "computed"];
    const replies = script.map((answer) => JSON.stringify({ answer }));
    const { ask, model } = await team(replies, { routes: llama({ window: 8192, tools: false }) });
    const files = [{ name: "notes.txt", mediaType: "text/plain", bytes: Buffer.from("Some notes.") }];
    const attempt = await ask("A question?", { files });
    expect(speakers(attempt).slice(0, 4)).toEqual(["planner", "documents", "coder", "answer_finder"]);
    expect(questionIn(model.bodies[2])).not.toContain("from the file");
    expect(questionIn(model.bodies[3])).toContain("from the file");
    expect(JSON.stringify(model.bodies)).not.toContain("a guess");
  });
});

describe("the planner's model", () => {
  it("can be another on the same endpoint", async () => {
    const { ask, model } = await team(smooth(), { GAIA_PLANNER_MODEL: "small" });
    await ask();
    expect(model.bodies.filter((body) => body.model === "small").map(memberOf)).toEqual(["planner", "planner"]);
  });

  it.each([
    [undefined, undefined],
    ["planner-key-1", "Bearer planner-key-1"],
  ])("on another server, with the key %s, never gets the workers' key", async (key, header) => {
    const other = await scriptedModel(smooth());
    const planner = { GAIA_PLANNER_MODEL: "small", GAIA_PLANNER_BASE_URL: other.baseUrl, GAIA_PLANNER_API_KEY: key };
    const { ask, seen } = await team(smooth(), { OPENAI_API_KEY: "workers-key-1", ...planner });
    await ask();
    expect(seen("planner")).toEqual([]);
    expect(other.requests.at(-1).headers.authorization).toBe(header);
    expect(JSON.stringify(other.requests.map(({ headers }) => headers))).not.toContain("workers-key-1");
  });

  it("is refused where it would need a second local server", () => {
    expect(() => plannerSettings(purpleOf({ GAIA_PLANNER_MODEL: "builtin" }))).toThrow(/GAIA_PLANNER_BASE_URL/);
  });
});
