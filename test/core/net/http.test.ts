import { describe, expect, it } from "vitest";
import { codeOf } from "../../../src/core/contract/errors.js";
import { fetchFor, retryAfter } from "../../../src/core/net/http.js";
import { sleep } from "../../../src/core/process/waiting.js";
import { until } from "../../support/cli.js";
import { deadUrl, serve } from "../../support/http.js";
import { hostOf } from "../../support/settings.js";

const fetch = fetchFor(hostOf({}));

it.each([
  [{ "retry-after": "2.5" }, "", 2.5],
  [{ "retry-after": "Thu, 01 Jan 2015 00:00:00 GMT" }, "", 0],
  [{ ratelimit: '"api";r=0;t=41' }, "", 41],
  [{}, "Please try again in 7.2s.", 7.2],
  [{}, "Rate limit exceeded, please retry after 12s", 12],
  [{ "retry-after": "soon" }, "", undefined],
])("%j with %j asks for a pause of %s s", (headers, text, seconds) => {
  expect([retryAfter(headers, text), retryAfter(new Headers(headers), text)]).toEqual([seconds, seconds]);
});

describe("the HTTP client", () => {
  it("takes no key along to another origin", async () => {
    const other = await serve(({ headers }) => headers);
    const server = await serve((_, response) => response.writeHead(307, { location: other.url }).end());
    const headers = { authorization: "Bearer a", "x-api-key": "b", range: "bytes=0-1" };
    const seen = await (await fetch(server.url, { headers })).json();
    expect([seen.authorization, seen["x-api-key"], seen.range]).toEqual([undefined, undefined, "bytes=0-1"]);
  });

  it("carries headers and any text both ways, over one connection", async () => {
    const server = await serve(({ body, headers }, response) =>
      response.writeHead(418, { "x-seen": headers["x-sent"] }).end(body),
    );
    for (const sent of ["é😀".repeat(100_000), "short"]) {
      const response = await fetch(`${server.url}/`, {
        method: "POST",
        headers: { "x-sent": "yes" },
        body: JSON.stringify(sent),
      });
      expect([response.status, response.headers.get("x-seen"), await response.json()]).toEqual([418, "yes", sent]);
      // undici frees a connection one turn of the event loop after its reply.
      await sleep(5);
    }
    expect(server.requests[0].socket === server.requests[1].socket).toBe(true);
  });

  it("follows a redirect, and takes a reply that may have no body", async () => {
    const server = await serve(({ url }, response) =>
      response.writeHead(url === "/old" ? 307 : 204, { location: "/new" }).end(),
    );
    for (const path of ["/old", "/new"])
      expect((await fetch(server.url + path, { method: "POST", body: "x" })).status).toBe(204);
  });

  it.each(["/head", "/body"])(
    "fails with the signal's reason, and hangs up, while it waits for the %s",
    async (path) => {
      const server = await serve((_, response) => void (path === "/body" && response.write("begun")));
      const [stop, reason] = [new AbortController(), new Error("Enough.")];
      const reading = fetch(server.url + path, stop).then((response) => response.text());
      const { socket } = await until(() => server.requests[0]);
      setTimeout(() => stop.abort(reason), 50);
      await expect(reading).rejects.toBe(reason);
      await until(() => socket.destroyed);
    },
  );

  it("names the system's code when nobody listens", async () => {
    expect(await fetch(`${await deadUrl()}/`).catch(codeOf)).toBe("ECONNREFUSED");
  });
});
