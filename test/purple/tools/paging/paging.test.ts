import fc from "fast-check";
import { expect, it } from "vitest";
import { paginate } from "../../../../src/purple/tools/paging/paging.js";

const numbered = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join("\n");
const table = `## Stock\n\n| Item | Count |\n|---|---|\n${numbered(300, (at) => `| item ${at} | ${at * 7} |`)}`;

it("gives a text that fits as it is", () => {
  expect(paginate("short", { maxChars: 100 })).toBe("short");
});

it("loses nothing over the pages, and keeps each within the limit", () => {
  const texts = fc.array(fc.constantFrom("word", " ", "\n", "😀", "x".repeat(150)), { maxLength: 300, size: "max" });
  const property = fc.property(texts, fc.integer({ min: 240, max: 900 }), (parts, maxChars) => {
    const text = parts.join("");
    let seen = "";
    for (let page = 1, more = true; more; page++) {
      const shown = paginate(text, { page, maxChars });
      expect(shown.length).toBeLessThanOrEqual(maxChars);
      more = shown.includes(`page=${page + 1}`);
      seen += shown.replace(/\n\n\[Page .*\]$/, "");
    }
    expect(seen.replace(/\s/g, "")).toBe(text.replace(/\s/g, ""));
  });
  fc.assert(property, { seed: 5, numRuns: 60 });
});

it("stays within any limit, whatever is searched for", () => {
  const property = fc.property(fc.string(), fc.integer({ min: 1, max: 600 }), (find, maxChars) => {
    expect(paginate(table, { find, maxChars }).length).toBeLessThanOrEqual(maxChars);
  });
  fc.assert(property, { seed: 5, numRuns: 60 });
});

it("repeats a table's head on each page, and a sheet's titles and names with it", () => {
  expect(paginate(table, { page: 3, maxChars: 600 })).toMatch(/^\| Item \| Count \|\n\|---\|---\|\n\| item \d+ /);
  const head = "| Row | A | B |\n|---|---|---|\n| 1 | Title |  |\n| 2 | Name | Age |\n";
  const sheet = head + numbered(200, (at) => `| ${at + 3} | someone | ${at} |`);
  expect(paginate(sheet, { page: 2, maxChars: 600 }).startsWith(head)).toBe(true);
});

it("says where the text ends when a later page is asked for", () => {
  expect(() => paginate("short", { page: 2, maxChars: 100 })).toThrow("the text ends at page=1");
});

it("finds a row, with its table's head and the page that holds it", () => {
  const found = paginate(table, { find: "ITEM 250", maxChars: 600 });
  expect(found).toContain('under "Stock")\n| Item | Count |\n|---|---|\n| item 250 | 1750 |');
  expect(paginate(table, { page: Number(/page=(\d+)/.exec(found)[1]), maxChars: 600 })).toContain("| item 250 |");
});

it("finds a phrase across a line break, and within one very long line", () => {
  const text = `${"a ".repeat(5000)}the red\nlantern (1+1) ${"b ".repeat(5000)}`;
  expect(paginate(text, { find: "red lantern (1+1)", maxChars: 800 })).toMatch(
    /^1 match .*a a the red\nlantern \(1\+1\) b/s,
  );
});

it("finds a phrase that runs through links, emphasis and hyphenation", () => {
  const text =
    "Founded in [Porto](https://example.org/Porto_(city)), [Portugal](https://example.org/p) by **Ana** Re-\nis.";
  expect(paginate(text, { find: "in Porto, Portugal by Ana Reis", maxChars: 800 })).toMatch(/^1 match/);
});

it("falls back to the passages with most of the words, and says when there are none", () => {
  const text = `${numbered(200, (at) => `The hall ${at} is shut.`)}\nThe bridge was opened in 1932.`;
  expect(paginate(text, { find: "when the bridge opened", maxChars: 700 })).toMatch(/^No exact match.*1932/s);
  expect(paginate(text, { find: "zebra", maxChars: 700 })).toContain('No match for "zebra"');
});

it("pages through many matches", () => {
  expect(paginate(table, { find: "item 1", maxChars: 600 })).toContain("same find and page=2");
  expect(paginate(table, { find: "item 1", page: 2, maxChars: 600 })).toContain("part 2 of");
});

const matches = (text, find) => Number(/^(\d+) match/.exec(paginate(text, { find, maxChars: 900 }))?.[1] ?? 0);

it.each([
  ["Málaga and São Brás", "malaga and sao bras"],
  ["Malaga", "Málaga"],
  ["Ma\u0301laga", "Málaga"],
  ["Łódź, Tromsø", "lodz, tromso"],
  ["Große Straße", "grosse strasse"],
  ["Ἀθῆναι", "αθηναι"],
  ["1990–1995", "1990-1995"],
])("finds %s by %s", (text, find) => expect(matches(text, find)).toBe(1));

it("searches links' addresses only for something that looks like an address", () => {
  const text = "The [heron](https://example.org/Grey_heron_(bird)/egret.pdf) nests here.";
  expect(["heron", "egret", "egret.pdf"].map((find) => matches(text, find))).toEqual([1, 0, 1]);
});

it("repeats a second head row under names that span columns, but never a row of values", () => {
  const rows = `${numbered(40, (at) => `| item ${at} | 1 | 2 |`)}\n| last | 3 | 4 |\n`;
  const head = "| Title | Peak | Peak |\n|---|---|---|\n";
  const found = (text) => paginate(text, { find: "last", maxChars: 5000 });
  expect(found(`${head}| Title | NOR | PER |\n${rows}`)).toContain(`${head}| Title | NOR | PER |\n| last |`);
  expect(found(head + rows)).toContain(`${head}| last |`);
});

it("says what a search did not cover, with or without a match", () => {
  for (const find of ["heron", "zebra"]) {
    expect(paginate("A heron.", { find, maxChars: 500, unread: "pages 3-9" })).toContain("Not searched: pages 3-9.");
  }
});

it("gives the start of a section whose heading matches", () => {
  const text = `## Returns\n\n${"Goods come back in their box. ".repeat(15)}You have 21 days.\n\n## Fees\n\nNone.\n\n${table}`;
  const found = paginate(text, { find: "returns", maxChars: 2000 });
  expect(found).toContain("You have 21 days.");
  expect(found).not.toContain("Fees");
});

it("gives a repeated passage once, with each of its places, and every equal row of a table", () => {
  const clause = `${"The tenant keeps the yard clean. ".repeat(6)}The deposit is two months' rent.`;
  const rows = `| Item | Note |\n|---|---|\n${numbered(2, () => `| deposit | ${"paid ".repeat(50)}|`)}`;
  const flat = (name) => `## ${name}\n\n${"Filler.\n".repeat(80)}${clause}\n${"Filler.\n".repeat(80)}`;
  const found = paginate(`${flat("Flat A")}\n${flat("Flat B")}\n${rows}`, { find: "deposit", maxChars: 2500 });
  expect(found).toContain('4 matches for "deposit"');
  expect(found.match(/two months' rent/g)).toHaveLength(1);
  expect(found).toMatch(/under "Flat B"\)\n\[As above: /);
  expect(found.match(/\| deposit \|/g)).toHaveLength(2);
});
