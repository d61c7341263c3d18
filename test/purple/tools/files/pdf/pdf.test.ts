import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { pdfToMarkdown } from "../../../../../src/purple/tools/files/pdf/pdf.js";
import { lacks, task, withPrograms } from "../support.js";
import { pdfOf, read, readFixture, readPage, rule, stream, text } from "./support.js";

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

it("returns the pages that there was time for, and says which are missing", async () => {
  const parsed = await pdfToMarkdown({ name: "a.pdf", bytes: pdfOf([sentence, sentence, sentence]) }, Infinity, 0);
  expect(parsed.markdown).toMatch(/Landings rose.*PDF pages 2 to 3 were not read.*GAIA_PARSE_TIMEOUT.*pypdf/s);
  expect(parsed).toMatchObject({ partial: false, unread: expect.stringContaining("PDF pages 2 to 3") });
});

it("says which scanned pages a search could not reach", async () => {
  const scans = ["q 600 0 0 800 0 0 cm /I Do Q", "600 0 0 800 0 0 cm q /I Do Q"];
  const { text: textOf } = await task({ "a.pdf": pdfOf([sentence, ...scans]) });
  expect(await textOf("a.pdf", { find: "herring" })).toMatch(/Not searched: the scanned PDF pages 2 to 3 .*look/);
});

it.skipIf(lacks("tesseract"))("reads a picture beside text by OCR, for a model without vision", async () => {
  const figure = readFileSync(new URL("../../../../fixtures/pdf/figure.pdf", import.meta.url));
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
