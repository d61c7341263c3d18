import { createHash, randomBytes } from "node:crypto";
import type { Router } from "express";
import type { Benchmark, BenchmarkTask, Level, OpenTask } from "../../../core/contract/benchmark.js";
import { GaiaError, UsageError } from "../../../core/contract/errors.js";
import { listen } from "../../../core/net/listen.js";
import { cartText, reachedGoal, type ShopTask, startVisit } from "./cart.js";
import { readShopTasks } from "./task-file.js";

interface ShopOptions {
  /** A task file or a folder of them. By default, our own tasks. */
  path?: string;
  level: Level | null;
  port?: number;
}

const RULES =
  "Only the final cart counts, so leave nothing else in it. There is no checkout. " +
  "When the cart is right, reply <answer>done</answer>.";

/** The shop as a benchmark: one loopback server at `origin`, which the agent must be allowed to reach. */
export async function loadShop({ path, level, port }: ShopOptions): Promise<Benchmark & { origin: string }> {
  const all = await readShopTasks(path);
  const tasks = all.filter((task) => level === null || task.level === level);
  if (tasks.length === 0) throw new UsageError(`No shop task is at level ${level}. Use --level all.`);
  const { sharedShop, shopRoutes } = await import("./site.js");
  const visits = new Map<string, Router>();
  const server = await listen(sharedShop(visits), port);

  async function open({ id }: BenchmarkTask): Promise<OpenTask> {
    const task = tasks.find((candidate) => candidate.id === id);
    if (!task) throw new GaiaError(`The shop has no task ${id}.`);
    const visit = startVisit(task);
    const key = randomBytes(8).toString("hex");
    visits.set(key, shopRoutes(visit));
    return {
      question: {
        text: `Open the shop at ${server.url}/${key}/ in a browser.\n\n${task.instruction}\n\n${RULES}`,
        files: [],
      },
      judge: () => ({ predicted: cartText(visit.cart, task.products), correct: reachedGoal(visit, task) }),
      close: async () => void visits.delete(key),
    };
  }

  return {
    name: "shop",
    revision: revisionOf(all),
    split: "validation",
    tasks: tasks.map(({ id, level, instruction, goal, products }) => {
      return { id, level, question: instruction, gold: cartText(goal, products), fileName: null, steps: null };
    }),
    origin: server.url,
    prepare: async () => {},
    open,
    close: server.close,
  };
}

/** Changes with anything that could change a score. */
function revisionOf(tasks: ShopTask[]): string {
  const hash = createHash("sha256");
  for (const { folder: _, start, goal, ...rest } of tasks) hash.update(JSON.stringify([rest, [...start], [...goal]]));
  return hash.digest("hex").slice(0, 40);
}
