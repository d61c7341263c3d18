import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { leakMarksFor } from "../../../../src/core/contract/leak-marks.js";
import { pdfOf, text } from "../../../documents/pdf/support.js";
import { browse, chromium, redirectTo, shareChromium, site } from "./support.js";

shareChromium();

const fixture = (name) => readFileSync(new URL(`../../../fixtures/browser/${name}.html`, import.meta.url), "utf8");

/** A browser with `html` open, on a site that also has `pages`. */
async function opened(html, pages = {}, options = {}) {
  const web = await site({ "/": html, ...pages });
  const tool = await browse([web], options);
  return { ...tool, web, first: await tool.open(web.url) };
}

describe.skipIf(!chromium)("actions", () => {
  it("scrolls until no more loads, and shows what came into view of a long outline", async () => {
    const { call, first } = await opened(fixture("scroll"), {}, { maxChars: 500 });
    expect(first).toContain("more to scroll down");
    expect(await call("scroll")).toContain("Entry 20");
    await call("scroll", { text: "bottom" });
    await call("scroll", { text: "bottom" });
    const end = await call("scroll", { text: "bottom" });
    expect(end).toMatch(/above the view is left out.*\n\nEntry 5\d\n.*Entry 60$/s);
    expect(end).not.toContain("more to scroll");
    expect(await call("scroll")).toContain("scrolls no further");
    await expect(call("scroll", { text: "sideways" })).rejects.toThrow("down, up");
  });

  it("scrolls and pictures a pane", async () => {
    const { call, open, web } = await opened(fixture("pane"), {
      "/list": `<div style="height: 99px; overflow: auto" onscroll="out.textContent = 'Moved'"><p style="height: 150px">Ports</div>
        <p id="out" style="height: 2000px">`,
    });
    expect((await call("screenshot", { page: 2 })).text).toContain("part 2 of 4");
    expect(await open(`${web.url}/list`)).toContain('A pane has more to scroll ("Ports")');
    expect(await call("scroll", { ref: "Ports" })).toContain("Moved");
  });

  it("opens a menu by hovering", async () => {
    const { call, first } = await opened(fixture("hover"));
    expect(first).not.toContain("Lamps");
    expect(await call("hover", { ref: "Collections" })).toContain('link "Lamps"');
  });

  it("types and presses with real key events", async () => {
    const { call } =
      await opened(`<input aria-label="Port" value="Old" onkeyup="out.append(event.key + ',')"><p id="out"></p>
      <input type="date" aria-label="Day"><textarea aria-label="Note"></textarea>`);
    expect(await call("type", { ref: "Port", text: "Aln" })).toMatch(/= "Aln".*A,l,n,/s);
    expect(await call("press", { text: "esc ctrl+a Z" })).toMatch(/= "Z".*Escape,a,Control,Z,/s);
    await expect(call("press", { text: "Harbour" })).rejects.toThrow('"Harbour" is not a key');
    expect(await call("type", { ref: "Day", text: "1911-03-04" })).toContain('= "1911-03-04"');
    expect(await call("type", { ref: "Note", text: "One\ntwo" })).toContain('= "One two"');
  });

  it("waits for a page that answers after a pause", async () => {
    const { call } = await opened(fixture("debounce"));
    expect(await call("type", { ref: "Filter", text: "Hal" })).toContain("3 rows match");
  });

  it("waits for an interval that a click starts, and shows an editor's text", async () => {
    const { call } = await opened(`<div contenteditable role="textbox" aria-label="Note">Old</div><p id="out"></p>
      <button onclick="const id = setInterval(() => (clearInterval(id), out.append('Done')), 700)">Count</button>`);
    expect(await call("click", { ref: "Count" })).toContain("Done");
    expect(await call("type", { ref: "Note", text: "Málaga" })).toContain('= "Málaga"');
  });

  it("turns the wheel over a place that does not scroll", async () => {
    const { call } = await opened(
      `<p style="height: 400px" onwheel="this.append(event.deltaY < 0 ? ' in' : ' out')">Zoom`,
    );
    expect(await call("scroll", { x: 200, y: 200, text: "up" })).toContain("Zoom in");
  });

  it("clicks by position on a lower part of a screenshot", async () => {
    const { call } = await opened(`<body style="margin: 0"><p id="out" style="position: absolute"></p>
      <canvas width="600" height="2600" onclick="out.textContent = 'At ' + [event.offsetX, event.offsetY]"></canvas>`);
    await call("screenshot", { page: 2 });
    expect(await call("click", { x: 300, y: 1000 })).toContain("At 300,2400");
    await expect(call("click", { x: 300, y: 1399 })).rejects.toThrow("outside the screenshot");
  });

  it("ticks a box through its label, whether the box is covered or hidden", async () => {
    const { call } = await opened(`${fixture("styled-check")}
      <div><input type="checkbox" id="h" hidden><label for="h">Reviewed</label></div>
      <div><label><input type="radio" name="r" hidden checked>Oldest</label> <label><input type="radio" name="r" hidden>Newest</label></div>`);
    expect(await call("click", { ref: "Open access only" })).toMatch(/"Open access only" \[e\d\] \(checked\)/);
    expect(await call("click", { ref: "Reviewed" })).toMatch(/checkbox "Reviewed" \[e\d\] \(checked\)/);
    expect(await call("click", { ref: "Newest" })).toMatch(/radio "Newest" \[e\d\] \(checked\)/);
  });

  it("takes digits for a name, never for a ref", async () => {
    const buttons = ["Delete", "2019", "Cart (3)", "1"].map(
      (name) => `<button onclick="out.append('Hit ${name}')">${name}</button>`,
    );
    const { call } = await opened(`${buttons.join("")}<p id="out">`);
    await expect(call("click", { ref: "3" })).rejects.toThrow("3 is not on the page");
    expect(await call("click", { ref: "1" })).toMatch(/\nHit 1$/);
  });
});

describe.skipIf(!chromium)("outlines", () => {
  it("give the addresses of links and images, which open as shown, and tell of a canvas", async () => {
    const { first, open } = await opened(`${fixture("canvas")}<iframe src="/inner/"></iframe>`, {
      "/inner/": '<a href="next?n=2">Next</a> <a href="#top">Top</a>',
      "/inner/next": "<p>Second",
    });
    expect(first).toMatch(/image "Ledger scan" \(\/scan\.png\) link "Report" \[e\d\]\(\/files\/r-1911\.pdf\)/);
    expect(first).toMatch(/a canvas \(300×150 px.*"screenshot"/);
    expect(first).toMatch(/"Next" \[e\d\]\(\/inner\/next\?n=2\) link "Top" \[e\d\]$/);
    expect(await open("/inner/next?n=2")).toContain("Second");
  });
});

describe.skipIf(!chromium)("downloads", () => {
  const file =
    (type, body, headers = {}) =>
    (_request, response) =>
      response.writeHead(200, { "content-type": type, ...headers }).end(body);

  it("saves a file that the page makes, beside an attachment of that name", async () => {
    const { call, context } = await opened(fixture("cookie"), {}, { files: { "x.csv": "mine" } });
    await call("click", { ref: "Accept all" });
    expect(await call("click", { ref: "Export" })).toContain("Downloaded x-2.csv");
    const read = (name) => readFileSync(join(context.workspace.folder, name), "utf8");
    expect([read("x.csv"), read("x-2.csv")]).toEqual(["mine", "a,b"]);
  });

  it("saves a file that is opened, or linked in a new tab, under a harmless name", async () => {
    const web = await site({
      "/": '<title>Index</title><a href="/get" target="_blank">Data</a>',
      "/get": file("application/zip", "PK", { "content-disposition": 'attachment; filename="../a b.zip"' }),
      "/a.pdf": file("application/pdf", pdfOf([text(50, 700, "Tides")])),
    });
    const { open, call, context } = await browse([web], { env: { GAIA_LEAK_GUARD: "off" } });
    expect(await open(`${web.url}/a.pdf`)).toMatch(/^Downloaded a\.pdf .* read_file/);
    await open(web.url);
    expect(await call("click", { ref: "Data" })).toMatch(/^Page: Index.*Downloaded a_b\.zip/s);
    expect(readdirSync(context.workspace.folder).sort()).toEqual(["a.pdf", "a_b.zip"]);
  });

  it("saves nothing that the leak guard withholds", async () => {
    const id = "0f3a9c52-77d1-4b0e-9a41-5c2e8d6b1f00";
    const web = await site({
      "/a.csv": file("text/csv", `${id},Aln`),
      "/a.pdf": file("application/pdf", pdfOf([text(50, 700, `${id} is answered by the harbour of Aln`)])),
      "/hop": redirectTo("/gaia-benchmark/through"),
      "/gaia-benchmark/through": redirectTo("/clean.csv"),
      "/clean.csv": file("text/csv", "Aln"),
    });
    const { open, context } = await browse([web], {
      question: { text: "Which harbour?", leakMarks: leakMarksFor(id) },
    });
    for (const path of ["/a.csv", "/a.pdf", "/hop"])
      expect(await open(web.url + path).catch(String)).toContain("withheld");
    expect(readdirSync(context.workspace.folder)).toEqual([]);
  });
});
