import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { rowsIn } from "../support/agents.js";
import { gaia, startGaia, until } from "../support/cli.js";
import { dataset, taskId } from "../support/dataset.js";
import { tempFolder } from "../support/files.js";
import { calls, scriptedModel } from "../support/model.js";

/** Processes are found through /proc. */
export const notLinux = process.platform !== "linux";

/** `count` whole numbers from `min` to `max`, the same for the same FAULT_SEED. */
export function seeded(count, min, max) {
  return fc.sample(fc.integer({ min, max }), {
    seed: Number(process.env.FAULT_SEED ?? 1),
    numRuns: count,
    unbiased: true,
  });
}

/** The number of a request's task. Undefined for a check of the endpoint. */
export function taskIn({ messages }) {
  const number = /Question (\d+)\?/.exec(JSON.stringify(messages.find(({ role }) => role === "user")))?.[1];
  return number && Number(number);
}

/** The sound reply to a request: a call of the calculator, and then the answer that it gave. */
export function soundReply(body) {
  const result = body.messages.findLast(({ role }) => role === "tool");
  if (result) return `<answer>gold-${Number.parseInt(result.content, 10)}</answer>`;
  return taskIn(body) === undefined ? "OK" : calls(["python_calculator", { expression: `${taskIn(body)} * 1` }]);
}

/** A sound model that is silent to the tasks from `holdFrom` on, so that a fault strikes at a known point. */
export async function pausingModel(holdFrom) {
  const model = await scriptedModel((body, response) => {
    if ((taskIn(body) ?? -1) < model.holdFrom) return soundReply(body);
    model.held.add(response);
    response.on("close", () => model.held.delete(response));
    return undefined;
  });
  return Object.assign(model, { holdFrom, held: new Set() });
}

/** A place for one run, with a temporary folder of its own. Every process that it starts works inside it. */
export function arena(count, env = {}, tasks = dataset(count)) {
  const cwd = tempFolder();
  const [temp, dir] = [join(cwd, "temp"), join(cwd, "run")];
  mkdirSync(temp);
  const options = { cwd, env: { TMPDIR: temp, GAIA_TOOLS: "python_calculator", ...env } };
  const launchArguments = ["launch", "--dataset", tasks, "--out", dir, "--json"];
  return {
    ...options,
    tasks,
    temp,
    dir,
    launchArguments,
    launch: (...flags) => startGaia([...launchArguments, ...flags], options),
    start: (...args) => startGaia(args, options),
    rows: (from = dir) => (existsSync(join(from, "matrix.jsonl")) ? rowsIn(from) : []),
    processes: () => processesIn(cwd),

    async serve(role, ...flags) {
      const running = startGaia([role, "--port", 0, ...flags], options);
      return Object.assign(running, { url: (await running.printed(/listening at (http:[\w/.:]+\d)/))[1] });
    },

    expectOneRowEach(from = dir) {
      const ids = rowsIn(from).map(({ task_id }) => task_id);
      expect(ids.sort()).toEqual(Array.from({ length: count }, (_, index) => taskId(index)).sort());
    },

    async expectResumeToFinish(from = dir, ...flags) {
      const { status, stdout, stderr } = await gaia(["launch", "--resume", from, "--json", ...flags], options);
      expect(status, stderr).toBe(0);
      expect(JSON.parse(stdout)).toMatchObject({ complete: true, score: count, max_score: count });
    },

    async expectNothingLeft() {
      await until(
        () => processesIn(cwd).length === 0,
        () => `the end of ${JSON.stringify(processesIn(cwd))}`,
      );
      expect(readdirSync(temp)).toEqual([]);
    },
  };
}

function processesIn(folder) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      if (!/^\d+$/.test(pid) || !readlinkSync(`/proc/${pid}/cwd`).startsWith(folder)) return [];
      return [{ pid: Number(pid), command: readFileSync(`/proc/${pid}/cmdline`, "utf8") }];
    } catch {
      return [];
    }
  });
}
