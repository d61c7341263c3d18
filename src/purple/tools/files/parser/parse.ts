import { gunzipSync } from "node:zlib";
import { codeOf, GaiaError } from "../../../../core/contract/errors.js";
import { detect } from "../detect.js";
import { limits, sizeText } from "../limits.js";
import { encrypted, type Parsed, type Source, UnreadableError } from "../source.js";
import { readText } from "../text.js";

/** Any document as markdown. A reader may stop early once it has `enough` characters. Each loads on first use. */
export async function parse(source: Source, enough = Infinity, nested = false): Promise<Parsed> {
  const { format, extension } = await detect(source);
  switch (format) {
    case "text":
    case "csv":
    case "html":
      return parseText(source, format, nested);
    case "pdf":
      return (await import("../pdf/pdf.js")).pdfToMarkdown(source, enough);
    case "compound":
      return { markdown: (await import("../sheets/xls.js")).compoundToMarkdown(source) };
    case "zip":
      return { markdown: await parseZipped(source, nested) };
    case "gzip":
      if (!nested) return { markdown: (await parse(gunzipped(source), Infinity, true)).markdown };
  }
  const kind = extension ? `a ${extension} file, which is not read here` : "corrupt or of an unknown binary format";
  throw new UnreadableError(`${source.name} (${sizeText(source.bytes.length)}) is ${kind}.`);
}

async function parseText(source: Source, format: "text" | "csv" | "html", nested: boolean): Promise<Parsed> {
  const { text, note } = readText(source);
  if (format === "text") return { markdown: note + text };
  if (format === "csv") return { markdown: note + (await import("../sheets/csv.js")).csvToMarkdown(text) };
  const { htmlToMarkdown, webPageToMarkdown } = await import("../html/html.js");
  // Within an archive's listing, a later part would cut off the files that follow.
  const page = nested ? { markdown: htmlToMarkdown(text, source.url) } : webPageToMarkdown(text, source.url);
  return { ...page, markdown: note + page.markdown };
}

async function parseZipped(source: Source, nested: boolean): Promise<string> {
  const { partText, relationsOf, targetOfType } = await import("../office/package.js");
  const archive = await (await import("../archives/zip.js")).openZip(source);
  const main = targetOfType(await relationsOf(archive, ""), "officeDocument") ?? "";
  if (main.endsWith(".bin")) return (await import("../sheets/xls.js")).binaryWorkbookToMarkdown(source);
  if (main.startsWith("xl/")) return (await import("../sheets/xlsx.js")).xlsxToMarkdown(archive, main);
  if (main.startsWith("word/")) return (await import("../office/docx.js")).docxToMarkdown(archive, main);
  if (main.startsWith("ppt/")) return (await import("../office/pptx.js")).pptxToMarkdown(archive, main);
  if ((await partText(archive, "mimetype")).includes("opendocument.spreadsheet")) {
    if ((await partText(archive, "META-INF/manifest.xml")).includes("encryption-data")) throw encrypted(source.name);
    return (await import("../sheets/ods.js")).odsToMarkdown(archive);
  }
  // An archive can hold itself, so one within another is opened only when it is asked for.
  if (nested) return "[An archive. Read it by its path.]";
  const { zipToMarkdown } = await import("../archives/listing.js");
  return zipToMarkdown(
    archive,
    async (member) => (await parse({ ...member, encoding: source.encoding }, Infinity, true)).markdown,
  );
}

function gunzipped({ bytes, name, url, encoding }: Source): Source {
  try {
    return {
      bytes: gunzipSync(bytes, { maxOutputLength: limits.fileBytes }),
      name: name.replace(/\.gz$/i, ""),
      url,
      encoding,
    };
  } catch (error) {
    if (codeOf(error) !== "ERR_BUFFER_TOO_LARGE") throw error;
    throw new GaiaError(`${name} unpacks to more than the limit of ${sizeText(limits.fileBytes)}.`);
  }
}
