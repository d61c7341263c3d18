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
  "green",
  "purple",
  "run",
  "score",
  "view",
  "show",
  "diagnose",
  "report",
  "export",
  "submit",
  "compare",
  "rerun",
  "wrap",
  "model",
  "shop",
  "worker",
];

async function main(): Promise<void> {
  const program = new Command("gaia")
    .description("Run the GAIA benchmark, on our agent or on any other.")
    .version(packageVersion())
    .enablePositionalOptions()
    .exitOverride();
  const first = process.argv[2] ?? "";
  const needed = commands.includes(first) ? [first] : ["-V", "--version"].includes(first) ? [] : commands;
  for (const name of needed) {
    const command: { register(program: Command): void } = await import(`./commands/${name}.js`);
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
