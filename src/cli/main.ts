import { basename } from "node:path";
import { Command, CommanderError } from "commander";
import { GaiaError, UsageError } from "../core/contract/errors.js";
import { keepHeapTight } from "../core/process/heap.js";
import { packageVersion } from "../core/process/package.js";
import { say } from "./output.js";

/** In the order of the help. Each is a file in `commands/`, and only the one that is run gets loaded. */
const commands = [
  "launch",
  "sweep",
  "ask",
  "doctor",
  "download",
  "serve/green",
  "serve/purple",
  "run",
  "results/score",
  "results/view",
  "results/show",
  "results/diagnose",
  "results/report",
  "results/export",
  "results/submit",
  "results/compare",
  "rerun",
  "serve/wrap",
  "serve/model",
  "serve/shop",
  "serve/worker",
];

async function main(): Promise<void> {
  const program = new Command("gaia")
    .description("Run the GAIA benchmark, on our agent or on any other.")
    .version(packageVersion())
    .enablePositionalOptions()
    .exitOverride();
  const first = process.argv[2] ?? "";
  const named = commands.find((file) => basename(file) === first);
  const needed = named ? [named] : ["-V", "--version"].includes(first) ? [] : commands;
  for (const file of needed) {
    const command: { register(program: Command): void } = await import(`./commands/${file}.js`);
    command.register(program);
  }
  await program.parseAsync();
}

function statusOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (error instanceof Error && error.name === "AbortError") return 130;
  if (!(error instanceof GaiaError)) throw error;
  say(`gaia: ${error.message}`);
  return error instanceof UsageError ? 2 : 1;
}

keepHeapTight();
// A reader such as `head` may close the pipe early.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
await main().catch((error: unknown) => {
  process.exitCode = statusOf(error);
});
// A user's --config module may leave a timer or a socket open, which must not keep the command alive.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write("", resolve))),
);
process.exit();
