import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { stopsRun } from "../../src/core/contract/failure.js";
import { listen } from "../../src/core/net/listen.js";
import { claudeStandIn } from "../core/model/claude.js";
import { harbourOnly, harbourTools } from "../core/model/harbour.js";
import { sse } from "../purple/wrap/meter/support.js";
import { executor } from "../support/agents.js";
import { deadUrl } from "../support/http.js";
import { calls, completion, httpError } from "../support/model.js";

/** The program that .ci/litellm installs. Without it, these tests are skipped. */
const program = process.env.INTEROP_LITELLM;
const KEY = "sk-litellm-master-0123456789";
const OFFLINE = ["MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES"];
const done = "<answer>417</answer>";

function chatEvents({ choices: [{ message, finish_reason }], usage, ...head }) {
  const chunk = (choices, more) => ({ ...head, object: "chat.completion.chunk", choices, ...more });
  const deltas = [
    { role: "assistant", content: message.content },
    ...(message.tool_calls ?? []).map((call, index) => ({ tool_calls: [{ ...call, index }] })),
  ];
  const pieces = deltas.map((delta) => chunk([{ index: 0, delta }]));
  return [...pieces, chunk([{ index: 0, delta: {}, finish_reason }]), chunk([], { usage }), "[DONE]"];
}

function messageEvents({ content, stop_reason, ...head }) {
  const blocks = content.flatMap(({ text, thinking, signature, input, ...block }, index) => {
    const [empty, ...deltas] = {
      text: [{ text: "" }, { type: "text_delta", text }],
      thinking: [{ thinking: "" }, { type: "thinking_delta", thinking }, { type: "signature_delta", signature }],
      tool_use: [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(input) }],
    }[block.type];
    return [
      { type: "content_block_start", index, content_block: { ...block, ...empty } },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
  });
  return [
    { type: "message_start", message: { ...head, content: [], usage: { ...head.usage, output_tokens: 1 } } },
    ...blocks,
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: head.usage.output_tokens } },
    { type: "message_stop" },
  ];
}

// LiteLLM reads our requests, translates them for a scripted provider behind it, and translates the replies back.
describe.skipIf(!program)("LiteLLM", () => {
  let provider;
  let upstream;
  let proxy;
  let url;
  let folder;

  beforeAll(async () => {
    upstream = await listen(async (request, response) => {
      if (request.method !== "POST") return response.writeHead(404).end();
      const body = await json(request);
      const reply = provider({ json: body }, response);
      if (response.headersSent) return;
      if (!body.stream) return response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
      const events = reply.choices ? chatEvents(reply) : messageEvents(reply);
      response.setHeader("content-type", "text/event-stream").end(events.map(sse).join(""));
    });
    const deployment = (model_name, model, api_base) => ({
      model_name,
      litellm_params: { model, api_base, api_key: "none" },
    });
    const model_list = [
      deployment("open", "lm_studio/gpt-oss-20b", `${upstream.url}/v1`),
      deployment("smart", "anthropic/claude-opus-5", upstream.url),
    ];
    const config = {
      model_list,
      router_settings: { num_retries: 0, disable_cooldowns: true },
      general_settings: { master_key: KEY },
    };
    folder = mkdtempSync(join(tmpdir(), "litellm-"));
    writeFileSync(join(folder, "config.yaml"), JSON.stringify(config));
    url = await deadUrl();
    const env = {
      PATH: process.env.PATH,
      HOME: folder,
      ...Object.fromEntries(OFFLINE.map((name) => [`LITELLM_LOCAL_${name}`, "True"])),
    };
    const flags = ["--config", "config.yaml", "--host", "127.0.0.1", "--port", new URL(url).port];
    proxy = spawn(program, flags, { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] });
    let log = "";
    proxy.stderr.on("data", (chunk) => {
      log = (log + chunk).slice(-4000);
    });
    while (!(await fetch(`${url}/health/liveliness`).catch(() => undefined))?.ok) {
      if (proxy.exitCode !== null) throw new Error(`LiteLLM ended:\n${log}`);
      await sleep(250);
    }
  }, 300_000);

  afterAll(async () => {
    if (proxy?.kill("SIGKILL")) await once(proxy, "exit");
    await upstream?.close();
    rmSync(folder, { recursive: true, force: true });
  });

  async function ask(api, model, env = {}) {
    const settings = {
      OPENAI_BASE_URL: url,
      OPENAI_API_KEY: KEY,
      OPENAI_MODEL: model,
      GAIA_API: api,
      ...harbourOnly,
      ...env,
    };
    const agent = await executor(settings, { tools: harbourTools });
    return { ...(await agent.ask()), info: agent.profile.model };
  }

  function scriptChat(...steps) {
    const bodies = [];
    provider = ({ json: body }, response) => {
      const step = steps[bodies.push(body) - 1] ?? httpError(400, { error: "The script has no more steps." });
      if (typeof step === "function") return step(body, response);
      const { choices, usage } = completion(step);
      const finish_reason = step.tool_calls ? "tool_calls" : "stop";
      const head = { id: "1", object: "chat.completion", created: 1, model: body.model };
      return { ...head, choices: [{ ...choices[0], index: 0, finish_reason }], usage: { ...usage, total_tokens: 110 } };
    };
    return bodies;
  }

  describe.each(["chat", "responses", "anthropic"])("with --api %s", (api) => {
    it("carries parallel calls, a call left as text, results and an image to an open model, which has no price", async () => {
      const first = calls(["tide_height", { port: "Ferrow" }], ["tide_chart", { port: "Ferrow" }]);
      const bodies = scriptChat(
        first,
        'Now the ports. <tool_call>{"name": "list_ports", "arguments": {}}</tool_call>',
        done,
      );
      const { reply, usage, info, events } = await ask(api, "open", { GAIA_TEMPERATURE: "0.5" });
      expect([reply, info.server, events.filter(({ type }) => type === "note")]).toEqual(["417", "litellm", []]);
      expect(usage).toMatchObject({ steps: 3, prompt_tokens: 300, completion_tokens: 30, cost: null });
      const { messages, tools, temperature } = bodies[2];
      const results = messages.filter(({ role }) => role === "tool");
      expect(results.map(({ tool_call_id }) => tool_call_id)).toEqual(
        messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id)),
      );
      expect(JSON.stringify(results)).toMatch(/417.*A chart.*Ferrow, Ansel/);
      expect([JSON.stringify(messages).includes("data:image/png;base64,"), tools.length, temperature]).toEqual([
        true,
        5,
        0.5,
      ]);
    });

    it("caches Claude behind an alias, keeps its signed thinking, and prices it", async () => {
      const claude = claudeStandIn((_, step) => (step < 20 ? [["harbour_log", { day: step }]] : done));
      provider = claude.handle;
      const { reply, usage, info } = await ask(api, "smart");
      const { prompt, read } = claude.totals;
      expect([reply, claude.refused, info.vision, info.window]).toEqual(["417", [], true, 1_000_000]);
      expect(JSON.stringify(claude.bodies.at(-1)).split('"signature"')).toHaveLength(20);
      expect(read / prompt).toBeGreaterThanOrEqual(0.9);
      expect(usage).toMatchObject({ prompt_tokens: prompt, cached_tokens: read });
      expect(usage.cost).toBeCloseTo((read * 0.5 + (prompt - read) * 6.25 + 200 * 25) / 1e6, 3);
    });

    it("drops Claude's thinking when old results leave", async () => {
      const asksForNotes = (body) => JSON.stringify(body.messages.at(-1)).includes("write down");
      const claude = claudeStandIn((body, step) =>
        asksForNotes(body) ? "Notes." : step < 14 ? [["harbour_log", { day: step }]] : done,
      );
      provider = claude.handle;
      const { reply, events } = await ask(api, "smart", { GAIA_CONTEXT_WINDOW: "24000" });
      expect([reply, claude.refused, events.some(({ kind }) => kind === "compaction")]).toEqual(["417", [], true]);
    });

    it("passes on an overflow and a rate limit in words that we know", async () => {
      const log = (day) => calls(["harbour_log", { day }]);
      const tooLong = httpError(400, { error: { message: "This model's maximum context length is 8192 tokens." } });
      const bodies = scriptChat(log(1), httpError(429, { error: { message: "Slow down." } }), log(2), tooLong, done);
      expect(await ask(api, "open")).toMatchObject({ reply: "417", endedBy: "answer" });
      expect(JSON.stringify(bodies[4])).toContain("[Removed to save room.");
    });

    it("stops at a model that it does not have", async () => {
      await expect(ask(api, "missing")).rejects.toSatisfy(stopsRun);
    });
  });
});
