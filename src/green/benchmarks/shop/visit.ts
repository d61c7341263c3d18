import { type Cart, cartText, maxQuantity, type Product } from "./cart.js";
import type { ShopTask } from "./task-file.js";

/** One shopper's copy of the shop. It is all that the routes can see, and so it must never hold the goal. */
export interface Visit {
  products: Product[];
  folder: string;
  cart: Cart;
  /** Page views, new cart rows and removals, as CAMEL's benchmark counts them. */
  steps: number;
  /** What a form just did, for the page that follows it. */
  notice?: string;
  log(line: string): void;
}

export type CartAction = "add" | "update" | "remove";

/** A request that the shop turns down, with the HTTP status for it. */
export class ShopRefusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function startVisit({ products, folder, start }: ShopTask, log: Visit["log"] = () => {}): Visit {
  return { products, folder, cart: new Map(start), steps: 0, log };
}

export function reachedGoal(visit: Visit, task: ShopTask): boolean {
  return cartText(visit.cart, task.products) === cartText(task.goal, task.products);
}

export function findProduct(visit: Visit, id: unknown): Product {
  if (typeof id !== "string" && typeof id !== "number") throw new ShopRefusal(400, "Send a productId.");
  const product = visit.products.find((candidate) => String(candidate.id) === String(id));
  if (!product) throw new ShopRefusal(404, "There is no such product.");
  return product;
}

/** Applies `{productId, quantity}` to the cart, and says what happened. */
export function changeCart(visit: Visit, action: CartAction, body: Record<string, unknown>): string {
  const product = findProduct(visit, body.productId);
  const key = String(product.id);
  const before = visit.cart.get(key) ?? 0;
  if (action !== "add" && before === 0) throw new ShopRefusal(404, `${product.name} is not in the cart.`);
  const after = quantityAfter(action, before, body.quantity);
  if (after > maxQuantity) throw new ShopRefusal(400, `The cart holds at most ${maxQuantity} of a product.`);

  if (after === 0) visit.cart.delete(key);
  else visit.cart.set(key, after);
  if (before === 0 || after === 0) visit.steps++;
  visit.log(`cart ${action}: ${product.name}, from ${before} to ${after}`);
  return after === 0 ? `Removed ${product.name} from the cart.` : `The cart now has ${after} × ${product.name}.`;
}

function quantityAfter(action: CartAction, before: number, given: unknown): number {
  if (action === "remove") return 0;
  return action === "add" ? before + wholeNumber(given ?? 1, 1) : wholeNumber(given, 0);
}

function wholeNumber(given: unknown, least: number): number {
  const value = typeof given === "string" && /^\s*\d+\s*$/.test(given) ? Number(given) : given;
  if (typeof value === "number" && Number.isInteger(value) && value >= least) return value;
  throw new ShopRefusal(400, `The quantity must be a whole number of at least ${least}.`);
}
