import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { loadShop } from "../../../../src/green/benchmarks/shop/index.js";
import { tempFolder } from "../../../support/files.js";

export const products = [
  {
    id: 1,
    name: "Teapot",
    price: 20,
    image: "img/teapot.png",
    category: "Kitchen",
    rating: 4.5,
    description: "Round.",
  },
  { id: 2, name: "Cup", price: 4, image: "img/cup.png", category: "Kitchen", rating: 4, description: "Small." },
];
export const sample = { products, ground_truth_cart: [{ id: 2, quantity: 3 }] };

/** A folder of files. What is not text or bytes is written as JSON. */
export function folderOf(files) {
  const folder = tempFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }
  return folder;
}

export const taskFile = (content, others = {}) => join(folderOf({ "task.json": content, ...others }), "task.json");

export async function shopOf(path, level = null) {
  const shop = await loadShop({ path, level });
  onTestFinished(() => shop.close());
  return shop;
}

/** A client of the shop at `url`, which ends in a slash. */
export function shopper(url) {
  return {
    url,
    get: async (path) => (await fetch(url + path)).text(),
    post: (action, productId, quantity) =>
      fetch(`${url}api/cart/${action}`, { method: "POST", body: JSON.stringify({ productId, quantity }) }),
  };
}

export async function attempt(shop, task = shop.tasks[0]) {
  const open = await shop.open(task);
  return { ...open, ...shopper(/http\S+/.exec(open.question.text)[0]) };
}
