import { expect, it } from "vitest";
import { gaia } from "../support/cli.js";

it("doctor gives each invalid setting one finding of its own", async () => {
  const env = { GAIA_LOG_LEVEL: "loud", GAIA_TEMPERATURE: "hot", GAIA_MAX_EVALUATIONS: "many" };
  const { status, stdout } = await gaia(["doctor", "--json"], { env });
  const found = JSON.parse(stdout).map(({ name, state, detail }) => `${state} ${name} ${detail.match(/GAIA_\w+/g)}`);
  expect([status, found.sort()]).toEqual([
    1,
    Object.keys(env)
      .map((name) => `fail settings ${name}`)
      .sort(),
  ]);
});
