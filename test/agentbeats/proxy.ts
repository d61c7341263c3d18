import { request as forward } from "node:http";
import { listen } from "../../src/core/net/listen.js";

/**
 * Serves `target` under `/agent`, as the platform's gateway does, and cuts any response that is silent for `seconds`.
 * `cuts` counts those.
 */
export async function cuttingProxy(target, seconds) {
  const proxy = { cuts: 0 };
  const server = await listen((request, response) => {
    if (!request.url.startsWith("/agent")) return response.writeHead(404).end();
    const silence = setTimeout(() => {
      proxy.cuts++;
      response.destroy();
    }, seconds * 1000);
    const { host: _, ...headers } = request.headers;
    const path = request.url.slice("/agent".length) || "/";
    const upstream = forward(target + path, { method: request.method, headers }, (reply) => {
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      reply.on("data", () => silence.refresh()).pipe(response);
    }).on("error", () => response.destroy());
    response.on("close", () => {
      clearTimeout(silence);
      upstream.destroy();
    });
    request.pipe(upstream);
  });
  return Object.assign(proxy, { url: `${server.url}/agent`, close: server.close });
}
