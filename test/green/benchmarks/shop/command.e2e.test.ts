import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { gaia, startGaia } from "../../../support/cli.js";
import { sample, shopper, taskFile } from "./support.js";

describe("gaia shop", () => {
  it("serves until the cart equals the goal, then reports the steps and leaves both logs", async () => {
    const running = startGaia([
      "shop",
      "--project",
      "shopping_mall",
      "--port",
      0,
      "--task",
      taskFile(sample),
      "--json",
    ]);
    const { url, get, post } = shopper(`${(await running.printed(/open at (\S+)/))[1]}/`);
    expect(await get("")).toContain("Teapot");
    await fetch(`${url}cart/add`, { method: "POST", body: new URLSearchParams({ productId: 1 }) });
    await post("add", 2, 2);
    await post("remove", 1);
    await post("update", 2, 3);

    const { status, stdout, cwd } = await running.ended;
    expect(status).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({ success: true, steps: 4, cart: "3 x Cup (item 2)" });
    expect(readFileSync(join(cwd, "dispatcher.log"), "utf8")).toContain("Success after 4 steps");
    expect(readFileSync(join(cwd, "shopping_mall/app.log"), "utf8")).toContain("cart update: Cup, from 2 to 3");
  });

  it("gives up at its time limit", async () => {
    const { status, stdout, stderr } = await gaia(["shop", "--port", 0, "--timeout", 1, "--task-ids", "shop-one"]);
    expect(stderr).toContain("Task: Put one Camp Lantern");
    expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringMatching(/^Out of time after 0 steps/) });
  });

  it("reports the cart when it is interrupted", async () => {
    const running = startGaia(["shop", "--port", 0]);
    await running.printed(/open at/);
    running.child.kill("SIGINT");
    expect(await running.ended).toMatchObject({ status: 130, stdout: expect.stringContaining("Cart: empty cart") });
  });

  it.each([
    [["--project", "bank"], 2, "shopping_mall"],
    [["--task-ids", "99"], 2, "shop-two-products"],
    [["--task", "nowhere.json"], 1, "no such file"],
  ])("refuses %j", async (args, status, message) => {
    expect(await gaia(["shop", "--port", 0, ...args])).toMatchObject({
      status,
      stderr: expect.stringContaining(message),
    });
  });
});
