import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { loadShop } from "../../../../src/green/benchmarks/shop/index.js";
import { pageRenderer } from "../../../../src/purple/tools/browser/render.js";
import { until } from "../../../support/cli.js";
import { deadUrl } from "../../../support/http.js";
import { purpleOf } from "../../../support/settings.js";
import { toolContext } from "../../../support/tools.js";
import { browse, chromium, machine, redirectTo, refOf, shareChromium, site } from "./support.js";

shareChromium();

describe.skipIf(!chromium)("the browser tool", () => {
  it("does a shop task by clicking and typing", async ({ onTestFinished }) => {
    const shop = await loadShop({ level: 2 });
    onTestFinished(() => shop.close());
    const task = await shop.open(shop.tasks.find(({ id }) => id === "shop-change"));
    const { open, call } = await browse([shop.origin], { question: task.question });

    const home = await open(/http\S+/.exec(task.question.text)[0]);
    expect(home).toMatch(
      /^- link "Steel Kettle" \[e\d+\]\(\/\S+\) \$42.00 rated 4.5 of 5 · Kitchen button "Add Steel/m,
    );
    expect(home.length).toBeLessThan(2600);
    expect(await call("click", { ref: refOf(home, "Add Steel Kettle to cart") })).toContain("1 × Steel Kettle");
    const cart = await call("click", { ref: refOf(home, "Cart (7)") });
    await call("click", { ref: refOf(cart, "Remove Glass Kettle") });
    expect(await task.judge()).toMatchObject({ correct: false });
    await call("type", { ref: refOf(cart, "Quantity of Stoneware Mug"), text: "3" });
    expect(await call("click", { ref: refOf(cart, "Update quantity of Stoneware Mug") })).toContain("Total: $70.50");
    expect(await task.judge()).toMatchObject({ correct: true });
  });

  it("fills in a form, submits it with Enter and goes back", async () => {
    const web = await site({
      "/": `<title>Tides</title><form action="/found"><input name="q" aria-label="Port">
        <select name="unit" aria-label="Unit"><option>Metres<option value="ft">Feet</select>
        <label><input type="checkbox" name="spring">Spring tides</label><button>Go</button></form>
        <table><tr><th>Port<th>Height<tr><td>Aln<td>4 m<sup>2</sup></table>`,
      "/found": (request, response) => response.setHeader("content-type", "text/html").end(`<p>${request.url}`),
    });
    const { open, call } = await browse([web]);
    const form = await open(web.url);
    expect(form).toContain(`Page: Tides (${web.url}/)`);
    expect(form).toContain("| Port | Height |\n| Aln | 4 m ^2 |");
    await expect(call("back")).rejects.toThrow("no earlier page");
    await call("open");
    await expect(call("select", { ref: "Unit", text: "Yards" })).rejects.toThrow("Metres | Feet");
    expect(await call("select", { ref: refOf(form, "Unit"), text: "feet" })).toContain('= "Feet"');
    expect(await call("click", { ref: "Spring tides" })).toContain("(checked)");
    expect(await call("type", { ref: refOf(form, "Port"), text: "Aln\n" })).toContain("/found?q=Aln&unit=ft&spring=on");
    expect(await call("back")).toContain("Page: Tides");
  });

  it("refuses a ref of an earlier page, of a removed element and of a disabled one", async () => {
    const web = await site({
      "/": '<a href="/next">Next</a>',
      "/next": `<button id="b">Fleeting</button><button disabled>Locked</button>
        <img src="/wait" onerror="b.remove(); fetch('/removed')">`,
      "/wait": (_request, response) => waiting.push(response),
    });
    const waiting = [];
    const { open, call } = await browse([web]);
    const ref = refOf(await open(web.url), "Next");
    const next = await call("click", { ref });
    await expect(call("click", { ref })).rejects.toThrow(`${ref} is not on the current page`);
    await expect(call("click", { ref: refOf(next, "Locked") })).rejects.toThrow("is disabled");
    (await until(() => waiting[0])).end();
    await until(() => web.requests.some(({ url }) => url === "/removed"));
    await expect(call("click", { ref: refOf(next, "Fleeting") })).rejects.toThrow("is not on the page now");
  });

  it("pages a long result within the limit, without pressing the button again", async () => {
    const rows = Array.from({ length: 150 }, (_, row) => `<p>Line ${row} of the harbour's long register.`).join("");
    const web = await site({ "/": `<button onclick="out.textContent += 'x'">More</button>${rows}<p id="out">count ` });
    const { open, call } = await browse([web], { maxChars: 1500 });
    const ref = refOf(await open(web.url), "More");
    const results = [await call("click", { ref }), await call("click", { ref, page: 2 })];
    expect(results[0]).toContain("page=2");
    expect(results[1]).toContain("[Page 2 of");
    for (const result of results) expect(result.length).toBeLessThanOrEqual(1500);
    expect(await call("click", { ref, find: "count" })).toMatch(/count\W* x\b/);
  });

  it("follows a link into a new tab, accepts dialogs and reads frames", async () => {
    const web = await site({
      "/": '<title>First</title><a href="/tab" target="_blank">Annex</a>',
      "/tab": `<title>Second</title><iframe srcdoc="<button onclick=alert('Saved')>Save</button>"></iframe>`,
    });
    const { open, call } = await browse([web]);
    await open(web.url);
    await call("click", { ref: "Annex" });
    await until(async () => (await call("open")).includes('"Save"'));
    expect(await call("click", { ref: "Save" })).toContain('A dialog was accepted: "Saved"');
    expect(await call("back")).toContain("Page: First");
  });

  it("saves a screenshot beside the attachments, and shows it only to a model with vision", async () => {
    const web = await site({ "/": '<p style="height: 2000px">Tall' });
    const blind = await browse([web], { files: { "screenshot-1.png": "mine" } });
    await blind.open(web.url);
    const saved = await blind.call("screenshot");
    expect(saved).toEqual({ text: expect.stringMatching(/screenshot-2\.png.*part 1 of 2/) });
    const read = (name) => readFileSync(join(blind.context.workspace.folder, name), "latin1");
    expect([read("screenshot-1.png"), read("screenshot-2.png").slice(1, 4)]).toEqual(["mine", "PNG"]);
    const seeing = await browse([web], { vision: true });
    expect((await seeing.call("screenshot", { url: web.url })).images).toMatchObject([{ mediaType: "image/png" }]);
  });

  it("keeps each attempt's cookies to itself", async () => {
    const web = await site({
      "/": (request, response) =>
        response
          .writeHead(200, { "content-type": "text/html", "set-cookie": "seen=1" })
          .end(`<p>${request.headers.cookie}`),
    });
    const [first, second] = [await browse([web]), await browse([web])];
    await first.open(web.url);
    expect(await first.open(web.url)).toContain("seen=1");
    expect(await second.open(web.url)).not.toContain("seen=1");
  });

  it("names the cause when a site is down, and goes on", async () => {
    const [dead, web] = [await deadUrl(), await site({ "/": "<p>Alive" })];
    const { open } = await browse([dead, web]);
    await expect(open(dead)).rejects.toThrow("ECONNREFUSED");
    expect(await open(web.url)).toContain("Alive");
  });

  it("stops waiting for a page when the attempt is aborted", async () => {
    const stop = new AbortController();
    const web = await site({ "/": () => stop.abort(new Error("Out of time")) });
    const { open } = await browse([web], { signal: stop.signal });
    await expect(open(web.url)).rejects.toThrow("Out of time");
  });

  it("renders a page that scripts fill in, for read_page", async () => {
    const web = await site({
      "/": redirectTo("/app"),
      "/app": '<p id="p"></p><script>fetch("/data").then((r) => r.text()).then((t) => p.append(t))</script>',
      "/data": "Depth: 41 m",
    });
    const render = pageRenderer(purpleOf({ ...machine, GAIA_ALLOW_HOSTS: web.url }));
    expect(await render(web.url, await toolContext())).toEqual({
      url: `${web.url}/app`,
      html: expect.stringContaining('<p id="p">Depth: 41 m</p>'),
    });
  });
});
