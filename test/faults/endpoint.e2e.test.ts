import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { sleep } from "../../src/core/process/waiting.js";
import { diagnoseRun } from "../../src/green/analysis/diagnosis.js";
import { readRun } from "../../src/green/store/reader.js";
import { green, rpc, streamed, userMessage } from "../support/agents.js";
import { dataset, taskId } from "../support/dataset.js";
import { httpError, scriptedModel, silence } from "../support/model.js";
import { badGateway, fault, lasting, launchAt, quickFault, troubledAgent } from "./in-process.js";
import { soundReply } from "./support.js";

const cut = (content, finish_reason) => ({ choices: [{ message: { role: "assistant", content }, finish_reason }] });
const statusesOf = ({ task_results }) => task_results.map(({ status }) => status);

async function served(agent, count, config, env) {
  const request = JSON.stringify({ participants: { agent: agent.url }, config });
  const events = await streamed((await green(dataset(count), env)).url, userMessage(request));
  const result = events.find(({ artifact }) => artifact)?.artifact.parts[1].data;
  return { state: events.at(-1).status.state, result, said: JSON.stringify(events.map(({ status }) => status)) };
}

describe("an endpoint that is down", () => {
  it("is waited for, off the tasks' clocks, with no work done twice", async () => {
    const isDown = lasting(3.5);
    const agent = await troubledAgent(({ count }) => (isDown(count > 5) ? quickFault : undefined));
    const { result, said } = await launchAt(agent, 8, { timeout: 3 });
    expect(result).toMatchObject({ accuracy: 100, trouble_repeats: 0, usage: { steps: 16 } });
    expect(result.waited_time).toBeGreaterThan(3);
    expect(said).toMatch(/endpoint at .* failed \(500: Broken.\)\. The run waits .*--max-outage.*\nThe run goes on/);
  });

  it("stops the run after --max-outage with no accuracy and no error, and a resume finishes it", async () => {
    let isDown = true;
    const agent = await troubledAgent(({ count }) => (isDown && count > 5 ? badGateway : undefined));
    const { result, stop, resume } = await launchAt(agent, 8, { maxOutage: 0.5 });
    expect([stop.cause, result]).toMatchObject(["outage", { complete: false, accuracy: null, errors: 0 }]);
    isDown = false;
    expect((await resume()).result.accuracy).toBe(100);
  });

  it("fails a served green's task, which says that it waits but not the agent's words", async () => {
    const agent = await troubledAgent(({ count }) => (count > 5 ? badGateway : undefined));
    const { state, result, said } = await served(agent, 8, {}, { GAIA_MAX_OUTAGE: "0.6" });
    expect([state, result]).toEqual(["failed", undefined]);
    expect(said).toMatch(/Waiting.*down for longer than --max-outage/);
    expect(said).not.toContain("Bad gateway");
  });

  it("gets a new attempt from a served green, which never scores more time than the limit", async () => {
    const isDown = lasting(3);
    const agent = await troubledAgent(({ step }) => (isDown(step === 1) ? quickFault : undefined));
    expect((await served(agent, 1, { timeout: 3 })).result).toMatchObject({ accuracy: 100, trouble_repeats: 1 });
  });
});

describe("a task that fails alone", () => {
  const guessing = ({ task, step, body }) =>
    (task === 1 && (body.tool_choice === "none" ? "<answer>gold-1</answer>" : step === 1 && quickFault)) || undefined;

  it.each([1, 3])("is run again three times and then counts as an error, at concurrency %i", async (concurrency) => {
    const agent = await troubledAgent(guessing);
    const { result, stop, run } = await launchAt(agent, 3, { concurrency });
    expect([stop, statusesOf(result)]).toEqual([undefined, ["answered", "error", "answered"]]);
    expect(result).toMatchObject({ score: 2, trouble_repeats: 3, usage: { steps: 8 } });
    expect(readRun(run.dir).unscored).toMatchObject(Array(3).fill({ task_id: taskId(1), cause: "endpoint" }));
  });

  it("is right when its trouble passes before the repeats are used up", async () => {
    const agent = await troubledAgent(({ task }) => (task === 0 && agent.asked.length < 3 ? quickFault : undefined));
    expect((await launchAt(agent, 1)).result).toMatchObject({ accuracy: 100, trouble_repeats: 2 });
  });

  it("is believed three times by a served green, and then scored as it stands", async () => {
    const agent = await troubledAgent(guessing);
    expect((await served(agent, 2, {})).result).toMatchObject({ score: 2, trouble_repeats: 3 });
    expect(agent.asked.filter((task) => task === 1)).toHaveLength(4);
  });

  it("still gets our best answer under another team's green", async () => {
    const agent = await troubledAgent(guessing);
    const { parts } = await rpc(agent.url, "message/send", { message: userMessage("Question 1?") });
    expect(parts[0].text).toContain("gold-1");
  });
});

describe("a silent request", () => {
  it("is sent again, and its silence costs the task no time", async () => {
    let lost = 0;
    const agent = await troubledAgent(({ step }) => (step === 1 && lost++ === 0 ? silence : undefined));
    const { result } = await launchAt(agent, 3, { timeout: 8, concurrency: 1 });
    expect([result.accuracy, agent.model.bodies.length]).toEqual([100, 7]);
    expect(result.waited_time).toBeGreaterThan(1);
  });

  it("is left to a model that thinks", async () => {
    const thinking = async (body, seconds) => {
      await sleep(seconds * 1000);
      const reply = soundReply(body);
      return { ...(typeof reply === "string" ? { content: reply } : reply), reasoning_content: "Hm." };
    };
    const agent = await troubledAgent(({ task, step, body }) => thinking(body, task === 1 && step === 1 ? 2.6 : 0));
    const { result } = await launchAt(agent, 2, { timeout: 8, concurrency: 1 });
    expect([result.accuracy, agent.model.bodies.length]).toEqual([100, 4]);
  });

  it("gains a model that is merely slow no time and no repeat", async () => {
    const agent = await troubledAgent(({ count }) => (count > 2 ? sleep(4000) : undefined));
    const { result } = await launchAt(agent, 2, { timeout: 3.5, concurrency: 1 });
    expect([statusesOf(result), result.trouble_repeats]).toEqual([["answered", "timeout"], 0]);
  });
});

describe("a reply that was cut", () => {
  it.each(["length", "error"])("by %s is asked for again", async (reason) => {
    const agent = await troubledAgent(({ count }) => (count === 2 ? cut("<answer>gold", reason) : undefined));
    expect((await launchAt(agent, 1)).result).toMatchObject({ accuracy: 100, failed_with_token_limit: 0 });
  });

  it("is never scored as it stands, and the token limit is named as the cause", async () => {
    const { result, run } = await launchAt(await troubledAgent(() => cut("FINAL ANSWER: gold-0", "length")), 1);
    expect([result.score, result.failed_with_token_limit, diagnoseRun(run)[0].cause]).toEqual([0, 1, "token-limit"]);
  });
});

describe("a fault of the account, or of one task", () => {
  const stops = JSON.parse(readFileSync(packagePath("test/fixtures/endpoints/run-stops.json"), "utf8"));
  const strikes = {
    "first-task": ({ task }) => task === 0,
    "after-first-task": ({ task }) => task !== 0,
    "third-request": ({ count }) => count === 3,
    "tool-choice": ({ body }) => body.tool_choice !== undefined,
  };
  const unheardOf = [400, 403, 404].map((status) => ({
    id: `unheard-of-${status}`,
    when: "after-first-task",
    reply: { status, body: { error: { message: "Zugang gesperrt." } } },
    expect: { exit: 3, leastRight: 1 },
  }));

  it.each([...stops, ...unheardOf])("$id", async ({ when, reply, expect: expected }) => {
    let isMended = false;
    const refusal = httpError(reply.status, reply.body, reply.headers);
    const agent = await troubledAgent((request) => (!isMended && strikes[when](request) ? refusal : undefined));
    const { result, stop, resume } = await launchAt(agent, 4, { concurrency: 1, maxSteps: 2 });
    expect(stop?.cause).toBe(expected.exit === 3 ? "fatal" : undefined);
    expect(result.score).toBeGreaterThanOrEqual(expected.leastRight);
    isMended = true;
    if (stop) expect((await resume()).result.accuracy).toBe(100);
  });

  it("stops at five tasks in a row that fail alike, and counts them if they fail again after the others", async () => {
    const agent = await troubledAgent(({ task, count }) =>
      task >= 2 && task < 7 ? fault(400, `Odd. Request req-${count}.`) : undefined,
    );
    const { result, stop, resume } = await launchAt(agent, 10, { concurrency: 1 });
    expect([stop.cause, result.score, result.errors]).toEqual(["streak", 2, 0]);
    expect((await resume()).result).toMatchObject({ complete: true, score: 5, errors: 5 });
    expect(agent.asked.slice(7)).toEqual([7, 8, 9, 2, 3, 4, 5, 6]);
  });
});

describe("our own faults", () => {
  it("counts the calls of attempts that Ctrl-C cut", async () => {
    const stop = new AbortController();
    const agent = await troubledAgent(({ step }) => (step === 1 ? () => stop.abort() : undefined));
    const { result, run } = await launchAt(agent, 1, { signal: stop.signal, prices: "1000,0" });
    expect(result).toMatchObject({ unfinished: 1, trouble_repeats: 0, usage: { steps: 1, cost: 0.1 } });
    expect(readRun(run.dir).unscored).toMatchObject([{ cause: "interrupted" }]);
  });

  it.each(["DB_PASSWORD", "OPENAI_API_KEY"])("lets no %s that equals the answer change a verdict", async (name) => {
    const env = { [name]: "12345678" };
    const agent = await troubledAgent(() => "<answer>12345678</answer>", env);
    const { run } = await launchAt(agent, 1, { env, dataset: dataset(1, () => ({ "Final answer": "12345678" })) });
    expect(run.rows).toMatchObject([{ is_correct: true, predicted_answer: "12345678" }]);
  });

  it("judges an answer that is our own key before it redacts it", async () => {
    const model = await scriptedModel(() => "<answer>key-12345678</answer>");
    const tasks = dataset(2, (index) => (index === 0 ? { "Final answer": "key-12345678" } : {}));
    const env = { ...model.env, OPENAI_API_KEY: "key-12345678" };
    const { run } = await launchAt({}, 2, { env, dataset: tasks, tools: "none" });
    expect(run.rows).toMatchObject([{ is_correct: true }, { is_correct: false, predicted_answer: "[redacted]" }]);
  });
});
