import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CFB } from "@e965/xlsx";
import { zipSync } from "fflate";
import { expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { checkDocuments } from "../../../../src/purple/tools/files/check.js";
import { readFile } from "../../../../src/purple/tools/files/tool.js";
import { importableUrl } from "../../../support/bundle.js";
import { until } from "../../../support/cli.js";
import { tempFolder } from "../../../support/files.js";
import { purpleOf } from "../../../support/settings.js";
import { modelInfo } from "../../../support/tools.js";
import { fixture, lacks, task, textOf } from "./support.js";

const notLinux = process.platform !== "linux";

/** The parsing processes of a parent that are still running. */
function parsers(parent = process.pid) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(`worker.js\0${parent}\0`);
    } catch {
      return false;
    }
  });
}

/** A zip of one member, whose central directory states another size. */
function declaring(size, content) {
  const zip = Buffer.from(zipSync({ "a.txt": content }));
  zip.writeUInt32LE(size, zip.lastIndexOf("PK\x01\x02") + 24);
  return zip;
}

it("offers read_file with a small schema and an example that is true", async () => {
  const { tool } = await readFile({ settings: purpleOf({}), model: modelInfo });
  const { context } = await task({ "notes.txt": tool.example[0].result });
  const input = tool.input.parse({ ...tool.example[0].input, page: "1", look: "What is it?" });
  expect(await tool.run(input, context)).toEqual({ text: tool.example[0].result });
  const sizeOf = (form) => JSON.stringify([form.description, z.toJSONSchema(form.input).properties]).length;
  expect(sizeOf(tool.short)).toBeLessThan(400);
  expect(sizeOf(tool)).toBeLessThan(1000);
});

it("lists the files when the path is wrong, and forgives a near miss", async () => {
  const { text, context } = await task({ "Notes.txt": "hello", "b.csv": "" });
  await expect(text("memo.txt")).rejects.toThrow(
    /"memo.txt" is not a file in the task's folder. Its files: .*Notes.txt/,
  );
  await expect(text(".")).rejects.toThrow("Its files:");
  for (const path of ["notes.TXT", "./Notes.txt", "/mnt/data/Notes.txt", join(context.workspace.folder, "Notes.txt")]) {
    expect(await text(path)).toBe("hello");
  }
  expect(await text("b.csv")).toBe("[b.csv holds no text.]");
});

it("reads nothing outside the task's folder, through a path or a link", async () => {
  const outside = tempFolder();
  writeFileSync(join(outside, "private.txt"), "dummy secret");
  const { text, context } = await task({ "a.txt": "mine" });
  const { folder } = context.workspace;
  symlinkSync(join(outside, "private.txt"), join(folder, "link.txt"));
  symlinkSync(outside, join(folder, "door"));
  symlinkSync("a.txt", join(folder, "near.txt"));
  await expect(text(join(outside, "private.txt"))).rejects.toThrow("is outside the task's folder");
  await expect(text(`../../${outside.split("/").at(-1)}/private.txt`)).rejects.toThrow("is outside");
  await expect(text("link.txt")).rejects.toThrow("leads outside");
  await expect(text("door/private.txt")).rejects.toThrow("leads outside");
  expect(await text("near.txt")).toBe("mine");
});

it.skipIf(lacks("mkfifo"))("does not wait on a named pipe", async () => {
  const { text, context } = await task({});
  execFileSync("mkfifo", [join(context.workspace.folder, "pipe")]);
  await expect(text("pipe")).rejects.toThrow("is not a file");
});

it("reads a file again once it has changed", async () => {
  const { text, context } = await task({});
  mkdirSync(join(context.workspace.folder, "out"));
  for (const content of ["first", "and second"]) {
    writeFileSync(join(context.workspace.folder, "out/a.txt"), content);
    expect(await text("out/a.txt")).toBe(content);
  }
});

it("previews a file whole or in outline, and never throws", async () => {
  const files = {
    "a.txt": "small",
    "b.txt": "x".repeat(201),
    "c.pdf": fixture("columns.pdf"),
    "d.pdf": fixture("encrypted.pdf"),
    "e.png": fixture("sign.png"),
  };
  const { reader, context } = await task(files, { maxChars: 200, vision: true });
  expect(await reader.preview("a.txt", context)).toEqual({ text: "small", extent: "whole" });
  expect((await reader.preview("e.png", context)).images).toHaveLength(1);
  for (const name of ["b.txt", "c.pdf"]) expect((await reader.preview(name, context)).extent).toBe("outline");
  for (const name of ["d.pdf", "none"]) expect(await reader.preview(name, context)).toBeNull();
});

it.each(["encrypted.pdf", "encrypted.xlsx", "encrypted.zip/café.txt"])("says that %s is encrypted", async (path) => {
  const { text } = await task([path.split("/")[0]]);
  await expect(text(path)).rejects.toThrow(`${path} is encrypted`);
});

it.each(["libreoffice.xlsx", "libreoffice.xls", "python-docx.docx", "table.pdf", "bundle.zip", "sign.png"])(
  "says that the start of %s is corrupt",
  async (name) => {
    await expect(textOf(name, fixture(name).subarray(0, 60), { vision: true })).rejects.toThrow(
      `${name} is corrupt or cut short`,
    );
  },
);

it("names a format that it does not read", async () => {
  await expect(textOf("a.bin", Buffer.from([1, 2, 3, 0, 0, 4, 5]))).rejects.toThrow("of an unknown binary format");
  const message = CFB.utils.cfb_new();
  CFB.utils.cfb_add(message, "__properties_version1.0", Buffer.alloc(32));
  await expect(textOf("a.msg", CFB.write(message, { type: "buffer" }))).rejects.toThrow(
    /an Outlook message.*Python can open it/,
  );
});

it("refuses a member that leads out of its archive, and still reads the others", async () => {
  const { text } = await task(["escaping.zip"]);
  const listing = await text("escaping.zip");
  expect(listing).toMatch(/\.\.\/outside.txt \(7 bytes; refused.*harmless/s);
  expect(listing).not.toContain("escaped");
  await expect(text("escaping.zip/outside.txt")).rejects.toThrow("its path leads out of the archive");
});

it("refuses an archive that unpacks to too much, whether or not it admits it", async () => {
  const zeros = new Uint8Array(1 << 20);
  await expect(textOf("a.zip", declaring(2 ** 31, zeros))).rejects.toThrow(
    "unpacks to 2048 MB, over the limit of 500 MB",
  );
  expect(await textOf("a.zip", declaring(100, zeros))).toContain("does not match the size and checksum");
  const many = zipSync(Object.fromEntries(Array.from({ length: 10_001 }, (_, at) => [`f${at}`, new Uint8Array()])), {
    level: 0,
  });
  await expect(textOf("a.zip", many)).rejects.toThrow("10001 members, over the limit");
});

it("refuses a file or an image that is too large", async () => {
  const huge = Buffer.from(fixture("sign.png"));
  huge.writeUInt32BE(2_000_000, 16);
  const { text, context } = await task({ "big.txt": "", "huge.png": huge }, { vision: true });
  truncateSync(join(context.workspace.folder, "big.txt"), 101 * 2 ** 20);
  await expect(text("big.txt")).rejects.toThrow("101 MB, over the limit of 100 MB");
  await expect(text("huge.png")).rejects.toThrow("pixels, over the limit");
});

it("stops a parser at the time limit", async () => {
  const env = { GAIA_PARSE_TIMEOUT: "0.001" };
  await expect(textOf("table.pdf", undefined, { env })).rejects.toThrow("took more than the limit of 0.001 s");
});

it("stops a parser at the memory limit, and reads the next file", async () => {
  const files = { "a.html": "<p>x</p>".repeat(2_000_000), "b.html": "<p>fine</p>" };
  const { text } = await task(files, { env: { GAIA_PARSE_MEMORY: "160" } });
  await expect(text("a.html")).rejects.toThrow("more than the limit of 160 MB");
  expect(await text("b.html")).toBe("fine");
});

it("stops when the task is cancelled", async () => {
  const stop = new AbortController();
  const { text } = await task({ "a.html": "<p>x</p>".repeat(1_000_000) }, { signal: stop.signal });
  const reading = text("a.html");
  setTimeout(() => stop.abort(new Error("cancelled")), 50);
  await expect(reading).rejects.toThrow("cancelled");
});

it.skipIf(notLinux)("starts no process for text, and one without keys for the rest", async () => {
  const before = parsers();
  const started = () => parsers().filter((pid) => !before.includes(pid));
  const env = { OPENAI_API_KEY: "sk-dummy-123456", LANG: "C" };
  await textOf("a.txt", "text", { env });
  await textOf("a.csv", "a,b", { env });
  expect(started()).toEqual([]);
  await textOf("a.html", "one", { env });
  await textOf("b.html", "two", { env });
  expect(started()).toHaveLength(1);
  expect(readFileSync(`/proc/${started()[0]}/environ`, "utf8")).not.toContain("dummy");
});

it.skipIf(notLinux).each(["ends", "is killed"])("leaves no process behind when its parent %s", async (how) => {
  const script = `import { openReader } from "${importableUrl("purple/tools/files/reader.js")}";
    const convert = (html) => openReader(settings, {}).convert({ name: "a.html", bytes: Buffer.from(html) }, { signal });
    const [settings, signal] = [${JSON.stringify(purpleOf({}))}, new AbortController().signal];
    console.log((await convert("<p>done")).markdown);
    if (${how === "is killed"}) await convert("<p>x</p>".repeat(2e6));`;
  const parent = spawn(process.execPath, ["--input-type=module", "-e", script]);
  onTestFinished(() => parent.kill("SIGKILL"));
  const ended = new Promise((resolve) => parent.on("exit", resolve));
  expect(String(await new Promise((resolve) => parent.stdout.once("data", resolve)))).toBe("done\n");
  if (how === "is killed") parent.kill("SIGKILL");
  expect(await ended).toBe(how === "ends" ? 0 : null);
  await until(() => parsers(parent.pid).length === 0);
});

it("tells doctor what is missing and how to mend it", async () => {
  const checks = await checkDocuments(purpleOf({}));
  expect(checks.map(({ name, state }) => `${name} ${state}`)).toEqual([
    "documents ok",
    "images warn",
    "speech warn",
    "video warn",
  ]);
  expect(checks.map(({ remedy }) => remedy).join()).toMatch(/tesseract.*GAIA_TRANSCRIPTION_BASE_URL.*ffmpeg/);
  expect(() => purpleOf({ GAIA_PARSE_TIMEOUT: "soon" })).toThrow("GAIA_PARSE_TIMEOUT");
});
