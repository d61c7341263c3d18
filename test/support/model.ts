import { expect, onTestFinished } from "vitest";
import { serve } from "./http.js";

let callCount = 0;

/** A PNG of one pixel. */
export const PIXEL = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);

/** An assistant message that calls tools: `calls(["name", {arguments}], …)`. Arguments given as a string go as they are. */
export function calls(...list) {
  const tool_calls = list.map(([name, input]) => ({
    id: `call_${++callCount}`,
    type: "function",
    function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
  }));
  return { content: null, tool_calls };
}

export function completion(message, fields = {}) {
  const choice = { message: { role: "assistant", ...(typeof message === "string" ? { content: message } : message) } };
  return { choices: [choice], usage: { prompt_tokens: 100, completion_tokens: 10 }, ...fields };
}

/** A step that answers with an HTTP error. */
export function httpError(status, body, headers = {}) {
  return (_, response) => {
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  };
}

/** A step that never answers. */
export const silence = () => undefined;

/**
 * An OpenAI-compatible endpoint on loopback whose mind is a script. A step is a reply's text, an assistant message, a
 * whole completion, or a function `(body, response)` that returns one of those or answers by itself. A list of steps
 * must be used up exactly; a single function serves every request. `routes` gives GET replies, such as `/props`.
 */
export async function scriptedModel(script, routes = {}) {
  const steps = Array.isArray(script) ? [...script] : undefined;
  const bodies = [];
  const server = await serve(async (request, response) => {
    if (request.method === "GET" || request.url === "/api/show") {
      const route = routes[request.url];
      return typeof route === "function" ? route(request, response) : (route ?? response.writeHead(404).end());
    }
    bodies.push(request.json);
    const step = steps ? (steps.shift() ?? httpError(400, { error: "The script has no more steps." })) : script;
    const reply = typeof step === "function" ? await step(request.json, response) : step;
    if (reply === undefined || reply === response || reply === response.socket) return undefined;
    return reply.choices || reply.error || reply.output ? reply : completion(reply);
  });
  if (steps) onTestFinished(() => expect(bodies.length, "requests to the scripted model").toBe(script.length));
  const baseUrl = `${server.url}/v1`;
  // A search that a test did not plan must end at this server too.
  const search = { SEARXNG_URL: server.url, GAIA_SEARCH_PROVIDERS: "searxng" };
  return { ...server, baseUrl, bodies, env: { OPENAI_BASE_URL: baseUrl, OPENAI_MODEL: "scripted", ...search } };
}

/** The question of a request, with whatever came with it. */
export function questionIn(body) {
  const { content } = body.messages.findLast(({ role }) => role === "user");
  return typeof content === "string" ? content : content[0].text;
}
