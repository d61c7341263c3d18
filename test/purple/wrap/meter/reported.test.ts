import { request } from "node:http";
import { describe, expect, it } from "vitest";
import { node, wrapped } from "../support.js";
import { attempt, endpoint, meterFor } from "./support.js";

const thinking = { type: "enabled", budget_tokens: 2000 };
const edits = [{ type: "clear_thinking_20251015", keep: "all" }];

/** Faults that were reported against other gateways and wrappers. */
describe("a metered command", () => {
  it.each([
    [
      "streams, thinks and prints in colour",
      { api: "anthropic", fields: { stream: true, thinking }, prints: "\x1b[32m{reply}\x1b[0m\n" },
    ],
    [
      "has a context edit that needs thinking",
      { api: "anthropic", fields: { thinking, context_management: { edits } } },
    ],
    ["compresses its request", { api: "chat", isPacked: true }],
    ["sets the window's title", { api: "chat", prints: "\x1b]0;tide agent: working\x07{reply}\n" }],
    ["prints a link", { api: "chat", prints: "\x1b]8;;file:///a b\x1b\\{reply}\x1b]8;;\x1b\\\n" }],
  ])("gives a clean answer when it %s", async (_, given) => {
    const { env } = await endpoint((body, response) => {
      const isRefused = body.context_management?.edits && !body.thinking;
      return isRefused ? response.writeHead(400).end("clear_thinking requires thinking") : { text: "42" };
    });
    const script = `const { api, fields, isPacked, prints = "{reply}\\n" } = JSON.parse(process.argv[1]);
      const json = JSON.stringify({ max_tokens: 4000, messages: [{ role: "user", content: "Q?" }], ...fields });
      const url = process.env.OPENAI_BASE_URL + (api === "chat" ? "/chat/completions" : "/messages");
      const init = isPacked ? { body: zlib.gzipSync(json), headers: { "content-encoding": "gzip" } } : { body: json };
      fetch(url, { method: "POST", ...init }).then((response) => response.text()).then((text) => {
        const pieces = [...text.matchAll(/"(?:text|content)":"(\\d+)"/g)].map(([, piece]) => piece);
        process.stdout.write(prints.replace("{reply}", pieces.join("")));
      });`;
    const OPENAI_MODEL = given.api === "chat" ? "gpt-5" : "claude-sonnet-4-5";
    const { ask } = await wrapped(node(script, JSON.stringify(given)), {
      meter: await meterFor({ ...env, OPENAI_MODEL }),
    });
    expect(await ask()).toMatchObject({ reply: "42\n", usage: { steps: 1 } });
  });
});

it("the meter refuses a foreign Host", async () => {
  const { variables } = await attempt((await endpoint(() => ({ text: "42" }))).env);
  const statusFor = (host) =>
    new Promise((resolve) => {
      request(`${variables.OPENAI_BASE_URL}/models`, { headers: { host } }, (reply) =>
        resolve(reply.resume().statusCode),
      ).end();
    });
  expect([await statusFor("localhost"), await statusFor("example.org")]).toEqual([200, 403]);
});
