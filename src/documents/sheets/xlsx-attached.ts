import { chartCaption } from "../office/chart.js";
import { type Part, paragraphTexts, plainText } from "../office/package.js";
import { child, descendants, type Element, first, textOf } from "../xml.js";
import { columnName, columnOf } from "./addresses.js";
import type { Sheet } from "./sheet.js";

/** Excel writes this notice for older versions above the text of each threaded comment. */
const THREAD_PREAMBLE = /^.*linkid=870924\s*(Comment:)?/s;

/** What lies on a sheet or refers to its cells: links, comments, pictures, charts and text boxes. `xml` lacks the cells. */
export function readAttached(part: Part, xml: Element, sheet: Sheet): void {
  const remark = (address = "A1", text: string): void =>
    sheet.remark(Number(/\d+/.exec(address)?.[0]), columnOf(address), text);
  for (const link of descendants(xml, "hyperlink")) {
    const url = part.target(link)?.path;
    if (url) remark(link.attribs.ref, `link: ${url}`);
  }
  for (const comment of part.related("comments").flatMap((list) => descendants(list.xml(), "comment"))) {
    remark(comment.attribs.ref, `comment: ${plainText(comment).replace(THREAD_PREAMBLE, "").trim()}`);
  }
  for (const { address } of part.related("oleObject", "package")) sheet.addNote("Embedded files", address);
  if (part.related("ctrlProp", "control").length > 0) sheet.omitted.add("form controls, such as checkboxes");
  for (const drawing of part.related("drawing")) {
    for (const anchor of descendants(drawing.xml(), "twoCellAnchor", "oneCellAnchor", "absoluteAnchor"))
      readAnchored(drawing, anchor, sheet);
  }
}

function readAnchored(drawing: Part, anchor: Element, sheet: Sheet): void {
  const corner = child(anchor, "from");
  const indexOf = (name: string): number => Number(textOf(child(corner, name)));
  const place = corner ? ` (at ${columnName(indexOf("col"))}${indexOf("row") + 1})` : "";
  for (const blip of descendants(anchor, "blip")) {
    const picture = drawing.target(blip, "embed") ?? drawing.target(blip, "link");
    if (picture?.path) sheet.addNote("Pictures", picture.address + place);
  }
  const chart = drawing.target(first(anchor, "chart"))?.xml();
  if (chart) {
    const sources = descendants(chart, "val", "yVal", "numDim").flatMap((values) => descendants(values, "f"));
    const of = sources.length > 0 ? ` of ${sources.map(textOf).join(" ").replaceAll("$", "")}` : "";
    sheet.addNote("Charts", (chartCaption(chart).replace(/^Chart:? ?/, "") || "untitled") + of + place);
    return;
  }
  const diagram = drawing.target(first(anchor, "relIds"), "dm")?.xml();
  for (const box of [...descendants(anchor, "txBody"), diagram]) {
    const text = paragraphTexts(box).join(" ").trim();
    if (text) sheet.addNote("Text boxes", `"${text}"${place}`);
    else if (box !== diagram) sheet.omitted.add("shapes without text");
  }
}
