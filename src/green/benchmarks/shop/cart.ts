import type { Level } from "../../../core/contract/benchmark.js";

export interface Product {
  id: number | string;
  name: string;
  price: number;
  image: string | null;
  category: string | null;
  rating: number | null;
  description: string | null;
}

/** A product's id, as text, to a quantity of at least one. */
export type Cart = Map<string, number>;

export interface ShopTask {
  id: string;
  level: Level;
  instruction: string;
  products: Product[];
  folder: string;
  start: Cart;
  goal: Cart;
}

export interface CartRow {
  product: Product;
  quantity: number;
}

export const maxQuantity = 999;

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

/** In the catalogue's order. */
export function cartRows(cart: Cart, products: readonly Product[]): CartRow[] {
  return products.flatMap((product) => {
    const quantity = cart.get(String(product.id));
    return quantity ? [{ product, quantity }] : [];
  });
}

/**
 * Equal for equal carts and no others, also under GAIA's scorer, which splits at commas and semicolons and may drop
 * case, spaces and punctuation. Names and ids can differ in those alone, so each row ends in its catalogue position.
 */
export function cartText(cart: Cart, products: readonly Product[]): string {
  const rows = cartRows(cart, products).map(({ product, quantity }) => {
    const name = product.name.replace(/[,;\s]+/g, " ").trim();
    return `${quantity} x ${name} (item ${products.indexOf(product) + 1})`;
  });
  return rows.join(", ") || "empty cart";
}

/** The instruction for a task that has none. */
export function describeGoal(goal: Cart, products: readonly Product[]): string {
  const wanted = cartRows(goal, products).map(({ product, quantity }) => {
    const hasTwin = products.some((other) => other !== product && other.name === product.name);
    return `${quantity} of "${product.name}"${hasTwin ? ` (product number ${product.id})` : ""}`;
  });
  return wanted.length ? `Put ${new Intl.ListFormat("en").format(wanted)} in the cart.` : "Empty the cart.";
}

/** A request that the shop turns down, with the HTTP status for it. */
export function refusal(status: number, message: string): Error {
  return Object.assign(new Error(message), { status });
}

export function startVisit({ products, folder, start }: ShopTask, log: Visit["log"] = () => {}): Visit {
  return { products, folder, cart: new Map(start), steps: 0, log };
}

export function reachedGoal(visit: Visit, task: ShopTask): boolean {
  return cartText(visit.cart, task.products) === cartText(task.goal, task.products);
}

export function findProduct(visit: Visit, id: unknown): Product {
  if (typeof id !== "string" && typeof id !== "number") throw refusal(400, "Send a productId.");
  const product = visit.products.find((candidate) => String(candidate.id) === String(id));
  if (!product) throw refusal(404, "There is no such product.");
  return product;
}

/** Applies `{productId, quantity}` to the cart, and says what happened. */
export function changeCart(visit: Visit, action: CartAction, body: Record<string, unknown>): string {
  const product = findProduct(visit, body.productId);
  const key = String(product.id);
  const before = visit.cart.get(key) ?? 0;
  if (action !== "add" && before === 0) throw refusal(404, `${product.name} is not in the cart.`);
  let after = 0;
  if (action === "add") after = before + wholeNumber(body.quantity ?? 1, 1);
  if (action === "update") after = wholeNumber(body.quantity, 0);
  if (after > maxQuantity) throw refusal(400, `The cart holds at most ${maxQuantity} of a product.`);

  if (after === 0) visit.cart.delete(key);
  else visit.cart.set(key, after);
  if (before === 0 || after === 0) visit.steps++;
  visit.log(`cart ${action}: ${product.name}, from ${before} to ${after}`);
  return after === 0 ? `Removed ${product.name} from the cart.` : `The cart now has ${after} × ${product.name}.`;
}

function wholeNumber(given: unknown, least: number): number {
  const value = typeof given === "string" && /^\s*\d+\s*$/.test(given) ? Number(given) : given;
  if (typeof value === "number" && Number.isInteger(value) && value >= least) return value;
  throw refusal(400, `The quantity must be a whole number of at least ${least}.`);
}
