import { Queue } from "bullmq";
import { describe, expect, it } from "vitest";
import { GaiaError } from "../../../src/core/contract/errors.js";
import { Failure } from "../../../src/core/contract/failure.js";
import { until } from "../../support/cli.js";
import { deadUrl, serve } from "../../support/http.js";
import { greenOf } from "../../support/settings.js";
import { echo, endless, launcher, worker } from "./agents.js";
import { gate, redisProgram, redisServer } from "./support.js";

describe("without Redis", () => {
  it("says that it cannot be reached, without the password", async () => {
    const url = (await deadUrl()).replace("http://", "redis://:pass-1234@");
    await expect(launcher(url)).rejects.toThrow(/^Cannot reach Redis at redis:\/\/127.0.0.1:\d+ \(ECONNREFUSED\)/);
  });

  it("gives up on a server of another kind", async () => {
    const { url } = await serve(() => ({}));
    await expect(launcher(url.replace("http", "redis"))).rejects.toThrow(/^Cannot reach Redis/);
  });
});

describe.skipIf(!redisProgram)("the queue", () => {
  it("waits for a worker and says so, carries files byte for byte, and leaves no job behind", async () => {
    const { url, jobs } = await redisServer();
    const notices = [];
    const launching = launcher(url, { notices });
    await until(() => notices.some((text) => text.startsWith("No worker is on the queue")));
    await worker(url, ({ files }) => `${files[0].name} ${Buffer.from(files[0].bytes).toString("hex")}`);
    const { ask, record } = await launching;
    const files = [{ name: "é.bin", mediaType: "application/octet-stream", bytes: new Uint8Array([0, 255, 10]) }];
    const { reply, events } = await ask("Q?", { files });
    expect(reply).toBe("é.bin 00ff0a");
    expect(events[0].text).toMatch(/^Worker .* runs m \(other, solo\)/);
    expect(record).toMatchObject({ kind: "queue", url, profile: { model: { name: "m", slots: null } } });
    await until(async () => (await jobs()).length === 0);
  });

  it("stops the work on a time-out, and when the launcher closes", async () => {
    const { url, jobs } = await redisServer();
    const solve = endless();
    await worker(url, solve);
    const { ask, close } = await launcher(url);
    await expect(ask("slow", { timeout: 0.2 })).rejects.toMatchObject({ kind: "timeout" });
    await until(() => solve.stopped === 1);
    const asked = Promise.allSettled([ask("running"), ask("waiting")]);
    await until(() => solve.started === 2);
    await Promise.all([close(), asked]);
    await until(async () => solve.stopped === 2 && (await jobs()).length === 0);
    expect(solve.started).toBe(2);
  });

  it.each([
    ["a wrong key", new Failure("fatal", "The key is wrong."), 0],
    ["an endpoint that only fails", new GaiaError("The endpoint failed."), 2],
  ])("keeps a worker with %s from eating the queue", async (_, error, lost) => {
    const { url } = await redisServer();
    await worker(url, () => Promise.reject(error));
    const { ask, said } = await launcher(url);
    const asked = Promise.allSettled(Array.from({ length: 8 }, () => ask("Q?")));
    expect(await said(/^Worker .* left/)).toContain(error.message);
    await worker(url, echo);
    expect((await asked).filter(({ status }) => status === "rejected")).toHaveLength(lost);
  });

  it("says when workers differ, and records only what they share", async () => {
    const { url } = await redisServer();
    await worker(url, echo, { model: "big" });
    const early = await launcher(url);
    await worker(url, echo, { model: "small" });
    expect(await early.said(/different models/)).toMatch(/runs big.*runs small/);
    expect((await launcher(url)).record.profile).toMatchObject({ model: null, facts: { workers: "mixed" } });
  });

  it("keeps two launchers' tasks apart", async () => {
    const { url } = await redisServer();
    await worker(url, echo);
    const [one, two] = await Promise.all([launcher(url), launcher(url)]);
    expect((await Promise.all([one.ask("1"), two.ask("2")])).map(({ reply }) => reply)).toEqual(["1", "2"]);
  });

  it("goes on after Redis restarts empty", async () => {
    const { url, start, stop, jobs } = await redisServer();
    const { passed, open } = gate();
    await worker(url, ({ text }) => passed.then(() => text));
    const { ask, said } = await launcher(url);
    const asked = Promise.all(["a", "b", "c"].map((text) => ask(text)));
    await until(async () => (await jobs()).length === 2);
    await stop();
    await said(/cannot be reached/);
    await start();
    open();
    expect((await asked).map(({ reply }) => reply)).toEqual(["a", "b", "c"]);
  });

  it("hands back a job of a newer format, and leaves", async () => {
    const { url, client } = await redisServer();
    const { leaving } = await worker(url, echo);
    await client.set("gaia:wanted:new", '["job"]');
    const queue = new Queue("tasks", { connection: client, prefix: "gaia" });
    await queue.add("question", { format: 2, launcher: "new" }, { jobId: "job" });
    await queue.close();
    const [[, [, news]]] = await until(
      async () => (await client.xlen("gaia:news:new")) && client.xrange("gaia:news:new", "-", "+"),
    );
    expect(JSON.parse(news)).toEqual({ type: "returned", message: expect.stringContaining("has format 2") });
    expect(leaving.aborted).toBe(true);
  });

  it("names a missing or wrong password, and takes the right one from GAIA_QUEUE", async () => {
    const { url, bare } = await redisServer({ password: "pass-1234" });
    await expect(launcher(bare)).rejects.toThrow(/needs a password/);
    await expect(launcher(url.replace("1234", "0000"))).rejects.toThrow(/refused the password/);
    await worker(url, echo);
    expect((await launcher(bare, { plan: { settings: greenOf({ GAIA_QUEUE: url }) } })).record.url).toBe(bare);
  });
});
