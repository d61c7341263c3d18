import { gzipSync } from "node:zlib";
import { createCanvas, loadImage } from "@napi-rs/canvas";
import { packTar } from "modern-tar";
import { describe, expect, it } from "vitest";
import { tiffPage } from "../../../src/documents/formats/tiff.js";
import { fixture, task } from "../../purple/tools/files/support.js";
import { markdownOf, zipOf } from "../parsing.js";

it.each(["odt-minutes.odt", "rtf-minutes.rtf", "doc-minutes.doc"])("reads the text of %s", async (name) => {
  expect(await markdownOf(`formats/${name}`)).toContain("Zoë moved that the café stay open");
});

describe.each(["odt", "rtf", "doc"])("a document saved as %s", (extension) => {
  const name = `report.${extension}`;

  it("keeps its lists and tables, and says what is not shown", async () => {
    const text = await markdownOf(`formats/${name}`);
    expect(text).toContain(
      "1. Wind the clock\n2. Log the ships\n\n| Keeper | Watch | Hours |\n|---|---|---|\n| Otto |  | 6 |",
    );
    expect(text).toContain(
      extension === "doc" ? "Raised text, and text deleted by a tracked change, looks plain" : "10<sup>3</sup> candela",
    );
    expect(text).toMatch(/^\[.*not shown.*Python can open the file\.\]/);
  });

  it("names its pictures by paths that can be read", async () => {
    const { text } = await task({ [name]: fixture(`formats/${name}`) }, { vision: true });
    expect(await text(/!\[.*\]\((.+)\)/.exec(await text(name))[1])).toContain("is an image of 30×10 pixels");
  });
});

it("keeps the colours, comments and header of an odt file", async () => {
  expect(await markdownOf("formats/report.odt")).toMatch(
    /^(?=.*\[red #FF0000 text: Overdue\])(?=.*\[comment by Ines: Since May\]).*Page header: Draft 7/s,
  );
});

it("numbers the slides of an odp file, with their notes and charts", async () => {
  const text = await markdownOf("formats/slides.odp");
  expect(text).toContain("# Slide 1\n\n## Plan\n\n- Mend the jetty");
  expect(text).toMatch(/> Mention the tide\.\n\n# Slide 2.*\| Rope \| 45 \|.*\| June \| 475 \|/s);
});

it("reads an epub's chapters in the order of its spine", async () => {
  const chapter = (body) =>
    `<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><body>${body}</body></html>`;
  const book = {
    mimetype: "application/epub+zip",
    "META-INF/container.xml":
      '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
    "book.opf": `<package xmlns="http://www.idpf.org/2007/opf"><manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/>
      <item id="b" href="b.xhtml" media-type="application/xhtml+xml"/></manifest><spine><itemref idref="b"/><itemref idref="a"/></spine></package>`,
    "a.xhtml": chapter("<p>Zoë rowed 10<sup>3</sup> metres.</p>"),
    "b.xhtml": chapter("<h1>Tides</h1>"),
  };
  expect(await markdownOf("a.epub", zipOf(book))).toMatch(
    /^\[.*not shown.*\]\n\n# Tides\n\nZoë rowed 10<sup>3<\/sup> metres\.$/,
  );
  const locked = { ...book, "META-INF/encryption.xml": '<CipherReference URI="a.xhtml"/>' };
  await expect(markdownOf("a.epub", zipOf(locked))).rejects.toThrow("a.epub is encrypted");
});

it("decodes an email, and gives its attachments and full headers by their paths", async () => {
  const mail = `From: =?iso-8859-1?q?Zo=EB?= <zoe@example.org>\nDate: Tue, 5 Mar 2024 09:15:00 +0100\nSubject: Berths\nX-Mailer: Gull
MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/plain; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable\n\nThe caf=E9 is open.\n--B\nContent-Type: text/csv\nContent-Transfer-Encoding: base64
Content-Disposition: attachment; filename="berths.csv"\n\n${btoa("boat,berth\nTern,4")}\n--B--\n`;
  const { text } = await task({ "a.eml": mail });
  const whole = await text("a.eml");
  expect(whole).toContain(
    "From: Zoë <zoe@example.org>\nDate: Tue, 5 Mar 2024 09:15:00 +0100\nSubject: Berths\n\nThe café is open.",
  );
  expect(whole).toMatch(/# a.eml\/berths.csv.*\| Tern \| 4 \|/s);
  expect(await text("a.eml/berths.csv")).toContain("| Tern | 4 |");
  expect(await text("a.eml/headers.txt")).toContain("X-Mailer: Gull");
  expect(await markdownOf("download", mail)).toContain("The café is open.");
});

it("lists a tar archive, packed or not, and reads each member by its path", async () => {
  expect(await markdownOf("formats/tar-gz-data.tar.gz")).toMatch(/^A tar archive of .*"tar-gz-data.tar.gz\/".*Petrel/s);
  const tar = await packTar([{ header: { name: "./paper/main.tex", size: 5 }, body: "Tides" }]);
  const { text } = await task({ "a.tar": tar, "2301.00001": gzipSync(tar) });
  for (const name of ["a.tar", "2301.00001"]) expect(await text(`${name}/paper/main.tex`)).toBe("Tides");
  await expect(markdownOf("a.tar", tar.subarray(0, 514))).rejects.toThrow(/truncated/i);
});

it("shows a Parquet table's values exactly", async () => {
  expect(await markdownOf("formats/parquet-boats.parquet")).toContain("Petrel");
  expect(await markdownOf("formats/types.parquet")).toBe(`A Parquet table of 2 rows and 7 columns.

| id | seen | day | depth | fee | crew | photo |
|---|---|---|---|---|---|---|
| 1152921504606846977 | 2024-03-01 08:05:00.123456 | 1969-12-31 | 0.1 | 12.34 | ["Ines","Olaf"] | [3 bytes] |
|  |  |  | 2.5 | 0.07 | [] | ok |`);
});

it("shows a TIFF page by page", async () => {
  const { text, read } = await task(
    { "fax.tif": fixture("formats/tiff-fax.tif"), "a.tif": fixture("formats/two-pages.tif") },
    { vision: true },
  );
  expect((await read("fax.tif")).images).toHaveLength(1);
  expect(await text("a.tif")).toMatch(/is an image of 40×20 pixels.*page 1 of 2.*page=2/s);
  expect(await text("a.tif", { page: 2 })).toMatch(/is an image of 60×20 pixels.*page 2 of 2/s);
  await expect(text("a.tif", { page: 3 })).rejects.toThrow("a.tif has 2 pages");
});

it("reads a zip file that has stray bytes after its end", async () => {
  expect(await markdownOf("a.xlsx", Buffer.concat([fixture("openpyxl.xlsx"), Buffer.from("\r\n")]))).toContain(
    "Harvest",
  );
});

it("strikes out what a tracked change deleted from an rtf file", async () => {
  expect(await markdownOf("a.rtf", "{\\rtf1\\ansi The fee is {\\deleted forty}{\\revised sixty}.}")).toContain(
    "is ~~forty~~sixty.",
  );
});

it.each([
  [1, "CMYK", [40, 20], [255, 0, 0]],
  [2, "gray JPEG", [40, 20], [128, 128, 128]],
  [3, "turned", [20, 40], [0, 0, 255]],
])("decodes page %d of a TIFF, which is %s", async (page, _, size, colour) => {
  const { source } = await tiffPage({ name: "a.tif", bytes: fixture("formats/kinds.tif") }, page);
  const image = await loadImage(source.bytes);
  const pen = createCanvas(image.width, image.height).getContext("2d");
  pen.drawImage(image, 0, 0);
  expect([image.width, image.height]).toEqual(size);
  expect([...pen.getImageData(image.width - 1, image.height - 1, 1, 1).data.slice(0, 3)]).toEqual(colour);
});

it("says that an rtf file is cut short", async () => {
  const whole = String.raw`{\rtf1 Tea \{ at {\b four}\par Supper at nine}`;
  expect(await markdownOf("a.rtf", whole)).not.toContain("cut short");
  expect(await markdownOf("a.rtf", whole.slice(0, -8))).toMatch(/cut short.*Tea/s);
});
