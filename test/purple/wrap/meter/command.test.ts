import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { abortable } from "../../../../src/core/process/waiting.js";
import { attemptContext, impatient } from "../../../support/attempt.js";
import { until } from "../../../support/cli.js";
import { tempFolder } from "../../../support/files.js";
import { node, wrapped } from "../support.js";
import { endpoint, meterFor, REAL_KEY, sse } from "./support.js";

/** A command whose script can `await call(fields, init)` for a reply's text. */
const agent = (script, ...args) =>
  node(
    `const call = async (fields, { route = "/chat/completions", ...init } = {}) => {
      const body = JSON.stringify({ messages: [{ role: "user", content: "Q?" }], ...fields });
      const response = await fetch(process.env.OPENAI_BASE_URL + route, { method: "POST", body, ...init });
      const text = await response.text();
      if (!response.ok) throw new Error(text);
      return fields?.stream ? text : JSON.parse(text).choices[0].message.content;
    };
    (async () => { ${script} })();`,
    ...args,
  );

/** `ask` runs the command as our service does. With `maxWait`, the evaluator is ours. */
async function metered(words, env, options = {}) {
  const agent = await wrapped(words, { ...options, env, meter: await meterFor(env) });
  const [events, waits] = [[], []];
  const ask = (limits = {}) => {
    const terms = { maxWait: limits.maxWait, timeout: limits.timeout, onWait: (wait) => waits.push(wait) };
    const context = impatient(attemptContext({ ...terms, emit: (event) => events.push(event) }));
    const question = { text: "Q?", files: [], limits };
    return abortable(agent.solver(question, context), context.signal);
  };
  return { ...agent, ask, events, waits };
}

const answering = () => endpoint(() => ({ text: "42" }));

describe("a metered command", () => {
  it("finds its endpoint in variables, arguments and the state template, and the real key nowhere", async () => {
    const stateTemplate = tempFolder();
    writeFileSync(join(stateTemplate, "config"), `é {base_url} {model} ${REAL_KEY} {prompt}`);
    const script = `const config = fs.readFileSync(process.argv[2] + "/config", "utf8");
      const seen = JSON.stringify({ args: process.argv.slice(1), env: process.env, config, answer: await call() });
      console.log(Buffer.from(seen).toString("hex"));`;
    const { ask, profile } = await metered(agent(script, "{base_url}", "{state}", REAL_KEY), (await answering()).env, {
      variables: ["OPENAI_API_KEY", `OTHER=${REAL_KEY}`, "URL={base_url}"],
      stateTemplate,
    });
    const { reply, usage, endedBy } = await ask();
    const seen = Buffer.from(reply.trim(), "hex").toString();
    expect(seen).not.toContain(REAL_KEY);
    const { args, env, config, answer } = JSON.parse(seen);
    const [url, key] = [env.OPENAI_BASE_URL, env.OPENAI_API_KEY];
    expect([args[0], env.URL, `${env.ANTHROPIC_BASE_URL}/v1`, env.OTHER]).toEqual([url, url, url, key]);
    expect(config).toBe(`é ${url} ours ${key} {prompt}`);
    expect([answer, usage.steps, endedBy]).toEqual(["42", 1, "answer"]);
    expect(profile).toMatchObject({ model: { name: "ours" }, facts: { meter: true } });
    await expect(fetch(`${url}/models`)).rejects.toThrow();
  });

  it.each([
    ["crashes", "console.log('7'); for (;;) await call();"],
    ["tries again and again", "console.log('7'); for (;;) await call().catch(() => {});"],
    ["calls all at once", "await Promise.allSettled(Array.from({ length: 6 }, () => call())); console.log('7');"],
  ])("is held to the step limit if it %s", async (_, script) => {
    const { env, posts } = await answering();
    const attempt = await (await metered(agent(script), env)).ask({ maxSteps: 3 });
    expect([attempt, posts.length]).toMatchObject([{ reply: "7\n", endedBy: "steps", usage: { steps: 3 } }, 3]);
  });

  it("is held to the cost limit, which needs a price", async () => {
    const env = { ...(await answering()).env, GAIA_TASK_MAX_COST: "0.25" };
    const looping = agent("for (;;) await call();");
    const attempt = await (await metered(looping, { ...env, GAIA_PRICES: "1000,0" })).ask();
    expect(attempt).toMatchObject({ endedBy: "cost", usage: { steps: 3 } });
    await expect((await metered(looping, env)).ask()).rejects.toMatchObject({
      kind: "cost",
      message: expect.stringContaining("--prices"),
    });
  });

  it("has a note in its trace if it went around the meter", async () => {
    const { ask, events } = await metered(["echo", "7"], (await answering()).env);
    expect(await ask()).toEqual({ reply: "7\n", endedBy: null, usage: null });
    expect(events).toMatchObject([{ text: expect.stringContaining("no reply through the meter") }]);
  });

  it("stops the run on a refused key, and on an API that the endpoint lacks", async () => {
    const { env } = await endpoint(({ input }, response) => response.writeHead(input ? 404 : 401).end("No."));
    const polite = (call) => agent(`console.log(await ${call}.catch(() => "Sorry"));`);
    const fatal = (text) => ({ kind: "fatal", message: expect.stringContaining(text) });
    await expect((await metered(polite("call()"), env)).ask()).rejects.toMatchObject(fatal("OPENAI_API_KEY"));
    const onResponses = await metered(polite('call({ input: "Q?" }, { route: "/responses" })'), env);
    await expect(onResponses.ask()).rejects.toMatchObject(fatal("calls /responses"));
  });
});

describe("the endpoint's trouble", () => {
  /** It answers once, and is then down until `state.isDown` is cleared. */
  async function failing() {
    const state = { isDown: false, failures: 0 };
    const { env } = await endpoint((_, response) => {
      state.failures += Number(state.isDown);
      if (state.isDown) return response.writeHead(502).end("Bad gateway");
      state.isDown = state.failures === 0;
      return { text: "42" };
    });
    return { env, state };
  }

  it("is waited out off the clock, unseen by the agent", async () => {
    const { env, state } = await failing();
    const { ask, waits } = await metered(agent("await call(); console.log(await call());"), env);
    const asked = ask({ maxWait: 600 });
    await until(() => state.failures > 5);
    state.isDown = false;
    expect(await asked).toMatchObject({ reply: "42\n", usage: { steps: 2 } });
    expect(waits.some(({ cause }) => cause?.kind === "outage")).toBe(true);
  });

  it("is hidden from the agent when it cuts an unstreamed reply", async () => {
    const cut = { choices: [{ message: { content: "4" }, finish_reason: "error" }] };
    const { env, posts } = await endpoint((_, response) =>
      posts.length > 1 ? { text: "42" } : response.end(JSON.stringify(cut)),
    );
    const { ask } = await metered(agent("console.log(await call());"), env);
    expect(await ask({ maxWait: 600 })).toMatchObject({ reply: "42\n", usage: { steps: 1 } });
  });

  it("stops the run when it lasts", async () => {
    const { ask } = await metered(agent("await call(); console.log(await call());"), (await failing()).env);
    await expect(ask({ maxWait: 0.1 })).rejects.toMatchObject({ kind: "outage" });
  });

  it("spoils the attempt of an agent that gives up, once the endpoint is back", async () => {
    const { env, state } = await failing();
    const script = `await call(); await call({}, { signal: AbortSignal.timeout(1000) }).catch(() => {});
      console.error("gave up"); console.log("a guess");`;
    const { ask, events } = await metered(agent(script), env);
    const asked = ask({ maxWait: 600 }).catch((error) => [error.kind, state.isDown]);
    await until(() => events.some(({ text }) => text?.includes("gave up")));
    state.isDown = false;
    expect(await asked).toEqual(["spoiled", false]);
  });

  it.each([
    ["spoils the attempt", "", { maxWait: 600 }, "spoiled"],
    ["costs nothing if the agent asks again", "await call({ stream: true });", { maxWait: 600 }, "7\n"],
    ["leaves the agent's answer to another team's evaluator", "", {}, "7\n"],
  ])("in the middle of a stream %s", async (_, then, limits, expected) => {
    const { env, posts } = await endpoint((_body, response, eventsOf) => {
      if (posts.length > 1) return { text: "42" };
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(eventsOf({ text: "42" }).slice(0, 2).map(sse).join(""));
    });
    const { ask } = await metered(
      agent(`await call({ stream: true }).catch(() => {}); ${then} console.log("7");`),
      env,
    );
    expect(
      await ask(limits).then(
        ({ reply }) => reply,
        ({ kind }) => kind,
      ),
    ).toBe(expected);
  });

  /** Its stream stops after two events, until `resume` is called. */
  async function stalling() {
    const stream = {};
    const { env, posts } = await endpoint((_body, response, eventsOf) => {
      if (posts.length > 1) return { text: "42" };
      const events = eventsOf({ text: "42" }).map(sse);
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.write(events.slice(0, 2).join(""));
      stream.resume = () => response.end(events.slice(2).join(""));
    });
    return { stream, ...(await metered(agent(`await call({ stream: true }); console.log("7");`), env)) };
  }

  it("spoils the attempt when a stream stays silent until the time is up", async () => {
    const { ask } = await stalling();
    await expect(ask({ maxWait: 600, timeout: 4 })).rejects.toMatchObject({
      kind: "spoiled",
      message: expect.stringContaining("a stream silent"),
    });
  });

  it("costs nothing when a silent stream goes on", async () => {
    const { ask, events, stream } = await stalling();
    const asked = ask({ maxWait: 600, timeout: 8 });
    await until(() => events.some(({ text }) => text?.includes("a stream silent")));
    stream.resume();
    expect(await asked).toMatchObject({ reply: "7\n", usage: { steps: 1 } });
  });
});
