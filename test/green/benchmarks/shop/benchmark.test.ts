import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { official } from "../../../../src/core/answers/scorers.js";
import { cartText } from "../../../../src/green/benchmarks/shop/cart.js";
import { readShopTasks } from "../../../../src/green/benchmarks/shop/task-file.js";
import { attempt, products, sample, shopOf, taskFile } from "./support.js";

describe("the shop as a benchmark", () => {
  it("has at least ten tasks over three levels, each failed by doing nothing and passed by its goal", async () => {
    const shop = await shopOf(undefined);
    expect(shop.tasks.length).toBeGreaterThanOrEqual(10);
    expect(new Set(shop.tasks.map(({ level }) => level))).toEqual(new Set([1, 2, 3]));
    for (const [at, { start, goal }] of (await readShopTasks()).entries()) {
      const visit = await attempt(shop, shop.tasks[at]);
      expect(visit.judge({ reply: shop.tasks[at].gold }).correct).toBe(false);
      for (const id of start.keys()) await visit.post("remove", id);
      for (const [id, quantity] of goal) await visit.post("add", id, quantity);
      expect(visit.judge()).toEqual({ correct: true, predicted: shop.tasks[at].gold });
    }
  });

  it("has goals that follow from the catalogue where a task asks for a comparison", async () => {
    const tasks = await readShopTasks();
    const all = tasks[0].products;
    const least = (items, score) => items.toSorted((a, b) => score(a) - score(b))[0];
    const cheapest = (items) => least(items, ({ price }) => price);
    const called = (word) => all.filter(({ name }) => name.includes(word));
    const inCategory = (name) => all.filter(({ category }) => category === name);
    const figure = ({ description }, unit) => Number(new RegExp(`([\\d.]+) ${unit}`).exec(description)[1]);
    const [kettle, mug] = [least(called("Kettle"), (item) => -figure(item, "litres")), called("Mug")[0]];
    const expected = {
      cheaper: [[cheapest(called("Kettle")), 1]],
      "best-rated": [[least(inCategory("Outdoors"), ({ rating }) => -rating), 2]],
      battery: [[least(called("Headphones"), (item) => -figure(item, "hours")), 1]],
      budget: [[cheapest(inCategory("Outdoors")), Math.floor(100 / cheapest(inCategory("Outdoors")).price)]],
      "each-category": [...new Set(all.map(({ category }) => category))].map((name) => [
        cheapest(inCategory(name).filter(({ rating }) => rating >= 4.2)),
        1,
      ]),
      capacity: [
        [kettle, 1],
        [mug, Math.floor((1000 * figure(kettle, "litres")) / figure(mug, "ml"))],
      ],
    };
    for (const [name, rows] of Object.entries(expected)) {
      const goal = new Map(rows.map(([product, quantity]) => [String(product.id), quantity]));
      expect(tasks.find(({ id }) => id === `shop-${name}`).goal, name).toEqual(goal);
    }
  });

  it("judges the final cart, quantities and extras included", async () => {
    const visit = await attempt(await shopOf(taskFile(sample)));
    expect(visit.question.text).toContain('Put 3 of "Cup" in the cart.');
    await visit.post("add", 2);
    expect(visit.judge()).toEqual({ correct: false, predicted: "1 x Cup (item 2)" });
    await visit.post("update", 2, 3);
    expect(visit.judge().correct).toBe(true);
    await visit.post("add", 1);
    expect(visit.judge().correct).toBe(false);
  });

  it("gives each attempt a cart of its own, which is gone when the attempt is", async () => {
    const shop = await shopOf(taskFile(sample));
    const [first, second] = [await attempt(shop), await attempt(shop)];
    await first.post("add", 2, 3);
    expect(await second.get("api/cart")).toBe("[]");
    expect(second.judge().correct).toBe(false);
    await first.close();
    for (const url of [first.url, `${shop.origin}/`, `${shop.origin}/api/cart`, `${shop.origin}/%zz/`]) {
      expect((await fetch(url)).status, url).toBe(404);
    }
  });

  it("refuses a bad change with its cause, and leaves the cart alone", async () => {
    const visit = await attempt(await shopOf(taskFile(sample)));
    const changes = [["add", 9], ["add"], ["add", 1, -1], ["add", 1, 1.5], ["add", 1, 1000], ["update", 1, 2]];
    for (const change of changes) {
      const reply = await (await visit.post(...change)).json();
      expect(reply, String(change)).toEqual({
        success: false,
        message: expect.stringMatching(/product|quantity|cart/),
      });
    }
    expect((await fetch(`${visit.url}api/cart/add`, { method: "POST", body: "{" })).status).toBe(400);
    const foreign = { method: "POST", body: '{"productId": 1}', headers: { "sec-fetch-site": "cross-site" } };
    expect((await fetch(`${visit.url}api/cart/add`, foreign)).status).toBe(403);
    expect(await visit.get("api/cart")).toBe("[]");
  });

  it("serves the images beside a task file, a placeholder for the rest, and never the file itself", async () => {
    const images = ["img/teapot.png", "img\\teapot.png", "static/flat.png", "missing.png", "task.json", "link.png"];
    const catalogue = images.map((image, at) => ({ ...products[0], id: at + 1, image }));
    const path = taskFile({ ...sample, products: catalogue }, { "img/teapot.png": "teapot", "flat.png": "flat" });
    symlinkSync(path, join(dirname(path), "link.png"));
    const visit = await attempt(await shopOf(path));
    const placeholder = await visit.get("placeholder.svg");
    expect(placeholder).toContain("<svg");
    const served = await Promise.all(catalogue.map(({ id }) => visit.get(`product/${id}/image`)));
    expect(served).toEqual(["teapot", "teapot", "flat", placeholder, placeholder, placeholder]);
    expect(await visit.get("task.json")).not.toContain("ground_truth_cart");
  });

  it("keeps a task file's text as text on every page", async () => {
    const text = '"><script>alert(1)</script>/?#';
    const product = { id: text, name: text, price: 1, category: text, description: text, image: text };
    const visit = await attempt(
      await shopOf(taskFile({ products: [product], ground_truth_cart: [{ id: text, quantity: 1 }] })),
    );
    const added = await fetch(`${visit.url}cart/add`, {
      method: "POST",
      body: new URLSearchParams({ productId: text, category: text }),
    });
    const pages = [await added.text(), await visit.get(`product/${encodeURIComponent(text)}`), await visit.get("cart")];
    for (const page of pages) {
      expect(page).toContain("&quot;&gt;&lt;script&gt;");
      expect(page).not.toContain("<script");
    }
    expect(visit.judge().correct).toBe(true);
  });

  it("writes carts so that the official scorer accepts equal carts and no others", () => {
    const name = fc.constantFrom("Cup", "cup", "C-up", "a, b; c", "1", "1 x Cup (item 1)", "", "item 1", ",");
    const cart = fc.array(fc.tuple(fc.constantFrom("0", "1", "10", "11"), fc.constantFrom(1, 11)), { maxLength: 2 });
    const property = fc.property(fc.array(name, { minLength: 12, maxLength: 12 }), cart, cart, (names, one, other) => {
      const catalogue = names.map((text, id) => ({ id, name: text }));
      const [a, b] = [new Map(one), new Map(other)];
      const equal = a.size === b.size && [...a].every(([id, quantity]) => b.get(id) === quantity);
      expect(official(cartText(a, catalogue), cartText(b, catalogue))).toBe(equal);
      expect(official(cartText(a, catalogue), cartText(a, catalogue))).toBe(true);
    });
    fc.assert(property, { seed: 6, numRuns: 2000 });
  });
});
