import { describe, expect, it } from "vitest";
import { sleep } from "../../../src/core/process/waiting.js";
import { until } from "../../support/cli.js";
import { echo, endless, launcher, worker } from "./agents.js";
import { gate, redisProgram, redisServer } from "./support.js";

describe.skipIf(!redisProgram)("the queue, over real leases", () => {
  it("holds few jobs at once, uses a late worker, and does not count the wait", async () => {
    const { url, jobs } = await redisServer();
    const { passed, open } = gate();
    await worker(url, ({ text }) => passed.then(() => text));
    const { ask } = await launcher(url);
    const first = ask("first");
    const rest = Promise.all(Array.from({ length: 20 }, (_, index) => ask(`${index}`, { timeout: 2 })));
    await until(async () => (await jobs()).length >= 2);
    await sleep(2500);
    expect(await jobs()).toHaveLength(2);
    await worker(url, echo, { concurrency: 4 });
    expect((await rest).map(({ reply }) => Number(reply))).toEqual([...Array(20).keys()]);
    open();
    expect((await first).reply).toBe("first");
  });

  it("takes back a stopped worker's task, and holds its clock until another starts", async () => {
    const { url } = await redisServer();
    const solve = endless();
    const leaver = await worker(url, solve);
    const { ask, said } = await launcher(url);
    const asked = ask("Q?", { timeout: 2 });
    await until(() => solve.started);
    await leaver.close();
    await said(/^No worker is on the queue/);
    await sleep(2200);
    await worker(url, echo);
    expect((await asked).reply).toBe("Q?");
  });

  it("gives up on a task that kills four workers, and does not time it out meanwhile", async () => {
    const { url } = await redisServer();
    const doomed = async (lease) => {
      const made = await worker(url, () => made.cutOff() ?? "never heard", { lease });
    };
    await doomed(6);
    const { ask } = await launcher(url);
    const asked = ask("poison", { timeout: 5 }).catch((error) => error.kind);
    for (const lease of [2, 2, 2]) await doomed(lease);
    expect(await asked).toBe("lost");
  });
});
