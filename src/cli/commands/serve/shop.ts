import type { Command } from "commander";
import { UsageError } from "../../../core/contract/errors.js";
import { defaults } from "../../../core/contract/request.js";
import type { ShopTask } from "../../../green/benchmarks/shop/cart.js";
import { choiceOption, flag, numberOption } from "../../flags.js";
import { print, printJson, say } from "../../output.js";
import { stopSignal } from "../../signals.js";

interface ShopFlags {
  project: string;
  task?: string;
  taskIds?: string;
  host: string;
  port: number;
  timeout: number;
  logDir: string;
  json?: boolean;
}

export function register(program: Command): void {
  program
    .command("shop")
    .description("serve a mock shop until its cart equals the task's goal")
    .addOption(choiceOption("--project <name>", "the site to serve", ["shopping_mall"]).default("shopping_mall"))
    .option("--task <file>", "a task.json with products and ground_truth_cart (default: the built-in tasks)")
    .option("--task-ids <id>", "one task of several: its position from 0, its id or a prefix (default: the first)")
    .addOption(flag.host())
    .addOption(flag.port(5001))
    .addOption(numberOption("--timeout <seconds>", "give up after this long", { min: 1 }).default(defaults.timeout))
    .option("--log-dir <dir>", "where dispatcher.log and <project>/app.log go", ".")
    .addOption(flag.json())
    .action(serveShop);
}

async function serveShop(flags: ShopFlags): Promise<void> {
  const signal = stopSignal();
  const { readShopTasks } = await import("../../../green/benchmarks/shop/task-file.js");
  const task = pickTask(await readShopTasks(flags.task), flags.taskIds ?? "0");
  const { describeOutcome, dispatch } = await import("../../../green/benchmarks/shop/dispatcher.js");
  const outcome = await dispatch(task, {
    ...flags,
    logFolder: flags.logDir,
    signal,
    onReady: (url) => say(`The shop is open at ${url} for ${flags.timeout} s.\nTask: ${task.instruction}`),
  });
  if (flags.json) printJson(outcome);
  else print(describeOutcome(outcome));
  if (outcome.ended_by === "interrupt") process.exitCode = 130;
}

function pickTask(tasks: ShopTask[], wanted: string): ShopTask {
  const matches = tasks.filter((task, at) =>
    /^\d{1,7}$/.test(wanted) ? at === Number(wanted) : task.id.startsWith(wanted),
  );
  const task = matches.length === 1 ? matches[0] : matches.find((candidate) => candidate.id === wanted);
  if (task) return task;
  const ids = tasks.slice(0, 20).map((candidate) => candidate.id);
  throw new UsageError(`--task-ids must name one task, by a position from 0 or by id: ${ids.join(", ")}.`);
}
