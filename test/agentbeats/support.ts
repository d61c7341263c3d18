import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { packagePath } from "../../src/core/process/package.js";
import { isAlive } from "../../src/core/process/scratch.js";
import { fakeHub } from "../core/hub/fake-hub.js";
import { green, streamed, userMessage } from "../support/agents.js";
import { dataset } from "../support/dataset.js";
import { tempFolder } from "../support/files.js";

export const projectFile = (path) => readFileSync(packagePath(path), "utf8");

/** A folder that stands for a clone, with this scenario.toml: text, or a value to write as TOML. */
export function folderWith(scenario) {
  const cwd = tempFolder();
  symlinkSync(packagePath("bin"), join(cwd, "bin"), "junction");
  writeFileSync(join(cwd, "scenario.toml"), typeof scenario === "string" ? scenario : stringify(scenario));
  return cwd;
}

/** A zombie has ended, although it stays listed where nothing reaps it. */
export function isRunning(pid) {
  if (!existsSync("/proc/self")) return isAlive(pid);
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** A green whose `gaia` is `count` invented tasks on a loopback Hub. Task `i` is of level `i % 3 + 1`. */
export async function greenOnGaia(count) {
  const metadata = readFileSync(
    join(
      dataset(count, (index) => ({ Level: (index % 3) + 1 })),
      "metadata.jsonl",
    ),
  );
  const hub = await fakeHub({ "2023/validation/metadata.jsonl": metadata });
  return green("gaia", { HF_ENDPOINT: hub.url, HF_HOME: tempFolder() });
}

/** One request as the gateway makes it, and what the gateway keeps of the reply. */
export async function assess(greenUrl, agent, config = {}) {
  const events = await streamed(greenUrl, userMessage(JSON.stringify({ participants: { agent }, config })));
  const parts = events.flatMap((event) => event.artifact?.parts ?? []);
  const results = parts.flatMap(({ kind, data, text }) => (kind === "data" ? [data] : parsed(text)));
  return { status: events.at(-1).status.state, results, events };
}

function parsed(text) {
  try {
    return [JSON.parse(text)];
  } catch {
    return [];
  }
}

/** The rows of a run in `num_shards` shards, concatenated as the platform does. */
export async function sharded(greenUrl, agent, num_shards, config = {}) {
  const shards = await Promise.all(
    Array.from({ length: num_shards }, (_, shard_index) =>
      assess(greenUrl, agent, { ...config, shard_index, num_shards }),
    ),
  );
  const status = shards.every((shard) => shard.status === "completed") ? "completed" : "partial";
  return { status, results: shards.flatMap((shard) => shard.results) };
}
