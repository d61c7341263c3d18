import { utils, write } from "@e965/xlsx";
import { createCanvas, loadImage } from "@napi-rs/canvas";
import { describe, expect, it } from "vitest";
import { pageNumbers, pageRanges } from "../../../../src/documents/page-ranges.js";
import { openingMessages } from "../../../../src/purple/agent/opening.js";
import { markdownOf, zipOf } from "../../../documents/parsing.js";
import { pdfOf, readPage, row, text } from "../../../documents/pdf/support.js";
import { serve } from "../../../support/http.js";
import { chatReply, fixture, task } from "./support.js";

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at + 1));
const prose = (page) =>
  times(12, (line) => text(50, 700 - line * 14, `The harbour was calm on day ${page}, line ${line}.`));
const figures = [
  row(400, [50, 300, 400], ["(Millions)", "2023", "2022"]),
  text(50, 372, "Operating activities", "/B 10"),
  row(358, [50, 300, 400], ["Dredging costs", "1,577", "1,373"]),
  row(344, [50, 300, 400], ["Mooring fees", "262", "49"]),
];
const reportPages = times(120, (page) => [
  page % 20 === 1 ? text(50, 740, `Item ${(page + 19) / 20}. Season ${"ABCDEF"[(page - 1) / 20]}`) : [],
  prose(page),
  page === 71 ? figures : [],
]);
const report = pdfOf(reportPages);
const scan = "q 600 0 0 800 0 0 cm /I Do Q";
const csv = (name, rows) => `${name}_id,${name}_kg\n${times(rows, (at) => `${at},${at * 7}`).join("\n")}`;

function workbook(names, rows) {
  const book = utils.book_new();
  for (const name of names) {
    const sheet = utils.aoa_to_sheet([[`${name} boat`, "Kilos"], ...times(rows, (at) => [`boat ${at}`, at / 7])]);
    for (const cell of Object.values(sheet)) if (cell.t === "n") cell.z = "0.0";
    utils.book_append_sheet(book, sheet, name);
  }
  return write(book, { type: "buffer", bookType: "xlsx" });
}

async function firstMessage(files, options) {
  const { reader, context } = await task(files, { maxChars: 24_000, ...options });
  const agent = { prompt: "", tools: [], preview: reader.preview };
  const question = { ...context.question, text: "Why? ".repeat(300) };
  return (await openingMessages(agent, Object.keys(files), { ...context, question }, "Today.")).at(-1).text;
}

describe("the first message", () => {
  it("outlines long files of each kind, in under 6,000 characters together", async () => {
    const message = await firstMessage({
      "report.pdf": report,
      "catch.xlsx": workbook(["North", "South"], 2000),
      "data.zip": zipOf({ "cod.csv": csv("cod", 3000), "ling.csv": csv("ling", 3000) }),
      "log.md": times(400, (at) => `${at % 100 === 0 ? "#" : "##"} Week ${at}\n\n${"Calm. ".repeat(40)}`).join("\n\n"),
    });
    expect(message.length).toBeLessThan(6000);
    expect(message).toMatch(/120 pages.*\n61: Item 4\. Season D\n/s);
    expect(message).toMatch(/Sheet: South \(2001 rows\), at page=\d+\n\| 1 \| South boat \| Kilos \|/);
    expect(message).toMatch(/ling\.csv.*\| ling_id \| ling_kg \|/s);
    expect(message).toMatch(/\n\d: Week 300\n/);
  });

  it("prefers a PDF's bookmarks", async () => {
    const mark = (title, page, next) => `<</Title(${title})/Parent 4 0 R/Dest[${8 + (page - 1) * 2} 0 R/Fit]${next}>>`;
    const objects = [
      "<</First 5 0 R>>",
      mark("Tides", 2, "/Next 6 0 R"),
      mark("Fees", 71, "/Next 7 0 R"),
      mark("End", 120, ""),
    ];
    const message = await firstMessage({ "a.pdf": pdfOf(reportPages, { catalog: "/Outlines 4 0 R", objects }) });
    expect(message).toContain("\n2: Tides\n71: Fees\n120: End");
  });
});

describe("pages", () => {
  it.each([
    ["71-72", "71-72"],
    [" 3, 10 to 12,3", "3,10-12"],
    ["118-", "118-120"],
    ["pages 119–500", "119-120"],
  ])("reads %s", (given, read) => expect(pageRanges(pageNumbers(given, 120, "a.pdf"))).toBe(read));

  it("gives a PDF's own pages and a deck's slides, and refuses others", async () => {
    const { text } = await task({ "a.pdf": report, "b.pptx": fixture("python-pptx.pptx"), "c.txt": "calm" });
    expect((await text("a.pdf", { pages: "71-72" })).match(/PDF page \d+/g)).toEqual(["PDF page 71", "PDF page 72"]);
    expect((await text("b.pptx", { pages: "2" })).match(/Slide \d+/g)).toEqual(["Slide 2"]);
    expect(await text("c.txt", { pages: "2" })).toMatch(/^\[Only a PDF.*\ncalm$/);
    await expect(text("a.pdf", { pages: "121" })).rejects.toThrow("a.pdf has 120 pages");
    for (const pages of ["9-3", "0", "iv"]) await expect(text("a.pdf", { pages })).rejects.toThrow("Write pages as");
  });

  it("loses no page of a long PDF that is read from start to end", async () => {
    const { text } = await task({ "a.pdf": report }, { maxChars: 9000 });
    const parts = [await text("a.pdf")];
    while (!parts.at(-1).endsWith("The end.]")) parts.push(await text("a.pdf", { page: parts.length + 1 }));
    expect(parts.join().match(/day \d+, line \d+/g)).toEqual(
      times(120, (day) => times(12, (at) => `day ${day}, line ${at}`)).flat(),
    );
  });

  it("makes one contact sheet, with each page in its place", async () => {
    const pages = times(9, (page) => (page === 9 ? "1 0 0 rg 0 0 600 800 re f" : prose(page)));
    const { read } = await task({ "a.pdf": pdfOf(pages), "b.tif": fixture("formats/two-pages.tif") }, { vision: true });
    const { text, images } = await read("a.pdf", { pages: "1-9", look: "Which is red?" });
    expect([text, images.length]).toEqual([expect.stringContaining("contact sheet of pages 1-9"), 1]);
    const sheet = await loadImage(images[0].bytes);
    const pen = createCanvas(sheet.width, sheet.height).getContext("2d");
    pen.drawImage(sheet, 0, 0);
    const colourAt = (share) =>
      [...pen.getImageData(sheet.width * share, sheet.height * share, 1, 1).data].map((value) => value > 127);
    expect([colourAt(0.25), colourAt(0.85)]).toEqual([
      [true, true, true, true],
      [true, false, false, true],
    ]);
    expect((await read("b.tif", { pages: "1-2", look: "?" })).text).toContain("contact sheet of pages 1-2");
  });

  it("names the pages with a chart when nothing can see", async () => {
    const chart = "50 400 m 100 480 l 150 420 l 200 500 l S";
    const { text } = await task({ "a.pdf": pdfOf(times(5, (page) => [prose(page), page % 2 ? [] : chart])) });
    expect(await text("a.pdf", { pages: "1-5", look: "Charts?" })).toContain("is on PDF pages 2,4.");
  });
});

describe("a deck of images", () => {
  const deck = { "deck.pdf": pdfOf(times(24, () => scan)) };
  const seeing = async () => {
    const server = await serve(() => chatReply("A slide"));
    return { server, env: { GAIA_VISION_BASE_URL: server.url, GAIA_IMAGE_SIDE: "256" } };
  };

  it("says which pages were not read, and reads those when asked", async () => {
    const { server, env } = await seeing();
    const message = await firstMessage(deck, { env });
    expect(message).toMatch(
      /A first look at deck.pdf.*Not read: the scanned PDF pages 21-24\. Go on with pages="21-24"/s,
    );
    expect(await (await task(deck, { env })).text("deck.pdf", { pages: "21-24" })).not.toContain("only a picture");
    expect(server.requests.filter(({ url }) => url.endsWith("/completions"))).toHaveLength(24);
  });

  it("is not transcribed for a model that can see", async () => {
    const { server, env } = await seeing();
    expect(await firstMessage(deck, { env, vision: true })).toMatch(/Outline.*24 pages.*pages 1-24\. See them/s);
    expect((await (await task(deck, { env, vision: true })).read("deck.pdf", { pages: "22-23" })).images).toHaveLength(
      2,
    );
    expect(server.requests).toEqual([]);
  });
});

describe("archives", () => {
  it("previews each member first, and keeps the whole text after it", async () => {
    const members = Object.fromEntries(times(25, (at) => [`port${at}.csv`, csv(`port${at}`, 500)]));
    const zip = zipOf({ "a.xlsx": workbook(["North"], 900), ...members, "huge.csv": csv("huge", 400_000) });
    const { text } = await task({ "d.zip": zip }, { maxChars: 24_000 });
    const first = await text("d.zip");
    expect(first.length).toBeLessThan(6000);
    expect(first.match(/\w+_kg|North boat/g)).toHaveLength(27);
    expect(first).not.toContain("[=");
    expect(await text("d.zip", { page: 2 })).toContain("| boat 100 | 14.3 [=14.2857142857143] |");
  });

  it("counts the members that it has no room to name", async () => {
    const zip = zipOf({ ...Object.fromEntries(times(900, (at) => [`day${at}.txt`, "calm"])), "z.csv": csv("z", 2) });
    const first = await (await task({ "d.zip": zip }, { maxChars: 24_000 })).text("d.zip");
    expect(first).toMatch(/z\.csv.*left out\. In all: 900 txt, 1 csv/s);
    expect(first.length).toBeLessThan(6000);
  });
});

describe("find", () => {
  it("gives a long PDF's page, the table's years and the whole row", async () => {
    const { text } = await task({ "a.pdf": report });
    expect(await text("a.pdf", { find: "dredging cost" })).toMatch(
      /pages="71".*\| \(Millions\) \| 2023 \| 2022 \|\n.*\n\| Dredging costs \| 1,577 \| 1,373 \|/s,
    );
    expect(await text("a.pdf", { find: "fees for mooring" })).toMatch(/^No exact match.*pages="71"/s);
    expect(await text("a.pdf", { find: "calm" })).toMatch(/^\[These are the 6 pages.*More are on PDF pages 7-120/);
    expect(await text("a.pdf", { find: "line 12", pages: "99-100" })).toMatch(/^2 matches/);
    expect(await text("a.pdf", { find: "zebra" })).toContain("No match");
  });

  it("searches a long PDF's comments", async () => {
    const page = "/Annots[<</Subtype/Text/Rect[0 0 9 9]/Contents(Ask Ines)>>]";
    const { text } = await task({ "a.pdf": pdfOf(times(31, prose), { page }) });
    expect(await text("a.pdf", { find: "Ines" })).toContain("Comment: Ask Ines");
  });

  it("names an archive's member, and the page of a PDF in it", async () => {
    const { text } = await task({ "d.zip": zipOf({ "a.xlsx": workbook(["North"], 90), "r.pdf": report }) });
    expect(await text("d.zip", { find: "boat 77" })).toMatch(
      /path="d.zip\/a.xlsx", under "Sheet: North.*North boat.*boat 77/s,
    );
    expect(await text("d.zip", { find: "mooring" })).toContain('(path="d.zip/r.pdf", pages="71"');
  });

  it.each([
    ["policies", "The policy holds."],
    ["depreciated assets", "Depreciation of assets rose."],
    ["research and development", "Research & development"],
    ["ship", "It was shipped."],
    ["shipping costs", "Ship cost"],
  ])("matches %s in another form", async (find, content) => {
    expect(await (await task({ "a.txt": content })).text("a.txt", { find })).toMatch(/^1 match/);
  });

  it("does not take a filler for a near match", async () => {
    const { text } = await task({ "a.txt": "Cod and ling, and the rest." });
    expect(await text("a.txt", { find: "zebra and the okapi" })).toContain("No match");
  });
});

describe("tables", () => {
  it("parts stacked tables in a CSV, but not groups of one table", async () => {
    const stacked = "Boats\nname,berth\nTern,4\nSkua,9\n,\nFees\nport,2022,2023\nLeith,5,6\n\nday,rain\nMon,2\n";
    expect((await markdownOf("a.csv", stacked)).match(/^(## .*|Fees|.*(?=\n\|---))/gm).filter(Boolean)).toEqual([
      ...["## Table 1", "| name | berth |", "## Table 2", "Fees", "| port | 2022 | 2023 |"],
      ...["## Table 3", "| day | rain |"],
    ]);
    for (const one of ["a,b\n\nx,1\n\ny,2\n", "a,b\nx,1\n\ny,2\nz,3\n", "a,b\nx,u\nNorth\ny,v\nz,w\n"])
      expect(await markdownOf("a.csv", one)).not.toContain("## Table");
  });

  const sentence = "Includes the fees of pilots, which the harbour collects and passes on in full.";

  it("leaves sentences and footnotes as text", async () => {
    const notes = `${sentence}\nIt rained, hailed, and snowed.\n`;
    expect(await markdownOf("a.csv", notes)).toBe(notes);
    expect(await markdownOf("a.html", `<table><tr><td><td>(1)<td>${sentence}</table>`)).toBe(`(1) ${sentence}`);
    expect(
      await readPage([row(700, [50, 90], ["*", sentence]), row(686, [50, 90], ["**", "Restated."])]),
    ).not.toContain("|");
  });

  it("keeps a filing's values under their years", async () => {
    const html = `<table><tr><td><td><td colspan=2>2021<td><td><td colspan=2>2020<td>
      <tr><td>Sales<td><td>$<td>1,200<td><td><td>$<td>(90<td>)<tr><td>Fees<td><td><td>7<td><td><td><td>8<td></table>`;
    expect(await markdownOf("a.html", html)).toContain(
      "| 2021 | 2020 |\n|---|---|---|\n| Sales | $1,200 | $(90) |\n| Fees | 7 | 8 |",
    );
  });
});
