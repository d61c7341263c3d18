import { readdir, readFile, stat } from "node:fs/promises";
import { basename, dirname, join, parse, resolve } from "node:path";
import { z } from "zod";
import { parseLevel } from "../../../core/contract/benchmark.js";
import { codeOf, GaiaError, messageOf } from "../../../core/contract/errors.js";
import { packagePath } from "../../../core/process/package.js";
import { decodeText } from "../../../core/text/decode.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import { type Cart, cartText, describeGoal, maxQuantity, type ShopTask } from "./cart.js";

const maxFileBytes = 5_000_000;
const formatVersion = 1;

/** `1,200` could be either of two numbers, so only plain decimals are taken from strings. */
function numeric(schema: z.ZodNumber): z.ZodType<number> {
  const isPlain = (value: unknown): boolean => typeof value === "string" && /^\s*\d+(\.\d+)?\s*$/.test(value);
  return z.preprocess((value) => (isPlain(value) ? Number(value) : value), schema);
}

function optional<T>(schema: z.ZodType<T>): z.ZodType<T | null | undefined> {
  return z.preprocess((value) => (value === "" ? null : value), schema.nullish());
}

const text = z.string("must be text").trim().min(1, "must hold some text");
const id = z.union([z.int(), text], "must be a whole number or text");
const range = (min: number, max: number, kind = "number"): z.ZodNumber => {
  const message = `must be a ${kind} from ${min} to ${max}`;
  return z.number(message).min(min, message).max(max, message);
};

const productSchema = z.object({
  id,
  name: text.transform((name) => name.replace(/\s+/g, " ")),
  price: numeric(range(0, 1e9)),
  image: optional(text).default(null),
  category: optional(text).default(null),
  rating: optional(numeric(range(0, 5))).default(null),
  description: optional(text).default(null),
});

const quantity = numeric(range(1, maxQuantity, "whole number").int("must be a whole number"));
const cartSchema = z.array(z.object({ id, quantity }), "must be a list of {id, quantity}");

const taskSchema = z.object({
  id: optional(id).optional(),
  level: optional(z.union([z.number(), z.string()], "must be 1, 2 or 3")).optional(),
  instruction: optional(text).optional(),
  initial_cart: cartSchema.nullish(),
  ground_truth_cart: cartSchema,
});

const fileSchema = z.object(
  {
    products: z.array(productSchema, "must be a list").min(1, "is empty").max(1000, "holds more than 1000"),
    tasks: z.array(taskSchema, "must be a list").min(1, "is empty").optional(),
  },
  "must be an object with products and ground_truth_cart",
);

/** The tasks of a file or of a folder of files; by default our own. */
export async function readShopTasks(path: string = packagePath("assets/shop/task.json")): Promise<ShopTask[]> {
  const tasks: ShopTask[] = [];
  for (const file of await taskFiles(path)) tasks.push(...(await readTaskFile(file)));
  if (tasks.length === 0) throw new GaiaError(`${path} holds no shop task: no *.json file and no */task.json.`);
  const seen = new Set<string>();
  for (const { id } of tasks) {
    if (seen.has(id)) throw new GaiaError(`Two shop tasks in ${path} have the id ${id}. Give each an "id" of its own.`);
    seen.add(id);
  }
  return tasks;
}

/** Tells shop tasks from GAIA's format. It does not parse, so that a broken task file gets the shop's own error. */
export async function isShopDataset(path: string): Promise<boolean> {
  // A task in GAIA's format may well have a list of products attached.
  const names = await readdir(path).catch(() => []);
  if (names.some((name) => /^metadata\./i.test(name))) return false;
  for (const file of (await taskFiles(path).catch(() => [])).slice(0, 20)) {
    const size = (await stat(file).catch(() => undefined))?.size ?? Infinity;
    if (size > maxFileBytes || /\.(jsonl|parquet|csv)$/i.test(file)) continue;
    const content = decodeText(await readFile(file).catch(() => Buffer.alloc(0)));
    if (/(?<!\\)"(ground_truth_cart"\s*:|products"\s*:\s*\[)/.test(content)) return true;
  }
  return false;
}

async function taskFiles(path: string): Promise<string[]> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => !name.startsWith("."));
  const files: string[] = [];
  for (const name of names.sort(new Intl.Collator("en", { numeric: true }).compare)) {
    const file = /\.json$/i.test(name) ? join(path, name) : join(path, name, "task.json");
    if ((await stat(file).catch(() => undefined))?.isFile()) files.push(file);
  }
  return files;
}

/** The tasks of one `task.json`: CAMEL's form, which is one task, or ours with a `tasks` list over one catalogue. */
async function readTaskFile(path: string): Promise<ShopTask[]> {
  try {
    return tasksIn(await readJson(path), resolve(path));
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "there is no such file." : messageOf(error);
    throw new GaiaError(`Cannot use the shop's task file ${path}: ${cause}`);
  }
}

async function readJson(path: string): Promise<unknown> {
  if ((await stat(path)).size > maxFileBytes) throw new Error(`it is larger than ${maxFileBytes / 1e6} MB.`);
  const content = decodeText(await readFile(path));
  try {
    return JSON.parse(content);
  } catch (error) {
    const at = /position (\d+)/.exec(messageOf(error))?.[1];
    const where = at ? ` at line ${content.slice(0, Number(at)).split("\n").length}` : "";
    throw new Error(`it is not valid JSON${where} (${oneLine(messageOf(error), 120)}).`);
  }
}

function tasksIn(json: unknown, path: string): ShopTask[] {
  const version = z.object({ format_version: z.coerce.number() }).safeParse(json).data?.format_version ?? 1;
  if (version > formatVersion) throw new Error(`its format_version, ${version}, needs a newer gaia-agentbeats.`);
  const { products, tasks } = checked(fileSchema, json);
  const ids = products.map((product) => String(product.id));
  const twice = ids.find((candidate, at) => ids.indexOf(candidate) !== at);
  if (twice !== undefined) throw new Error(`two products have the id ${twice}.`);
  if (tasks && "ground_truth_cart" in Object(json))
    throw new Error("it has both tasks and ground_truth_cart. Keep one.");

  const stem = parse(path).name === "task" ? basename(dirname(path)) : parse(path).name;
  return (tasks ?? [checked(taskSchema, json)]).map((task, at) => {
    const place = tasks ? `tasks[${at}].` : "";
    const start = cartOf(task.initial_cart ?? [], ids, `${place}initial_cart`);
    const goal = cartOf(task.ground_truth_cart, ids, `${place}ground_truth_cart`);
    if (cartText(start, products) === cartText(goal, products)) {
      throw new Error(`${place}ground_truth_cart is the cart that the task starts with, so there is nothing to do.`);
    }
    const level = parseLevel(task.level ?? 1);
    if (level === null) throw new Error(`${place}level must be 1, 2 or 3.`);
    const instruction = task.instruction ?? describeGoal(goal, products);
    const name = String(task.id ?? (tasks ? `shop-${stem}-${at + 1}` : `shop-${stem}`));
    return { id: name, level, instruction, products, folder: dirname(path), start, goal };
  });
}

function cartOf(rows: z.output<typeof cartSchema>, productIds: string[], place: string): Cart {
  const cart: Cart = new Map();
  for (const row of rows) {
    const key = String(row.id);
    if (!productIds.includes(key)) throw new Error(`${place} names the id ${key}, which no product has.`);
    if (cart.has(key)) throw new Error(`${place} names the id ${key} twice. Give it one row with the whole quantity.`);
    cart.set(key, row.quantity);
  }
  return cart;
}

function checked<T>(schema: z.ZodType<T>, json: unknown): T {
  const result = schema.safeParse(json, { reportInput: true });
  if (result.success) return result.data;
  const { path = [], message, input } = result.error.issues[0] ?? {};
  const place = z.core.toDotPath(path) || "it";
  if (input === undefined) throw new Error(`${place} is missing.`);
  const found = typeof input === "object" && input !== null ? "" : `, not ${oneLine(JSON.stringify(input), 60)}`;
  throw new Error(`${place} ${message}${found}.`);
}
