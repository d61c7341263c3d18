import type { Part } from "../office/package.js";
import { child, children, descendants, type Element, first, textOf } from "../xml.js";

/**
 * What the cells that store only an error really show: a picture, or the name of a linked stock or place. Excel's are
 * by the cell's `vm` attribute, and those of WPS Office by the name in the cell's DISPIMG formula.
 */
export function richValues(workbook: Part): Map<string, string> {
  const related = (type: string): Part | undefined => workbook.related(type)[0];
  const shown = new Map<string, string>();
  const wps = related("cellImage");
  for (const picture of descendants(wps?.xml(), "pic")) {
    shown.set(first(picture, "cNvPr")?.attribs.name ?? "", pictureAt(wps, first(picture, "blip"), "embed"));
  }
  const values = descendants(related("rdRichValue")?.xml(), "rv");
  if (values.length === 0) return shown;
  const metadata = related("sheetMetadata")?.xml();
  const future = descendants(metadata, "futureMetadata").find(({ attribs }) => attribs.name === "XLRICHVALUE");
  const blocks = children(future, "bk");
  const structures = descendants(related("rdRichValueStructure")?.xml(), "s");
  const [local, web] = [related("richValueRel"), related("rdRichValueWebImage")];
  const [localPictures, webPictures] = [descendants(local?.xml(), "rel"), descendants(web?.xml(), "address")];
  for (const [index, entry] of children(first(metadata, "valueMetadata"), "bk").entries()) {
    const value = values[Number(first(blocks[Number(child(entry, "rc")?.attribs.v)], "rvb")?.attribs.i)];
    const keys = children(structures[Number(value?.attribs.s)], "k").map(({ attribs }) => attribs.n);
    const field = (key: string): string => textOf(children(value, "v")[keys.indexOf(key)]);
    const [localIndex, webIndex] = [field("_rvRel:LocalImageIdentifier"), field("WebImageIdentifier")];
    const picture = localIndex
      ? pictureAt(local, localPictures[Number(localIndex)])
      : webIndex && pictureAt(web, webPictures[Number(webIndex)]);
    const text = picture ? `${field("Text")} ${picture}`.trim() : field("_DisplayString");
    if (text) shown.set(String(index + 1), text);
  }
  return shown;
}

function pictureAt(part: Part | undefined, reference: Element | undefined, key?: string): string {
  const target = part?.target(reference, key)?.address;
  return target ? `[picture: ${target}]` : "[picture]";
}
