import { describe, expect, it } from "vitest";
import { numberFormat } from "../../../src/documents/formatting/cell-format.js";
import { edited, markdownOf, officeFile } from "../parsing.js";

describe.each(["xlsx", "xls", "ods"])("a workbook saved as %s", (extension) => {
  const read = () => markdownOf(`office/looks.${extension}`);

  it("keeps font colours and strike-through beside the values", async () => {
    expect(await read()).toMatch(/\| 2 \| Ines \[red #FF0000 text\] \|.*\n\| 3 \| ~~Olaf~~ \|/);
  });

  it("lists borders and bold text by range", async () => {
    expect(await read()).toContain(
      "Bold: A1\nBorder bottom: F2\nBorder left (thick): F1:F2\nBorder on all sides: C1:D3",
    );
  });

  it("gives the exact time that a format hides", async () => {
    expect(await read()).toMatch(/2024-10-12 \[=2024-10-12 14:30:15\].*08:05 \[=08:05:42\]/s);
  });
});

it("shows red and struck-out text, and a maze of borders", async () => {
  expect(await markdownOf("office/xlsx-fonts.xlsx")).toMatch(/^(?=.*\[red #FF0000 text\])(?=.*~~Olaf~~)/s);
  expect(await markdownOf("office/xlsx-borders.xlsx")).toMatch(/^Border \w+.*: [A-Z]\d/m);
});

it("gives the path of a picture that is placed in a cell", async () => {
  expect(await markdownOf("office/xlsx-picture-in-cell.xlsx")).toContain(
    "| [picture: xlsx-picture-in-cell.xlsx/xl/media/image1.png] |",
  );
});

const workbook = (cells, { calculation = "", ...parts } = {}) =>
  markdownOf(
    "a.xlsx",
    officeFile(`<workbook><sheets><sheet name="S" r:id="worksheet"/></sheets>${calculation}</workbook>`, {
      worksheet: `<worksheet><sheetData><row>${cells}</row></sheetData></worksheet>`,
      ...parts,
    }),
  );

it("reads a workbook whose parts are not under xl/, or are named in another letter case", async () => {
  expect(await workbook("<c><v>7</v></c>")).toContain("| 1 | 7 |");
  const shouted = edited("office/looks.xlsx", {
    "xl/_rels/workbook.xml.rels": (xml) => xml.replace("sheet1.xml", "Sheet1.XML"),
  });
  expect(await markdownOf("a.xlsx", shouted)).toContain("Ines");
});

it("marks a part of a cell that is struck out, coloured or raised", async () => {
  const runs =
    '<r><rPr><strike/></rPr><t>40</t></r><r><t> 10</t></r><r><rPr><vertAlign val="superscript"/><color rgb="FF00B050"/></rPr><t>3</t></r>';
  expect(await workbook('<c t="s"><v>0</v></c>', { sharedStrings: `<sst><si>${runs}</si></sst>` })).toContain(
    "| ~~40~~ 10[green #00B050 text: <sup>3</sup>] |",
  );
});

describe("a formula whose stored value is 0", () => {
  const zero = "<c><f>B1-B1</f><v>0</v></c>";

  it("is shown as the formula when no program has calculated the workbook", async () => {
    expect(await markdownOf("office/xlsx-placeholder-zero.xlsx")).toContain(
      "| =SUM(A1:A2) [formula; its stored value 0 may be only a placeholder] |",
    );
    expect(await workbook(zero)).toContain("=B1-B1 [formula;");
  });

  it("is 0 when one has, and the result says that formulas are left out", async () => {
    expect(await workbook(zero, { calcChain: "<calcChain/>" })).toContain(
      "| 1 | 0 |\n\n[Not shown: the formulas behind values. Python can read them.]",
    );
    expect(await workbook(`${zero}<c><f>1+1</f><v>2</v></c>`)).toContain("| 1 | 0 | 2 |");
  });
});

it("says where a filled formula without a value came from", async () => {
  const cells = '<c><f t="shared" si="0">C1*2</f></c><c><f t="shared" si="0"/></c>';
  expect(await workbook(cells)).toContain("| =C1*2 as filled from A1 [formula, never calculated] |");
});

const seconds = (count) => count / 86_400;
it.each([
  ["yyyy-mm-dd hh:mm", 45_000.5, "2023-03-15 12:00"],
  ["yyyy-mm-dd hh:mm", 45_000.5 + seconds(9), "2023-03-15 12:00 [=2023-03-15 12:00:09]"],
  ["m/d/yy h:mm AM/PM", 45_000.75, "3/15/23 6:00 PM [=2023-03-15 18:00:00]"],
  ["yyyy-mm-dd hh:mm:ss", 45_000.999_999_999, "2023-03-16 00:00:00"],
  ["mmmm yyyy", 45_000, "March 2023 [=2023-03-15]"],
  ["h:mm", 45_000.5, "12:00 [=2023-03-15 12:00:00]"],
  ["h:mm", 1.25, "6:00 [=30:00:00]"],
  ["[h]:mm", 1.25, "30:00"],
  ["h:mm:ss", seconds(61.25), "0:01:01 [=00:01:01.250]"],
  ["mm:ss.00", seconds(61.25), "01:01.25"],
  ["mm:ss", seconds(3661), "01:01 [=01:01:01]"],
])("the format %s shows %d as %s", (code, value, shown) => {
  expect(numberFormat(code, false)(value)).toBe(shown);
});

it("says above a long sheet what is left out", async () => {
  const text = await workbook("<c><f>1+1</f><v>2</v></c></row><row>".repeat(60));
  expect(text).toMatch(/^## Sheet: S \(60 rows\)\n\[Not shown: the formulas/);
});
