import { chartCaption } from "../office/chart.js";
import {
  memberPath,
  type Part,
  paragraphTexts,
  partXml,
  plainText,
  relatedParts,
  targetOf,
} from "../office/package.js";
import { child, descendants, type Element, first, textOf } from "../xml.js";
import { columnName, columnOf } from "./addresses.js";
import { addNote, addToCell, type Sheet } from "./sheet.js";

/** Excel writes this notice for older versions above the text of each threaded comment. */
const THREAD_PREAMBLE = /^.*linkid=870924\s*(Comment:)?/s;

/** What lies on a sheet or refers to its cells: links, comments, pictures, charts and text boxes. */
export async function readAttached(part: Part, sheet: Sheet): Promise<void> {
  const remark = (address = "A1", text: string): void =>
    addToCell(sheet, Number(/\d+/.exec(address)?.[0]), columnOf(address), "", text);
  for (const link of descendants(part.xml, "hyperlink")) {
    const url = targetOf(part, link);
    if (url) remark(link.attribs.ref, `link: ${url}`);
  }
  for (const comment of (await relatedParts(part, "comments")).flatMap(({ xml }) => descendants(xml, "comment"))) {
    remark(comment.attribs.ref, `comment: ${plainText(comment).replace(THREAD_PREAMBLE, "").trim()}`);
  }
  for (const { type, target } of part.relations) {
    if (type === "oleObject" || type === "package") addNote(sheet, "Embedded files", memberPath(part, target));
    if (type === "ctrlProp" || type === "control") sheet.omitted.add("form controls, such as checkboxes");
  }
  for (const drawing of await relatedParts(part, "drawing")) {
    for (const anchor of descendants(drawing.xml, "twoCellAnchor", "oneCellAnchor", "absoluteAnchor"))
      await readAnchored(drawing, anchor, sheet);
  }
}

async function readAnchored(drawing: Part, anchor: Element, sheet: Sheet): Promise<void> {
  const corner = child(anchor, "from");
  const place = corner
    ? ` (at ${columnName(Number(textOf(child(corner, "col"))))}${Number(textOf(child(corner, "row"))) + 1})`
    : "";
  for (const blip of descendants(anchor, "blip")) {
    const target = targetOf(drawing, blip, "embed") ?? targetOf(drawing, blip, "link");
    if (target) addNote(sheet, "Pictures", memberPath(drawing, target) + place);
  }
  const chartPath = targetOf(drawing, first(anchor, "chart"));
  if (chartPath) {
    const chart = await partXml(drawing.archive, chartPath);
    const sources = descendants(chart, "val", "yVal", "numDim").flatMap((values) => descendants(values, "f"));
    const of = sources.length > 0 ? ` of ${sources.map(textOf).join(" ").replaceAll("$", "")}` : "";
    return addNote(sheet, "Charts", (chartCaption(chart).replace(/^Chart:? ?/, "") || "untitled") + of + place);
  }
  const diagram = await partXml(drawing.archive, targetOf(drawing, first(anchor, "relIds"), "dm"));
  for (const box of [...descendants(anchor, "txBody"), diagram]) {
    const text = paragraphTexts(box).join(" ").trim();
    if (text) addNote(sheet, "Text boxes", `"${text}"${place}`);
    else if (box !== diagram) sheet.omitted.add("shapes without text");
  }
}
