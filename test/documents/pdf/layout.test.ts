import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readFixture, readPage, row, rule, text } from "./support.js";

const places = [50, 200, 300];
const paragraph = [
  "The harbour board met on a wet morning to",
  "decide whether the old swing bridge should",
  "be repaired or replaced before the herring",
  "season began in earnest, and after much talk",
  "the members agreed to ask two local firms",
  "for their prices and to meet again in the",
  "second week of June, when the tides would",
  "let a diver look at the piers.",
];

/** Five pages that Chromium printed: Hebrew, Arabic, vertical Chinese, four columns, and a table of paragraphs. */
const printed = readFixture("chromium.pdf").then((markdown) => markdown.split(/^## .*\n\n/m).slice(1));

describe("tables", () => {
  it("keeps numbers that nearly fill their columns apart", async () => {
    expect(await readFixture("tight-numbers.pdf")).toContain("| Brisco | 2,218,406 | 1,180,160 | 1,364,492 |");
  });

  it("keeps every number in its column, however tight the columns and whichever cells are empty", async () => {
    const cell = fc.option(fc.integer({ min: 0, max: 9_999_999 }), { freq: 6 });
    const rows = fc.array(fc.tuple(cell, cell, cell), { minLength: 2, maxLength: 5 });
    const property = fc.asyncProperty(rows, fc.integer({ min: 57, max: 90 }), async (values, width) => {
      const table = [[1111111, 2222222, 3333333], ...values].map((cells, at) => [
        `Port${at}`,
        ...cells.map((value) => value?.toLocaleString("en") ?? ""),
      ]);
      const drawn = table.map((cells, at) => {
        const starts = cells.map((value, column) => (column ? 120 + column * width - value.length * 6 : 50));
        return row(700 - at * 14, starts, cells, "/M 10");
      });
      const markdown = await readPage(drawn);
      for (const cells of table.filter((all) => all.slice(1).some(Boolean))) {
        expect(markdown).toContain(`| ${cells.join(" | ")} |`);
      }
    });
    await fc.assert(property, { seed: 17, numRuns: 25 });
  });

  it("keeps thousands set apart by spaces, and a currency sign, with their number", async () => {
    const drawn = [
      row(700, [50, 200, 300, 330], ["Arden", "1 218 406", "$", "12"]),
      row(686, [50, 200, 300, 330], ["Brisco", "2 180 160", "$", "14"]),
    ];
    expect(await readPage(drawn)).toContain("| Brisco | 2 180 160 | $ 14 |");
  });

  it("drops the dots that lead to a value", async () => {
    const drawn = [
      text(50, 700, `Arden${".".repeat(20)}12`, "/M 10"),
      text(50, 686, `Brisco${".".repeat(19)}14`, "/M 10"),
    ];
    expect(await readPage(drawn)).toBe("| Arden | 12 |\n|---|---|\n| Brisco | 14 |");
  });

  it("gives a heading among the rows a row of its own, and joins a wrapped label", async () => {
    const drawn = [
      row(700, places, ["Port", "Cod", "Hake"]),
      row(686, places, ["Arden", "12", "14"]),
      text(50, 675, "Southern ports"),
      row(664, places, ["Brisco", "3", "9"]),
      text(50, 650, "Calder and the outer"),
      row(639, places, ["islands", "5", "6"]),
    ];
    expect(await readPage(drawn)).toContain(
      "| Arden | 12 | 14 |\n| Southern ports |  |  |\n| Brisco | 3 | 9 |\n| Calder and the outer islands | 5 | 6 |",
    );
  });

  it("leaves a heading between two tables out of both", async () => {
    expect((await printed)[3]).toContain(
      "| North |  |  |\n| Arden | 12 | 14 |\n| Brisco |  | 9 |\n\nPrices\n\n| Port | Cod | Hake |\n|---|---|---|\n| Arden | $ 1.2 | $ 1.4 |",
    );
  });

  it("makes no table of numbered headings", async () => {
    const drawn = [
      row(700, [50, 85], ["2", "Landings"], "/B 12"),
      row(680, [50, 85], ["2.1", "Northern ports"], "/B 12"),
    ];
    expect(await readPage(drawn)).toBe("2 Landings\n2.1 Northern ports");
  });

  it("keeps close rows apart when they were drawn one after another", async () => {
    const drawn = [
      row(700, places, ["Name", "Year", "Late"]),
      row(680, places, ["Email", "Code", "X1"]),
      row(668, places, ["", "Colour", "White"]),
    ];
    expect(await readPage(drawn)).toContain("| Email | Code | X1 |\n|  | Colour | White |");
  });

  it("follows the rules of a ruled table", async () => {
    const rules = [
      [712, 696, 668, 652].map((y) => rule(48, y, 200, y)),
      [48, 99, 200].map((x) => rule(x, 712, x, 652)),
    ];
    const cells = [
      row(700, [50, 100], ["Name", "Home"]),
      text(50, 684, "Marguerite"),
      text(100, 684, "Upper Calder"),
      text(100, 672, "Harbour"),
      row(656, [50, 100], ["Otto", "Arden"]),
    ];
    expect(await readPage([rules, cells])).toContain("| Marguerite | Upper Calder Harbour |\n| Otto | Arden |");
  });

  it("keeps a table that is drawn column by column, or holds paragraphs, in rows", async () => {
    const labels = ["Landings at the northern quay", "Landings at the southern quay", "Landings at the outer islands"];
    const drawn = [
      labels.map((label, at) => text(50, 700 - at * 14, label)),
      [12, 14, 16].map((value, at) => text(300, 700 - at * 14, value)),
    ];
    expect(await readPage(drawn)).toContain("| Landings at the southern quay | 14 |");
    expect((await printed)[4]).toMatch(/^\| The harbour board 2 .* decide \| The keeper 2 .* twice \|$/m);
  });
});

describe("prose", () => {
  it("reads columns in turn though a quotation mark hangs into the gutter", async () => {
    expect(await readFixture("columns-hanging-quote.pdf")).toMatch(/their\nprices\.\n\nMeanwhile.*three\n“letters/s);
  });

  it("makes no table of justified text", async () => {
    expect(await readFixture("justified-prose.pdf")).toContain(
      "swing\nbridge. Two firms had sent in their prices for re-\npairing it",
    );
  });

  it("reads four justified columns before what stands under the first", async () => {
    expect(
      (await printed)[3]
        .match(/Number\s\d|Landings/g)
        .join()
        .replace(/\s/g, ""),
    ).toBe("Number1,Number2,Number3,Number4,Number5,Landings");
  });

  it.each([
    ["alone", []],
    ["between the rules of a page's columns", [45, 151, 300].map((x) => rule(x, 600, x, 720))],
  ])("keeps a narrow justified column as prose, %s", async (_, rules) => {
    const lines = ["we met at a pier", "harbour board", "members agreed", "neither of them", "was to go on sea"];
    // Courier is 6 points wide, and each line is stretched to 96.
    const stretched = (line, at) =>
      `${((16 - line.length) * 6) / (line.split(" ").length - 1)} Tw ${text(50, 700 - at * 12, line, "/M 10")}`;
    const markdown = await readPage([lines.map(stretched), rules]);
    expect(markdown.replace(/ +/g, " ").split("\n").slice(0, 5)).toEqual(lines);
  });

  it("reads prose beside a table whole, and leaves the page's footer to the end", async () => {
    const table = [0, 1, 2].map((at) => row(700 - at * 19, [350, 450], [`Port${at}`, `1${at}`]));
    const markdown = await readPage([
      text(50, 60, "Page 7"),
      paragraph.map((line, at) => text(50, 700 - at * 12, line)),
      table,
    ]);
    expect(markdown).toBe(
      `${paragraph.join("\n")}\n\n| Port0 | 10 |\n|---|---|\n| Port1 | 11 |\n| Port2 | 12 |\n\nPage 7`,
    );
  });

  it("reads two columns in turn between a header and a footer that each have two parts", async () => {
    const column = (x) => paragraph.map((line, at) => text(x, 700 - at * 12, line));
    const drawn = [
      row(760, [50, 350], ["Minutes", "June"]),
      column(50),
      column(350),
      row(60, [50, 350], ["Page 7", "Draft"]),
    ];
    expect(await readPage(drawn)).toBe(
      ["Minutes   June", paragraph.join("\n"), paragraph.join("\n"), "Page 7   Draft"].join("\n\n"),
    );
  });

  it("reads Chinese in columns, and downward from the right", async () => {
    expect(await readFixture("columns-chinese.pdf")).toContain("旧桥是否\n应该在捕");
    expect((await printed)[2]).toContain("早晨开会，讨论\n旧桥是否应该");
  });

  it("reads right-to-left lines, columns and tables from the right, with numbers and Latin words as they are", async () => {
    expect(await readFixture("right-to-left.pdf")).toContain("המעבורת Kittiwake יצאה מהנמל בבוקר");
    const [hebrew, arabic] = await printed;
    expect(hebrew).toContain("אם לתקן את הגשר Old Bridge במחיר 1,250.50\n");
    expect(hebrew.match(/(?<=\(מספר )\d(?=\))/g).join("")).toBe("12345");
    expect(hebrew).toContain("| נמל | דגים | שנה |\n|---|---|---|\n| חיפה | 1,200 | 1999 |");
    expect(arabic).toContain("ليقرر إصلاح\nالجسر");
    expect(arabic.match(/\d/g).join("")).toBe("12345");
  });

  it("reads once what is drawn twice, and puts spread letters and separate accents back into words", async () => {
    expect(await readPage([text(50, 700, "Bold 100"), text(50.3, 700, "Bold 100"), text(50, 700, "Bold")])).toBe(
      "Bold 100",
    );
    expect(await readPage(`2 Tc ${text(50, 700, "HARBOUR BOARD")}`)).toBe("HARBOUR BOARD");
    expect(await readPage("BT /F 10 Tf 50 700 Td [(caf\\264) 400 (e)] TJ ET")).toBe("café");
  });
});
