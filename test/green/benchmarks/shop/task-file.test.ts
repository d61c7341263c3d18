import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { loadShop } from "../../../../src/green/benchmarks/shop/index.js";
import { isShopDataset, readShopTasks } from "../../../../src/green/benchmarks/shop/task-file.js";
import { folderOf, products, sample, shopOf, taskFile } from "./support.js";

const withProduct = (change) => ({ ...sample, products: [products[0], { ...products[1], ...change }] });
const withGoal = (...rows) => ({ products, ground_truth_cart: rows });

describe("a shop task file", () => {
  it.each([
    ["is not valid JSON at line 2", '{\n"products": [] x'],
    ["products is missing", { ground_truth_cart: [] }],
    ["ground_truth_cart is missing", { products }],
    ['products[1].price must be a number from 0 to 1000000000, not "1,200"', withProduct({ price: "1,200" })],
    ["two products have the id 1", withProduct({ id: "1" })],
    ["names the id 7, which no product has", withGoal({ id: 7, quantity: 1 })],
    ["names the id 1 twice", withGoal({ id: 1, quantity: 1 }, { id: 1, quantity: 1 })],
    ["ground_truth_cart[0].quantity must be a whole number", withGoal({ id: 1, quantity: 0 })],
    ["nothing to do", withGoal()],
    ["both tasks and ground_truth_cart", { ...sample, tasks: [sample] }],
    ["needs a newer", { ...sample, format_version: 2 }],
    ["larger than 5 MB", " ".repeat(5_000_001)],
  ])("is refused with: %s", async (message, content) => {
    await expect(readShopTasks(taskFile(content))).rejects.toThrow(message);
  });

  it("may be UTF-16, quote its numbers and leave out what is optional", async () => {
    const content = {
      products: [{ id: "7", name: "Café set", price: "4.50" }],
      ground_truth_cart: [{ id: 7, quantity: "2" }],
    };
    const path = taskFile(Buffer.from(`\ufeff${JSON.stringify(content)}`, "utf16le"));
    expect(await isShopDataset(path)).toBe(true);
    expect(await readShopTasks(path)).toMatchObject([
      { instruction: 'Put 2 of "Café set" in the cart.', products: [{ price: 4.5 }] },
    ]);
  });

  it("gets an instruction that tells products of one name apart", async () => {
    const [task] = await readShopTasks(taskFile(withProduct({ name: "Teapot" })));
    expect(task.instruction).toBe('Put 3 of "Teapot" (product number 2) in the cart.');
  });

  it("can lie in a folder with others, in natural order, and be chosen by level", async () => {
    const folder = folderOf({
      "10.json": sample,
      "2.json": { ...sample, level: 2 },
      "tea/task.json": sample,
      "a.txt": "",
    });
    expect((await shopOf(folder)).tasks.map(({ id }) => id)).toEqual(["shop-2", "shop-10", "shop-tea"]);
    expect((await shopOf(folder, 2)).tasks.map(({ id }) => id)).toEqual(["shop-2"]);
    await expect(loadShop({ path: folder, level: 3 })).rejects.toThrow("No shop task is at level 3");
    const twins = folderOf({ "a.json": { ...sample, id: "x" }, "b.json": { ...sample, id: "x" } });
    await expect(readShopTasks(twins)).rejects.toThrow("have the id x");
  });

  it("is told from GAIA's format, even when it is broken or is a GAIA task's attachment", async () => {
    const gaia = folderOf({
      "metadata.jsonl": { task_id: "a", Question: '"ground_truth_cart": ?' },
      "a.json": { products },
    });
    const paths = [gaia, join(gaia, "metadata.jsonl"), join(gaia, "missing")];
    expect(await Promise.all(paths.map(isShopDataset))).toEqual([false, false, false]);
    expect(await isShopDataset(taskFile(JSON.stringify(sample).slice(0, 60)))).toBe(true);
    expect(await isShopDataset(folderOf({ "a.json": sample }))).toBe(true);
  });
});
