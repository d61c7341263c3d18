import { Command, CommanderError } from "commander";
import { GaiaError, UsageError } from "../core/contract/errors.js";
import { packageVersion } from "../core/process/package.js";
import { tuneV8 } from "../core/process/v8.js";
import { say } from "./output.js";

/** In the order of the help. Only the one that is run gets loaded. */
const commands: Record<string, () => Promise<{ register(program: Command): void }>> = {
  launch: () => import("./commands/launch.js"),
  sweep: () => import("./commands/sweep.js"),
  ask: () => import("./commands/ask.js"),
  init: () => import("./commands/init.js"),
  doctor: () => import("./commands/doctor.js"),
  download: () => import("./commands/download.js"),
  green: () => import("./commands/serve/green.js"),
  purple: () => import("./commands/serve/purple.js"),
  run: () => import("./commands/run.js"),
  score: () => import("./commands/results/score.js"),
  view: () => import("./commands/results/view.js"),
  show: () => import("./commands/results/show.js"),
  diagnose: () => import("./commands/results/diagnose.js"),
  report: () => import("./commands/results/report.js"),
  export: () => import("./commands/results/export.js"),
  submit: () => import("./commands/results/submit.js"),
  compare: () => import("./commands/results/compare.js"),
  rerun: () => import("./commands/rerun.js"),
  wrap: () => import("./commands/serve/wrap.js"),
  model: () => import("./commands/serve/model.js"),
  shop: () => import("./commands/serve/shop.js"),
  worker: () => import("./commands/serve/worker.js"),
};

async function main(): Promise<void> {
  const program = new Command("gaia")
    .description("Run the GAIA benchmark, on our agent or on any other.")
    .version(packageVersion())
    .enablePositionalOptions()
    .exitOverride();
  const first = process.argv[2] ?? "";
  const all = Object.entries(commands);
  const named = all.filter(([name]) => name === first);
  const needed = named.length > 0 || ["-V", "--version"].includes(first) ? named : all;
  for (const [, load] of needed) (await load()).register(program);
  tuneV8();
  await program.parseAsync();
}

function statusOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (error instanceof Error && error.name === "AbortError") return 130;
  if (!(error instanceof GaiaError)) throw error;
  say(`gaia: ${error.message}`);
  return error instanceof UsageError ? 2 : 1;
}

/** A user's --config module may leave a timer or a socket open, which must not keep the command alive. */
async function exitOnceWritten(): Promise<void> {
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
  process.exit();
}

// A reader such as `head` may close the pipe early.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
// The command waits for something that can no longer happen. This is Node's own status for that, and must not be 0.
process.on("beforeExit", () => process.exit(13));
void main()
  .catch((error: unknown) => {
    process.exitCode = statusOf(error);
  })
  .then(exitOnceWritten);
