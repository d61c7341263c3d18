import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../src/core/a2a/client.js";
import { exchange } from "../src/core/a2a/exchange.js";
import { packagePath } from "../src/core/process/package.js";
import { readHost } from "../src/core/settings/host.js";
import { type Started, start, treeMegabytes } from "./measure.js";
import { gaia } from "./ours.js";
import { type Finding, type Row, times } from "./row.js";
import { expectAllRight, onScript, type Setting } from "./scripted.js";

const ROUNDS = 10;
const TASKS = 500;

/** Megabytes. */
interface Size {
  resident: number;
  live: number;
}

/** `gaia green` and `gaia purple` stay up through ten evaluations. */
export const memory: Row = ({ folder }) =>
  onScript(folder, { tasks: ROUNDS * TASKS, calls: 2, concurrency: 16, secondsPerCall: 0 }, async (setting) => {
    const { dataset, baseUrl } = setting;
    const green = serve(dataset, "green", "--dataset", dataset);
    const purple = serve(dataset, "purple", "--base-url", baseUrl, "--model", "scripted");
    const ended = [green, purple].map(({ child }) => once(child, "close"));
    try {
      const [greenUrl, purpleUrl] = [await urlOf(green), await urlOf(purple)];
      const sizes = { green: [] as Size[], purple: [] as Size[] };
      for (let round = 0; round < ROUNDS; round++) {
        await evaluateShard(greenUrl, purpleUrl, round, setting);
        sizes.green.push(await sizeOf(green));
        sizes.purple.push(await sizeOf(purple));
      }
      return Object.entries(sizes).map(findingOf);
    } finally {
      for (const { child } of [green, purple]) child.kill();
      await Promise.all(ended);
    }
  });

function serve(cwd: string, ...args: string[]): Started {
  const command = gaia(cwd, ...args, "--port", 0);
  return start({ ...command, args: ["--expose-gc", "--import", packagePath("bench/heap-probe.js"), ...command.args] });
}

async function sizeOf(service: Started): Promise<Size> {
  const resident = treeMegabytes(service.child);
  service.stdout = "";
  service.child.kill("SIGUSR2");
  while (!service.stdout && service.child.exitCode === null) await sleep(20);
  return { resident, live: Number(service.stdout) / 2 ** 20 };
}

export async function urlOf(service: Started): Promise<string> {
  while (service.child.exitCode === null) {
    const url = /listening at (http:[\w/.:]+\d)/.exec(service.stderr)?.[1];
    if (url) return url;
    await sleep(50);
  }
  throw new Error(`A service did not start:\n${service.stderr}`);
}

async function evaluateShard(green: string, agent: string, shard: number, { concurrency }: Setting): Promise<void> {
  const { signal } = new AbortController();
  const request = {
    participants: { agent },
    config: { level: 1, concurrency, shard_index: shard, num_shards: ROUNDS },
  };
  const { text } = await exchange(
    await connect(green, { host: readHost({}), signal }),
    { text: JSON.stringify(request) },
    { signal },
  );
  expectAllRight("The served pair", Number(/(\d+) of \d+ correct/.exec(text)?.[1]), TASKS);
}

/** RSS swells and shrinks with the collector's timing, so what is judged is what a collection leaves. */
function findingOf([name, sizes]: [string, Size[]]): Finding {
  const series = (kind: keyof Size): string => sizes.map((size) => size[kind].toFixed(0)).join(", ");
  const [early, last] = [sizes[1]?.live ?? Number.NaN, sizes.at(-1)?.live ?? Number.NaN];
  return {
    measure: `Memory of \`gaia ${name}\` over 5,000 tasks, after each ${TASKS}`,
    ours: `live: ${series("live")} MB; RSS: ${series("resident")} MB`,
    beside: `itself after 1,000 tasks: ${early.toFixed(1)} MB live`,
    target: "flat: at most 1.1× live",
    result: times(last / early),
    holds: last <= early * 1.1,
  };
}
