import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { pdfPages, pdfToMarkdown } from "../../../src/documents/pdf/pdf.js";
import { lacks, task, withPrograms } from "../../purple/tools/files/support.js";
import { pdfOf, read, readFixture, readPage, row, rule, stream, text } from "./support.js";

const sentence = text(50, 700, "Landings rose in the spring, as the harbour master had predicted.");
const pictureNote = /picture or drawing.*page=1 and look=/;

describe("what is not text", () => {
  it("says where a page with text also has a picture or a chart", async () => {
    expect(await readFixture("figure.pdf")).toMatch(pictureNote);
    expect(
      await readPage([sentence, [40, 90, 65].map((height, at) => `${50 + at * 30} 400 20 ${height} re f`)]),
    ).toMatch(pictureNote);
    expect(await readPage([sentence, "50 400 m 100 480 l 150 420 l 200 500 l S"])).toMatch(pictureNote);
  });

  const times = (count, draw) => Array.from({ length: count }, (_, at) => draw(at));
  const axes = [rule(50, 400, 300, 400), rule(50, 400, 50, 600)];
  const node = (x, y, label) => [`${x} ${y} 100 40 re S`, text(x + 10, y + 15, label)];

  it.each(
    Object.entries({
      "a scatter plot": [axes, times(20, (at) => `${60 + at * 11} ${410 + ((at * 37) % 170)} 2 2 re f`)],
      "a step chart": [axes, "50 420 m 100 420 l 100 470 l 150 470 l 150 440 l 300 440 l S"],
      "bars with labels": [
        axes,
        times(3, (at) => [`${70 + at * 50} 400 30 ${40 + at * 30} re f`, text(75 + at * 50, 410, "7")]),
      ],
      "a flow chart": [node(50, 500, "Catch"), node(200, 500, "Sell"), "150 520 m 200 520 l 194 524 l S"],
      "a family tree": [node(150, 550, "Ida"), node(150, 430, "Olaf"), rule(200, 550, 200, 470)],
      "a triangle with a label": ["50 400 m 250 400 l 150 550 l h S", text(140, 450, "area")],
      "an arc": "50 400 m 100 550 250 550 300 400 c S",
      "a board": times(13, (at) => `${50 + ((at * 2) % 5) * 20} ${400 + Math.floor((at * 2) / 5) * 20} 20 20 re f`),
      "a clipped picture": "q 200 0 0 100 50 400 cm 0 0 1 1 re W n /I Do Q",
    }),
  )("mentions %s", async (_, drawn) => {
    expect(await readPage([sentence, drawn])).toMatch(pictureNote);
  });

  it.each(
    Object.entries({
      "a page's border and background": ["0.9 g 0 0 600 800 re f 0 g 20 20 560 760 re S"],
      "a frame": ["50 400 400 150 re S", text(60, 530, "Notes")],
      "a rounded frame": [
        "60 400 m 440 400 l 445 400 450 405 450 410 c 450 550 l 50 550 l 50 410 l 50 405 55 400 60 400 c S",
        text(60, 530, "Notes"),
      ],
      "a white box": "1 g 50 400 200 100 re f 0 g",
      "a ruled table": times(3, (at) => [
        [50, 150].map((x) => `${x} ${500 - at * 18} 100 18 re S`),
        row(505 - at * 18, [55, 155], ["Petrel", `1${at}`]),
      ]),
    }),
  )("takes %s for no drawing", async (_, drawn) => {
    expect(await readPage([drawn, sentence].flat())).not.toMatch(pictureNote);
  });

  it("gives the words that a reader marked, and mentions what they drew", async () => {
    const marked = (subtype) => {
      const places = "/Rect[48 697 115 710]/QuadPoints[48 710 115 710 48 697 115 697]/InkList[[50 700 90 705]]";
      return readPage(sentence, { page: `/Annots[<</Subtype/${subtype}${places}>>]` });
    };
    expect(await marked("Highlight")).toMatch(/\nHighlighted: "Landings rose"$/);
    expect(await marked("StrikeOut")).toMatch(/\nStruck out: "Landings rose"$/);
    expect(await marked("Ink")).toMatch(pictureNote);
  });

  it("marks a glyph that the font does not name, such as a browser's ligature", async () => {
    const names = stream("1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <58> <0000> endbfchar");
    const font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 4 0 R>>>>>>";
    expect(await readPage(text(50, 700, "New soXware"), { page: font, objects: [names] })).toMatch(
      /^New so\ufffdware\n\n\[\ufffd stands for .*page=1 and look/,
    );
  });

  it("says once that the look of the text is left out", async () => {
    expect((await read(pdfOf([sentence, sentence]))).match(/colours.* not shown; look/g)).toHaveLength(1);
  });

  it("takes no icon, rule or shading for a picture", async () => {
    const drawn = ["45 695 400 16 re f", sentence, rule(50, 690, 400, 690), "q 9 0 0 9 30 700 cm /I Do Q"];
    expect(await readPage(drawn)).not.toContain("picture");
  });

  it("gives each link's address, unless the page shows it", async () => {
    const link = (rect, url) => `<</Subtype/Link/Rect[${rect}]/A<</S/URI/URI(${url})>>>>`;
    const page = `/Annots[${link("50 697 115 710", "https://example.org/r?a=1")}${link("50 677 110 690", "https://example.com/")}]`;
    const markdown = await readPage([sentence, text(50, 680, "example.com")], { page });
    expect(markdown.match(/^Link.*/gm)).toEqual(["Link: [Landings rose](https://example.org/r?a=1)"]);
  });

  it("names attached files, and says how to get them", async () => {
    const catalog = "/Names<</EmbeddedFiles<</Names[(a)<</F(tides.csv)/EF<</F 4 0 R>>>>]>>>>";
    expect(await read(pdfOf([sentence], { catalog, objects: [stream("1,2")] }))).toMatch(
      /not shown: tides\.csv\. Python/,
    );
  });
});

it("returns after one page when there is no time for more", async () => {
  const source = { name: "a.pdf", bytes: pdfOf([sentence, sentence, sentence]) };
  expect(await pdfPages(source, [2, 3], Infinity, 0)).toMatchObject([{ number: 2 }]);
});

it("says which scanned pages a search could not reach", async () => {
  const scans = ["q 600 0 0 800 0 0 cm /I Do Q", "600 0 0 800 0 0 cm q /I Do Q"];
  const { text: textOf } = await task({ "a.pdf": pdfOf([sentence, ...scans]) });
  expect(await textOf("a.pdf", { find: "herring" })).toMatch(/Not searched: the scanned PDF pages 2-3 .*look/);
});

it.skipIf(lacks("tesseract"))("reads a picture beside text by OCR, for a model without vision", async () => {
  const figure = readFileSync(new URL("../../fixtures/pdf/figure.pdf", import.meta.url));
  const { text: textOf } = await task({ "a.pdf": figure }, { env: withPrograms });
  expect(await textOf("a.pdf", { look: "How many?" })).toMatch(/Peak: 4,?310/);
});

it("reads the pages around a damaged one", async () => {
  const bytes = Buffer.from(
    pdfOf([sentence, sentence, sentence])
      .toString("latin1")
      .replace("6 0 R 8 0 R]", "6 0 R 3 0 R]")
      .replace("/Subtype/Image", "/Type/Pages/Kids 1/Subtype/Image"),
    "latin1",
  );
  const parsed = await pdfToMarkdown({ name: "a.pdf", bytes }, Infinity);
  expect(parsed.markdown).toMatch(/page 2 of 3\n\nLandings.*page 3 of 3\n\n\[This page is damaged/s);
  expect(parsed.unread).toBe("the damaged PDF page 3");
});
