import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline, Readable } from "node:stream";
import { describe, expect, it, onTestFinished } from "vitest";
import { sleep } from "../../src/core/process/waiting.js";
import { findSandbox } from "../../src/core/sandbox/probe.js";
import { purple } from "../support/agents.js";
import { until } from "../support/cli.js";
import { indexIn, rightAnswer, taskId } from "../support/dataset.js";
import { serve } from "../support/http.js";
import { calls, scriptedModel } from "../support/model.js";
import { purpleOf } from "../support/settings.js";
import { arena, notLinux, pausingModel, seeded } from "./support.js";

const noSandbox = "reason" in (await findSandbox(purpleOf({ PATH: process.env.PATH })));
const ownPurple = (run) => run.processes().find(({ command }) => command.includes("purple-child")).pid;

/** One address for whichever service `target` names, so that a restart takes no start-up time. */
async function relayTo(target) {
  const server = createServer((caller) =>
    pipeline(caller, connect(new URL(relay.target).port, "127.0.0.1"), caller, () => {}),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const relay = { target, url: `http://127.0.0.1:${server.address().port}` };
  return relay;
}

describe.skipIf(notLinux)("the launcher's own purple", () => {
  it("stops the run when it dies, with only the tasks in progress to run again", async () => {
    const model = await pausingModel(seeded(1, 1, 6)[0]);
    const run = arena(12, model.env);
    const running = run.launch("--concurrency", 3);
    await until(() => model.held.size === 3);
    process.kill(ownPurple(run), "SIGKILL");
    const { status, stderr } = await running.ended;
    expect([status, run.rows().length]).toEqual([3, model.holdFrom]);
    expect(stderr).toMatch(/executor's process ended \(SIGKILL\).*\n.*--resume /);
    await run.expectNothingLeft();
    model.holdFrom = Infinity;
    await run.expectResumeToFinish();
  });

  it("is waited for when it hangs, scores no task meanwhile, and is ended with the run", async () => {
    const model = await pausingModel(0);
    const run = arena(4, model.env);
    const running = run.launch("--concurrency", 2, "--timeout", 2, "--max-outage", 2);
    await running.printed(/Running 4 tasks/);
    process.kill(ownPurple(run), "SIGSTOP");
    // On a busy machine, the launcher notices only when the tasks' time has already passed.
    await sleep(1300);
    running.child.kill("SIGSTOP");
    await sleep(1000);
    running.child.kill("SIGCONT");
    expect((await running.ended).status).toBe(3);
    expect(run.rows()).toEqual([]);
    await run.expectNothingLeft();
  });

  it.skipIf(noSandbox).each(["purple", "launcher"])(
    "leaves no Python running when the %s is killed",
    async (victim) => {
      const model = await scriptedModel(() =>
        calls(["python", { code: "import time\nopen('begun', 'w').close()\ntime.sleep(600)" }]),
      );
      const run = arena(1, { ...model.env, GAIA_TOOLS: "python" });
      const running = run.launch();
      await until(() => readdirSync(run.temp, { recursive: true }).some((path) => path.endsWith("begun")));
      process.kill(victim === "purple" ? ownPurple(run) : running.child.pid, "SIGKILL");
      await running.ended;
      await run.expectNothingLeft();
    },
  );
});

describe.skipIf(notLinux)("a served purple", () => {
  it("costs no task when it is killed and restarted", async () => {
    const model = await pausingModel(seeded(1, 1, 6)[0]);
    const run = arena(12, model.env);
    const [first, second] = await Promise.all([run.serve("purple"), run.serve("purple")]);
    const relay = await relayTo(first.url);
    const running = run.launch("--agent", relay.url, "--concurrency", 3);
    await until(() => model.held.size === 3);
    first.child.kill("SIGKILL");
    await first.ended;
    [model.holdFrom, relay.target] = [Infinity, second.url];
    expect(JSON.parse((await running.ended).stdout)).toMatchObject({ complete: true, score: 12 });
    run.expectOneRowEach();
    second.child.kill();
    await run.expectNothingLeft();
  });

  it("gets one row a task when it hangs, or floods without end", async () => {
    const flood = (type, piece) => (response) => {
      const endless = new Readable({ read: () => setImmediate(() => endless.push(piece)) });
      pipeline(endless, response.writeHead(200, { "content-type": type }), () => {});
    };
    const working = { kind: "status-update", taskId: "t", contextId: "c", final: false, status: { state: "working" } };
    const ways = [
      () => {},
      (response) => response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders(),
      flood("application/json", " ".repeat(1e6)),
      flood("text/event-stream", `data: ${"x".repeat(1e6)}`),
      (response, id) =>
        flood(
          "text/event-stream",
          `data: ${JSON.stringify({ jsonrpc: "2.0", id, result: working })}\n\n`.repeat(50),
        )(response),
    ];
    const sound = await purple(() => "");
    const card = await (await fetch(`${sound.url}/.well-known/agent-card.json`)).json();
    const agent = await serve(({ method, body, json }, response) => {
      if (method === "GET") return { ...card, supportedInterfaces: undefined };
      if (json.method === "message/stream") ways[indexIn(body)](response, json.id);
    });
    const run = arena(ways.length);
    const { stdout } = await run.launch("--agent", agent.url, "--concurrency", ways.length, "--timeout", 2).ended;
    expect(JSON.parse(stdout)).toMatchObject({ complete: true, errors: ways.length });
    expect(agent.requests.filter(({ json }) => json?.method === "message/stream")).toHaveLength(ways.length);
    run.expectOneRowEach();
    await run.expectNothingLeft();
  });

  it("is scored, and little is stored, when its reply and its trace are huge", async () => {
    const agent = await purple(({ text }, { emit }) => {
      for (let step = 0; step < 20_000; step++) emit({ type: "note", kind: "info", text: "x".repeat(1000) });
      return `${"word ".repeat(400_000)}${rightAnswer(text)}`;
    });
    const run = arena(1);
    expect(JSON.parse((await run.launch("--agent", agent.url).ended).stdout).score).toBe(1);
    expect(statSync(join(run.dir, "matrix.jsonl")).size).toBeLessThan(250_000);
    expect(statSync(join(run.dir, "traces", taskId(0), "0.ndjson")).size).toBeLessThan(4_000_000);
  });
});
