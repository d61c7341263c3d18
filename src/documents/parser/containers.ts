import type { Archive } from "../archives/archive.js";
import { Part } from "../office/package.js";
import { encrypted, type Source } from "../source.js";
import { children } from "../xml.js";

/** Where the main part lies in a file that does not say. */
const USUAL_MAIN_PARTS = ["xl/workbook.xml", "word/document.xml", "ppt/presentation.xml"];

/** The markdown of a zip file that is a document, or undefined for a plain archive. */
export async function zippedDocument(source: Source, archive: Archive): Promise<string | undefined> {
  const usual = USUAL_MAIN_PARTS.map((path) => new Part(archive, path)).find(({ exists }) => exists);
  const main = new Part(archive).related("officeDocument")[0] ?? (archive.members.has("[Content_Types].xml") && usual);
  if (main) return officeDocument(source, main);
  const mediaType = archive.text("mimetype");
  if (mediaType.includes("epub")) return (await import("../formats/document.js")).epubToMarkdown(archive);
  const kind = /opendocument\.(spreadsheet|text|presentation)/.exec(mediaType)?.[1];
  if (kind === undefined) return undefined;
  if (archive.text("META-INF/manifest.xml").includes("encryption-data")) throw encrypted(source.name);
  if (kind === "spreadsheet") return (await import("../sheets/ods.js")).odsToMarkdown(archive);
  return (await import("../formats/opendocument.js")).openDocumentToMarkdown(archive, kind === "text" ? "odt" : "odp");
}

/** A writer may put the main part anywhere, so its root element tells the kind. */
async function officeDocument(source: Source, main: Part): Promise<string | undefined> {
  if (main.path.endsWith(".bin")) return (await import("../sheets/xls.js")).binaryWorkbookToMarkdown(source);
  if (!main.exists) throw new Error(`it lacks ${main.path}`);
  const kind = children(main.xml())[0]?.name;
  if (kind === "workbook") return (await import("../sheets/xlsx.js")).xlsxToMarkdown(main);
  if (kind === "document") return (await import("../office/word/docx.js")).docxToMarkdown(main);
  return kind === "presentation" ? (await import("../office/slides.js")).pptxToMarkdown(main) : undefined;
}

export async function compoundDocument(source: Source): Promise<string> {
  const compound = (await import("../office/compound.js")).openCompound(source);
  if (compound.kind === "xls")
    return (await import("../sheets/xls.js")).binaryWorkbookToMarkdown(source, compound.stream);
  return (await import("../formats/document.js")).legacyToMarkdown(source, compound.kind);
}
