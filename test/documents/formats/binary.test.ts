import fc from "fast-check";
import iconv from "iconv-lite";
import { expect, it } from "vitest";
import { detect } from "../../../src/documents/detect.js";
import { fixture, task } from "../../purple/tools/files/support.js";
import { markdownOf } from "../parsing.js";

const latin1 = (text) => Buffer.from(text, "latin1");
const noise = (length) => Buffer.from(Array.from({ length }, (_, at) => (at * at * 31 + at * 7) % 251));

it.each([
  ["a.db", `SQLite format 3\0${"\0".repeat(90)}`, "sqlite"],
  ["a.7z", "7z\xbc\xaf\x27\x1c\0\x04\0\0\0\0", "7z"],
  ["a.npy", "\x93NUMPY\x01\0v\0{'descr': '<f8'}      \n", "a NumPy array"],
  ["a.txt", `SIMPLE  =                    T${" ".repeat(6000)}`, "a FITS file"],
  ["a.pgm", `P5\n40 40\n255\n${"\xff".repeat(1600)}`, "a Netpbm image"],
  ["a.sav", "\x01\x02\0\0\x03\x04", "named as a .sav file"],
])("names the format of %s, and says that Python can open it", async (name, content, format) => {
  await expect(markdownOf(name, latin1(content))).rejects.toThrow(new RegExp(`${format}.*Python can open it`));
});

it.each([
  ["after a long header of text", Buffer.concat([latin1("name = value\n".repeat(900)), noise(5000)])],
  ["that begin like a byte order mark", Buffer.concat([latin1("\xff\xfe"), noise(3000)])],
  ["that are small 16-bit numbers", Buffer.from(Int16Array.from({ length: 900 }, (_, at) => (at % 40) + 1).buffer)],
])("bytes %s do not pass for text", async (_, bytes) => {
  expect((await detect({ name: "a.txt", bytes })).format).not.toBe("text");
});

it("random bytes never pass for text", async () => {
  const property = fc.asyncProperty(
    fc.uint8Array({ minLength: 200, maxLength: 400 }),
    async (bytes) => (await detect({ name: "a.txt", bytes })).format !== "text",
  );
  await fc.assert(property, { seed: 17, numRuns: 100 });
});

it.each([
  ["a coloured log that ends in zeros", `\x1b[31mfailed\x1b[0m\n${"\0".repeat(300)}`],
  ["words that begin like a program", "MZ motorcycles were built in Zschopau."],
])("%s is text", async (_, content) => {
  expect((await detect({ name: "a.txt", bytes: Buffer.from(content) })).format).toBe("text");
});

it("names a guessed encoding, and takes another", async () => {
  const { text } = await task({
    "a.csv": fixture("formats/csv-polish-1250.csv"),
    "b.txt": iconv.encode("Größe: 5 m²", "cp850"),
  });
  expect(await text("a.csv")).toMatch(/^\[The encoding was guessed: windows-1250\..*dolnośląskie \| Głogów/s);
  expect(await text("b.txt")).toContain("give read_file another encoding");
  expect(await text("b.txt", { encoding: "cp850" })).toBe("Größe: 5 m²");
  expect(await text("b.txt", { encoding: "utf-8" })).toContain("Some bytes are not valid utf-8");
  await expect(text("b.txt", { encoding: "runic" })).rejects.toThrow('"runic" is not a known encoding');
});

it("keeps a page in UTF-8 that declares so and has one stray byte", async () => {
  const page = Buffer.concat([Buffer.from('<meta charset="utf-8"><p>Málaga '), latin1("\x92</p>")]);
  expect(await markdownOf("a.html", page)).toContain("Málaga");
});

it("asks for the encoding of UTF-16 without a byte order mark", async () => {
  const { text } = await task({ "a.txt": iconv.encode("Zoë, Москва", "utf-16be") });
  await expect(text("a.txt")).rejects.toThrow("If it is UTF-16 text, give encoding");
  expect(await text("a.txt", { encoding: "utf-16be" })).toBe("Zoë, Москва");
});

it("knows a TIFF whose directory is at its end", async () => {
  const bytes = Buffer.alloc(20_006);
  bytes.write("II*\0", "latin1");
  bytes.writeUInt32LE(20_000, 4);
  expect(await detect({ name: "scan", bytes })).toMatchObject({ format: "image", extension: "tif" });
});
