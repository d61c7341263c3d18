import { request } from "undici";
import { expect, it } from "vitest";
import { startGaia } from "../../support/cli.js";

const names = ["localhost:9", "[::1]", "Agent.example:443", "other.example", "127.0.0.1.example"];

it.each([
  [["green"], [200, 200, 403, 403, 403]],
  [
    ["purple", "--card-url", "https://agent.example/"],
    [200, 200, 200, 403, 403],
  ],
  [
    ["wrap", "--", "cat"],
    [200, 200, 403, 403, 403],
  ],
  [
    ["green", "--host", "0.0.0.0"],
    [200, 200, 200, 200, 200],
  ],
])("gaia %j answers only to its own names", async ([command, ...flags], expected) => {
  const [url] = await startGaia([command, "--port", 0, ...flags]).printed(/http:\/\/127\.0\.0\.1:\d+/);
  const statusFor = async (host) => {
    const { statusCode, body } = await request(`${url}/.well-known/agent-card.json`, { headers: { host } });
    await body.dump();
    return statusCode;
  };
  expect(await Promise.all(names.map(statusFor))).toEqual(expected);
});
