import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import fc from "fast-check";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { splitCommand } from "../../src/launch/scenario/command.js";
import { otherGreens, talkativePurple } from "../agentbeats/other-greens.js";
import { cuttingProxy } from "../agentbeats/proxy.js";
import { assess } from "../agentbeats/support.js";
import { green, purple, rowsIn } from "../support/agents.js";
import { dataset, rightAnswer } from "../support/dataset.js";
import { jsonFrom, python, tools, venvs } from "./tools.js";

const styles = [{ streaming: true }, { streaming: false }];

describe.skipIf(!tools).each(venvs)("the client of Python's %s", (venv) => {
  const ask = (...requests) => jsonFrom(python(venv, "peer.py", "ask"), { input: JSON.stringify(requests) });

  it.each(styles)("drives our green, streaming: $streaming", async (style) => {
    const { url } = await green(dataset(3), { GAIA_HEARTBEAT: "0.01" });
    const agent = (await purple(({ text }) => rightAnswer(text))).url;
    const request = JSON.stringify({ participants: { agent }, config: { level: 1 } });
    const [result, greeting] = await ask({ url, text: request, ...style }, { url, text: "Hello", ...style });
    expect(result).toMatchObject({
      state: "completed",
      parts: [{ text: expect.stringContaining("3 of 3") }, { data: { score: 3, max_score: 3, rerun: null } }],
    });
    expect(greeting).toMatchObject({ kind: "task", state: "rejected", parts: [{ text: expect.any(String) }] });
  });

  it.each(styles)("drives our purple, streaming: $streaming", async (style) => {
    const solve = ({ files }) =>
      files.length > 0 ? `${files[0].name} ${files[0].bytes.length}` : Promise.reject("No.");
    const { url } = await purple(solve);
    const file = { name: "a.bin", mimeType: "application/octet-stream", bytes: Buffer.alloc(6e6).toString("base64") };
    const requests = [{ text: "Size?", file }, { text: "Hello" }, { text: "Size?" }];
    const [answer, greeting, failure] = await ask(...requests.map((request) => ({ url, ...request, ...style })));
    const form = style.streaming ? { kind: "task", state: "completed" } : { kind: "message" };
    expect(answer).toEqual({ ...form, parts: [{ text: "a.bin 6000000" }] });
    expect(greeting).toEqual({ ...form, parts: [{ text: expect.stringContaining("GAIA") }] });
    expect(failure).toEqual({ kind: "task", state: "failed", parts: [{ text: "No." }] });
  });

  it("gets from our executor what each other team's green scores as right", async () => {
    const { url } = await talkativePurple();
    const replies = await ask(...otherGreens.map(({ text, file }) => ({ url, text, file, streaming: false })));
    expect(replies.map((reply, at) => otherGreens[at].read(reply))).toEqual(otherGreens.map(() => "42"));
  });
});

describe.skipIf(!tools).each(venvs)("our green, on purples built on Python's %s", (venv) => {
  let base;
  beforeAll(async () => {
    const child = spawn(...python(venv, "peer.py", "serve"), { stdio: ["ignore", "pipe", "inherit"] });
    base = await new Promise((resolve, reject) => {
      createInterface({ input: child.stdout }).once("line", resolve);
      child.once("exit", () => reject(new Error("peer.py ended."))).once("error", reject);
    });
    return () => void child.kill("SIGKILL");
  });

  async function rowsOf(tasks, agent, config) {
    const { url, runsDir } = await green(tasks);
    expect((await assess(url, agent, config)).status).toBe("completed");
    return rowsIn(join(runsDir, readdirSync(runsDir)[0])).sort((a, b) => a.task_id.localeCompare(b.task_id));
  }

  describe.each(["streaming", "polled"])("%s", (style) => {
    it.each(["message", "artifact", "chunks", "status"])("scores a reply by %s", async (way) => {
      const rows = await rowsOf(dataset(2), `${base}/${way}/${style}`);
      expect(rows.map((row) => row.error ?? row.reply)).toEqual(
        [0, 1].map((at) => `So it is <answer>gold-${at}</answer>`),
      );
      expect(rows.map((row) => row.is_correct)).toEqual([true, true]);
    });

    it("records a failed task as an error, whatever was said on the way", async () => {
      const [row] = await rowsOf(dataset(1), `${base}/failing/${style}`);
      expect(row).toMatchObject({ status: "error", is_correct: false, error: expect.stringContaining("Out of luck.") });
    });

    it("waits for a slow one behind a proxy that cuts silent connections", async () => {
      const proxy = await cuttingProxy(base, 2);
      onTestFinished(proxy.close);
      const [row] = await rowsOf(dataset(1), `${proxy.url}/slow/${style}`);
      expect(row).toMatchObject({ is_correct: true, error: null });
      expect(proxy.cuts).toBe(style === "streaming" ? 1 : 0);
    });

    it("times out a slow one that refuses to cancel", async () => {
      const [row] = await rowsOf(dataset(1), `${base}/slow/${style}`, { timeout: 1 });
      expect(row.status).toBe("timeout");
    });

    it("delivers files up to the agent's limit, and names the refusal of a larger one", async () => {
      const sizes = [1_500_000, 5_000_000, 12_000_000];
      const files = Object.fromEntries(sizes.map((size) => [`${size}.bin`, Buffer.alloc(size, 1)]));
      const tasks = dataset(3, (at) => ({ file_name: `${sizes[at]}.bin`, "Final answer": `${sizes[at]}` }), files);
      const rows = await rowsOf(tasks, `${base}/artifact/${style}`);
      expect(rows.map((row) => row.error ?? row.is_correct)).toEqual([
        true,
        true,
        expect.stringContaining("too large"),
      ]);
    });
  });
});

describe.skipIf(!tools)("a cmd", () => {
  it("is split exactly as Python's shlex splits it", async () => {
    const unit = fc.constantFrom(..."ab  \t\n'\"\\$#;é");
    const commands = fc.sample(fc.string({ unit, maxLength: 14 }), { seed: 1, numRuns: 3000 });
    const script = [
      "import json, shlex, sys",
      "def split(text):\n try: return shlex.split(text)\n except ValueError: return None",
      "print(json.dumps([split(text) for text in json.load(sys.stdin.buffer)]))",
    ].join("\n");
    const [program] = python(venvs[0], "");
    const split = (command) => {
      try {
        return splitCommand(command);
      } catch {
        return null;
      }
    };
    expect(commands.map(split)).toEqual(await jsonFrom([program, ["-c", script]], { input: JSON.stringify(commands) }));
  });
});
