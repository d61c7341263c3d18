import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../dist/a2a/client.js";
import { exchange } from "../dist/a2a/exchange.js";
import { type Started, start, treeMegabytes } from "./measure.js";
import { gaia } from "./ours.js";
import { type Finding, type Row, times } from "./row.js";
import { expectAllRight, onScript, type Setting } from "./scripted.js";

const ROUNDS = 10;
const TASKS = 500;

/** `gaia green` and `gaia purple` stay up through ten evaluations. */
export const memory: Row = ({ folder }) =>
  onScript(folder, { tasks: ROUNDS * TASKS, calls: 2, concurrency: 16, secondsPerCall: 0 }, async (setting) => {
    const { dataset, baseUrl } = setting;
    const green = start(gaia(dataset, "green", "--port", 0, "--dataset", dataset));
    const purple = start(gaia(dataset, "purple", "--port", 0, "--base-url", baseUrl, "--model", "scripted"));
    const ended = [green, purple].map(({ child }) => once(child, "close"));
    try {
      const [greenUrl, purpleUrl] = [await urlOf(green), await urlOf(purple)];
      const sizes = { green: [] as number[], purple: [] as number[] };
      for (let round = 0; round < ROUNDS; round++) {
        await evaluateShard(greenUrl, purpleUrl, round, setting);
        sizes.green.push(treeMegabytes(green.child));
        sizes.purple.push(treeMegabytes(purple.child));
      }
      return Object.entries(sizes).map(findingOf);
    } finally {
      for (const { child } of [green, purple]) child.kill();
      await Promise.all(ended);
    }
  });

async function urlOf(service: Started): Promise<string> {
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
    await connect(green, { env: {}, signal }),
    { text: JSON.stringify(request) },
    { signal },
  );
  expectAllRight("The served pair", Number(/(\d+) of \d+ correct/.exec(text)?.[1]), TASKS);
}

/** A heap swells and shrinks between collections, so peaks are compared. */
function findingOf([name, sizes]: [string, number[]]): Finding {
  const growth = Math.max(...sizes.slice(ROUNDS / 2)) / Math.max(...sizes.slice(0, ROUNDS / 2));
  return {
    measure: `Memory of \`gaia ${name}\` over 5,000 tasks`,
    ours: `${sizes.map((size) => size.toFixed(0)).join(", ")} MB after each ${TASKS}`,
    beside: "its own first half",
    target: "flat: the second half's peak is at most 1.1× the first's",
    result: times(growth),
    holds: growth <= 1.1,
  };
}
