import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listen } from "../../src/core/net/listen.js";

/**
 * A loopback server for one test. `handle(request, response)` finds the body read, in `request.body` (text),
 * `request.bytes` and `request.json`. What it returns is sent as JSON; if it returns nothing, it answers by itself.
 */
export async function serve(handle) {
  const requests = [];
  const server = await listen(async (request, response) => {
    request.bytes = await buffer(request).catch(() => Buffer.alloc(0));
    request.body = request.bytes.toString();
    if (request.headers["content-type"]?.includes("json") && request.body) request.json = JSON.parse(request.body);
    requests.push(request);
    const reply = await handle(request, response);
    if (reply === undefined || reply === response || reply === response.socket || response.headersSent) return;
    response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
  });
  onTestFinished(() => server.close());
  return { ...server, requests };
}

/** The URL of a loopback port that was the test's own a moment ago, and that nothing listens on now. */
export async function deadUrl() {
  const server = await listen(() => {});
  await server.close();
  return server.url;
}
