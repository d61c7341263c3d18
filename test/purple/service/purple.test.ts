import { once } from "node:events";
import { readdirSync } from "node:fs";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import { post, purple, rpc, streamed, userMessage } from "../../support/agents.js";
import { until } from "../../support/cli.js";
import { tempFolder } from "../../support/files.js";

const send = (url, text, fields, init) =>
  rpc(url, "message/send", { message: userMessage(text, fields), configuration: { blocking: true } }, init);
const start = (url, text) =>
  rpc(url, "message/send", { message: userMessage(text), configuration: { blocking: false } });
const cardOf = async (url, headers) =>
  json((await once(request(`${url}/.well-known/agent-card.json`, { headers }).end(), "response"))[0]);

async function hanging(options) {
  const signals = [];
  const { url } = await purple((_, { signal }) => new Promise(() => signals.push(signal)), options);
  return { url, signals };
}

describe("a purple's reply", () => {
  it("is a Message for a blocking caller of 0.3 or 1.0", async () => {
    const { url } = await purple(({ text, limits }) => `${text} ${limits.timeout}`);
    expect(await send(url, "q")).toMatchObject({ kind: "message", parts: [{ kind: "text", text: "q 280" }] });
    const message = { messageId: "1", role: "ROLE_USER", parts: [{ text: "q" }] };
    const modern = await rpc(url, "SendMessage", { message }, { headers: { "A2A-Version": "1.0" } });
    expect(modern.message.parts).toEqual([{ text: "q 280" }]);
  });

  it("is a Task with one artifact and no status text for a streaming or polling caller", async () => {
    const { url } = await purple(() => "42");
    const events = await streamed(url, userMessage("q"));
    expect(events.flatMap(({ artifact }) => artifact?.parts ?? [])).toEqual([{ kind: "text", text: "42" }]);
    expect(events.at(-1)).toMatchObject({ final: true, status: { state: "completed" } });
    expect(events.filter(({ status }) => status?.message)).toEqual([]);
    const { id } = await start(url, "q");
    await expect.poll(() => rpc(url, "tasks/get", { id })).toMatchObject({ artifacts: [{ parts: [{ text: "42" }] }] });
  });

  it("is a failed Task, without keys, when the solver fails", async () => {
    const env = { OPENAI_API_KEY: "sk-secret-123" };
    const { url } = await purple(() => Promise.reject(new Error("bad sk-secret-123")), { env });
    const { status } = await send(url, "q");
    expect(status).toMatchObject({ state: "failed", message: { parts: [{ text: "bad [redacted]" }] } });
  });

  it("is the card's description for a greeting, without the solver", async () => {
    const { url, signals } = await hanging();
    expect((await send(url, "Hello")).parts[0].text).toBe((await cardOf(url)).description);
    expect(signals).toEqual([]);
  });

  it("sees the last ten turns of its own conversation alone", async () => {
    const { url } = await purple(({ history }) => `[${history.map(({ question }) => question)}]`);
    for (let turn = 0; turn < 12; turn++) await send(url, String(turn), { contextId: "a" });
    expect((await send(url, "q", { contextId: "a" })).parts[0].text).toBe("[2,3,4,5,6,7,8,9,10,11]");
    expect((await send(url, "q", { contextId: "b" })).parts[0].text).toBe("[]");
  });

  it("leaves its trace in --traces-dir", async () => {
    const tracesDir = tempFolder();
    await send((await purple(() => "42", { tracesDir })).url, "q");
    expect(readdirSync(tracesDir)).toEqual([expect.stringMatching(/\.ndjson$/)]);
  });
});

describe("a purple's work stops", () => {
  it("on cancel", async () => {
    const { url, signals } = await hanging();
    const { id } = await start(url, "q");
    expect((await rpc(url, "tasks/cancel", { id })).status.state).toBe("canceled");
    expect(signals[0].aborted).toBe(true);
  });

  it.each(["message/send", "message/stream"])("when a caller of %s disconnects", async (method) => {
    const { url, signals } = await hanging();
    const caller = new AbortController();
    post(url, method, { message: userMessage("q") }, { signal: caller.signal }).catch(() => {});
    await until(() => signals[0]);
    caller.abort();
    expect(await until(() => signals[0].aborted)).toBe(true);
  });

  it("at the blocking time-out", async () => {
    const { url, signals } = await hanging({ blockingTimeout: 0.1 });
    expect([(await send(url, "q")).status.state, signals[0].aborted]).toEqual(["failed", true]);
  });
});

describe("a service's door", () => {
  it("refuses browser pages", async () => {
    const { url, signals } = await hanging();
    const response = await post(
      url,
      "message/send",
      { message: userMessage("q") },
      { headers: { origin: "http://page.example" } },
    );
    expect([response.status, signals]).toEqual([403, []]);
  });

  it("asks for its token everywhere but at the card", async () => {
    const { url } = await purple(() => "42", { env: { GAIA_AUTH_TOKEN: "door-token" } });
    expect((await cardOf(url)).securitySchemes.bearer).toMatchObject({ scheme: "bearer" });
    await expect(send(url, "q", {}, { headers: { authorization: "Bearer wrong" } })).rejects.toThrow(/GAIA_AUTH_TOKEN/);
    expect((await send(url, "q", {}, { headers: { authorization: "Bearer door-token" } })).kind).toBe("message");
  });

  it("passes a 60 MB body, refuses larger and malformed ones in JSON, and lives on", async () => {
    const { url } = await purple(({ files }) => String(files[0].bytes.length));
    const withFile = (size) => [
      { kind: "file", file: { name: "a.bin", bytes: Buffer.alloc(size).toString("base64") } },
    ];
    await expect(send(url, withFile(51e6))).rejects.toThrow(/limit is 64 MB/);
    const malformed = await post(url, "", {}, { body: "{" });
    expect((await malformed.json()).error.code).toBe(-32700);
    expect((await send(url, withFile(45e6))).parts[0].text).toBe("45000000");
  });

  it("refuses work past its limit at once, and still answers polls", async () => {
    const { url } = await hanging({ env: { GAIA_MAX_TASKS: "1" } });
    const { id } = await start(url, "q");
    const refused = await post(url, "message/send", { message: userMessage("q") });
    expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "1"]);
    expect((await rpc(url, "tasks/get", { id })).status.state).toBe("working");
  });

  it("puts on the card the given URL, else a valid Host, else its own", async () => {
    const { url } = await hanging({ host: "0.0.0.0" });
    expect((await cardOf(url, { host: "purple:9002" })).url).toBe("http://purple:9002/");
    expect((await cardOf(url, { host: "a/b@c" })).url).toBe(`${url}/`);
    expect((await cardOf((await hanging({ cardUrl: "https://agent.example/x" })).url)).url).toBe(
      "https://agent.example/x",
    );
  });
});
