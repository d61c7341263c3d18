import type { Archive } from "../archives/archive.js";
import { openPart, partText, relationsOf, targetOfType } from "../office/package.js";
import { encrypted, type Source } from "../source.js";
import { children } from "../xml.js";

/** Where the main part lies in a file that does not say. */
const USUAL_MAIN_PARTS = ["xl/workbook.xml", "word/document.xml", "ppt/presentation.xml"];

/** The markdown of a zip file that is a document, or undefined for a plain archive. */
export async function zippedDocument(source: Source, archive: Archive): Promise<string | undefined> {
  const usual = archive.sizes.has("[Content_Types].xml")
    ? USUAL_MAIN_PARTS.find((path) => archive.sizes.has(path))
    : undefined;
  const mainPath = targetOfType(await relationsOf(archive, ""), "officeDocument") ?? usual;
  if (mainPath !== undefined) return officeDocument(source, archive, mainPath);
  const mediaType = await partText(archive, "mimetype");
  if (mediaType.includes("epub")) return (await import("../formats/epub.js")).epubToMarkdown(archive);
  const kind = /opendocument\.(spreadsheet|text|presentation)/.exec(mediaType)?.[1];
  if (kind === undefined) return undefined;
  if ((await partText(archive, "META-INF/manifest.xml")).includes("encryption-data")) throw encrypted(source.name);
  if (kind === "spreadsheet") return (await import("../sheets/ods.js")).odsToMarkdown(archive);
  return (await import("../formats/opendocument.js")).openDocumentToMarkdown(archive, kind === "text" ? "odt" : "odp");
}

/** A writer may put the main part anywhere, so its root element tells the kind. */
async function officeDocument(source: Source, archive: Archive, path: string): Promise<string | undefined> {
  if (path.endsWith(".bin")) return (await import("../sheets/xls.js")).binaryWorkbookToMarkdown(source);
  if (!archive.sizes.has(path)) throw new Error(`it lacks ${path}`);
  const main = await openPart(archive, path);
  switch (children(main.xml)[0]?.name) {
    case "workbook":
      return (await import("../sheets/xlsx.js")).xlsxToMarkdown(main);
    case "document":
      return (await import("../office/word/docx.js")).docxToMarkdown(main);
    case "presentation":
      return (await import("../office/slides/pptx.js")).pptxToMarkdown(main);
    default:
      return undefined;
  }
}

export async function compoundDocument(source: Source): Promise<string> {
  const compound = (await import("../office/compound.js")).openCompound(source);
  if (compound.kind === "xls")
    return (await import("../sheets/xls.js")).binaryWorkbookToMarkdown(source, compound.stream);
  return (await import("../formats/legacy.js")).legacyToMarkdown(source, compound.kind);
}
