import { gzipSync } from "node:zlib";
import { strToU8, unzipSync, zipSync } from "fflate";
import iconv from "iconv-lite";
import { describe, expect, it } from "vitest";
import { numberFormat } from "../../../../src/documents/formatting/cell-format.js";
import { fixture, task, textOf } from "./support.js";

describe.each(["openpyxl.xlsx", "libreoffice.xlsx", "libreoffice.xls", "libreoffice.ods"])("%s", (name) => {
  it("keeps every sheet, with addresses, merges, comments and values as shown", async () => {
    const text = await textOf(name);
    expect(text).toContain("3 sheets: Harvest, Plots, Old\n\n## Sheet: Harvest (5 rows)\nMerged: A1:E1");
    expect(text).toContain("| 3 | Pears & quinces [yellow #FFFF00] | 2024-09-03 | 1,200 | $2.50 | 25% |");
    expect(text).toContain(
      "| 4 | Äpfel<br>second line \\| bar | 12/10/24 [=2024-10-12] | 34.6 [=34.567] | 1.75 | 12.5% |",
    );
    const total = name === "openpyxl.xlsx" ? "=SUM(C3:C4) [formula, never calculated]" : "1234.567";
    expect(text).toContain(`| 5 | Total [comment: Checked twice] |  | ${total} | TRUE |  |`);
    expect(text).toContain("## Sheet: Old (hidden, 1 row)");
  });

  it("keeps the fills of empty cells, whether given by value, by index or by theme", async () => {
    expect(await textOf(name)).toContain(
      "| Row | B | C | D |\n|---|---|---|---|\n| 2 | [green #00FF00] |  | [red #FF0000] |\n| 3 |  | [light blue #B9CDE5] |  |",
    );
  });
});

it("lists the fills of a slide's table below it", async () => {
  expect(await textOf("libreoffice.pptx")).toContain(
    "| Rope | 45 |\n\nFilled blue #4F81BD: row 1\nFilled light blue #D0D8E7: row 2",
  );
});

it("reads a sheet with prefixed tags, inline strings and no addresses", async () => {
  const parts = unzipSync(fixture("openpyxl.xlsx"));
  parts["xl/worksheets/sheet3.xml"] = strToU8(`<x:worksheet xmlns:x="x"><x:sheetData><x:row hidden="1"><x:c/>
    <x:c t="inlineStr"><x:is><x:r><x:t>a &lt; </x:t></x:r><x:r><x:t>b_x0021_</x:t></x:r></x:is></x:c>
    <x:c><x:v>0.30000000000000004</x:v></x:c><x:c t="e"><x:v>#N/A</x:v></x:c></x:row></x:sheetData></x:worksheet>`);
  expect(await textOf("a.xlsx", zipSync(parts))).toContain(
    "Hidden rows: 1\n\n| Row | B | C | D |\n|---|---|---|---|\n| 1 | a < b! | 0.3 | #N/A |",
  );
});

it.each([
  ["d mmmm yyyy", 45_000, false, "15 March 2023"],
  ["yyyy-mm-dd", 45_000, true, "2027-03-16"],
  ["h:mm", 0.5, false, "12:00"],
  ["#,##0;(#,##0)", -1500, false, "(1,500)"],
  ["00000", 501, false, "00501"],
  [";;;", 7, false, "[=7]"],
])("shows the format %s as the sheet does", (code, value, date1904, shown) => {
  expect(numberFormat(code, date1904)(value)).toBe(shown);
});

it.each(["python-docx.docx", "libreoffice.docx"])(
  "keeps the headings, lists, tables and header of %s",
  async (name) => {
    const text = await textOf(name);
    expect(text).toContain("# Lighthouse report\n\nThe lamp room is 12 m<sup>2</sup>");
    expect(text).toContain("## Duties\n\n- Trim the wick\n\n1. Wind the clock\n2. Log the ships");
    expect(text).toContain("| Ines | Night | 8 |\n| Otto | | 6 |");
    expect(text).toContain("Page header: Draft 7");
  },
);

it("keeps a document's equations, and names its pictures by paths that can be read", async () => {
  const { text, read } = await task(["python-docx.docx"], { vision: true });
  const markdown = await text("python-docx.docx");
  expect(markdown).toContain("Range: (a)/(7)");
  expect((await read(/!\[\]\((.+)\)/.exec(markdown)[1])).images).toHaveLength(1);
});

it.each(["python-pptx.pptx", "libreoffice.pptx"])(
  "gives the slides of %s in shown order, with notes and charts",
  async (name) => {
    const text = await textOf(name);
    expect(text).toContain(
      "## Slide 1: Plan\n\n- Mend the jetty\n  - Before the frost\n\nIn a group\n\nNotes: Mention the tide.\n\n## Slide 2: Costs",
    );
    expect(text).toContain("| Rope | 45 |");
    expect(text).toContain("| Visitors | May | 310 |\n| Visitors | June | 475 |");
  },
);

it("reads a PDF's columns in order, whatever order they were drawn in", async () => {
  const text = await textOf("columns.pdf");
  expect(text).toMatch(/^## PDF page 1 of 3\n\nA title .*\n\n(.*left\n){5}\n(.*right\n){5}/m);
  expect(text).toContain("## PDF page 2 of 3\n\nSideways text");
  expect(text).toContain("Form field boat: Marigold");
});

it("keeps a PDF's table rows, with empty and wrapped cells in place", async () => {
  expect(await textOf("table.pdf")).toContain(
    "| Maritime | Closed on Mondays and on all public holidays | 12 |\n| Clocks |  | 7 |",
  );
  expect(await textOf("libreoffice.pdf")).toContain(
    "| Keeper | Watch | Hours |\n|---|---|---|\n| Ines | Night | 8 |\n| Otto |  | 6 |",
  );
});

it("gives a long PDF's first page early, and the same page once it is all parsed", async () => {
  const { text } = await task(["columns.pdf"], { maxChars: 240 });
  const early = await text("columns.pdf");
  expect(early).toContain("[Page 1. For more");
  expect(await text("columns.pdf", { find: "Marigold" })).toContain('under "PDF page 3 of 3"');
  expect((await text("columns.pdf")).replace(/Page 1 of \d+/, "Page 1")).toBe(early);
});

it.each([
  ["commas", 'Name,Fee\r\n"Zoë, M.","1,5"\r\n', "utf8"],
  ["semicolons", "Name;Fee\nZoë, M.;1,5\n\n", "windows-1252"],
  ["semicolons", "sep=;\nName;Fee\rZoë, M.;1,5", "utf8"],
  ["tabs", "\ufeffName\tFee\r\nZoë, M.\t1,5", "utf-16le"],
  ["commas", 'Name, Fee\n"Zoë, M.", "1,5"', "utf8"],
  ["bars", "Name | Fee\nZoë, M. | 1,5", "utf8"],
])("reads a table separated by %s", async (separator, content, encoding) => {
  const guessed = { "windows-1252": "windows-1252" }[encoding];
  const note = guessed
    ? `[The encoding was guessed: ${guessed}. If letters look wrong, give read_file another encoding.]\n\n`
    : "";
  expect(await textOf("T.CSV", iconv.encode(content, encoding))).toBe(
    `${note}1 row below the first, separated by ${separator}.\n\n| Name | Fee |\n|---|---|\n| Zoë, M. | 1,5 |`,
  );
});

it("keeps a title above a table, and shows a table with an open quote as text", async () => {
  expect(await textOf("a.csv", "Fees,\n\nName,Fee\nAl,2")).toMatch(/^Fees\n\n1 row .*\n\n\| Name \| Fee \|/);
  expect(await textOf("a.csv", 'a,b\n1,"x\n2,y')).toMatch(/a quote on line 2 is not closed.*\n2,y$/s);
});

it.each(["a.py", "a.json", "a.jsonld", "a.xml", "a.pdb", "README"])("gives %s as it is written", async (name) => {
  const content = '{"id": 12345678901234567890}\n\tATOM      1  N   <b>é</b>\n';
  expect(await textOf(name, content)).toBe(content);
});

it("follows the encoding that XML declares, unless the bytes are plainly UTF-8", async () => {
  const xml = '<?xml version="1.0" encoding="ISO-8859-7"?><a>πλοίο</a>';
  expect(await textOf("a.xml", iconv.encode(xml, "iso-8859-7"))).toBe(xml);
  expect(await textOf("a.xml", xml)).toBe(xml);
});

it("goes by the content when the name is wrong or missing", async () => {
  expect(await textOf("download", fixture("libreoffice.xlsx"))).toContain("## Sheet: Harvest");
  expect(await textOf("A.TXT", fixture("table.pdf"))).toContain("## PDF page 1");
  expect(await textOf("a.xls", "<table><tr><td>a<td>b</table>")).toBe("| a | b |\n|---|---|");
  expect(await textOf("a.pdf", "Not found")).toBe(
    "[a.pdf is not a valid pdf file. It holds only this text.]\n\nNot found",
  );
  expect(await textOf("a.csv.gz", gzipSync("a,b\n1,2"))).toContain("| 1 | 2 |");
});

it("lists an archive with the text of its members, and reads each by its path", async () => {
  const { text, read } = await task(
    { "outer.zip": zipSync({ "bundle.zip": fixture("bundle.zip") }), "bundle.zip": fixture("bundle.zip") },
    { vision: true },
  );
  expect(await text("bundle.zip")).toMatch(
    /- notes\/café.txt \(26 bytes\).*sign.png \(\d+ bytes; not shown below\).*under the mat.*Harvest/s,
  );
  expect(await text("outer.zip/bundle.zip/notes/café.txt")).toBe("The key is under the mat.\n");
  expect((await read("bundle.zip/SIGN.png")).images).toHaveLength(1);
  await expect(text("bundle.zip/none.txt")).rejects.toThrow(/has no member "none.txt". Its members: .*openpyxl.xlsx/);
});

it("converts a download by its declared type and charset", async () => {
  const { reader, context } = await task({});
  const bytes = iconv.encode('<p>Привет <a href="b">x</a>', "koi8-r");
  const source = { bytes, name: "a", mediaType: "text/html", charset: "koi8-r", url: "https://example.org/a" };
  expect((await reader.convert(source, context)).markdown).toBe("Привет [x](https://example.org/b)");
});
