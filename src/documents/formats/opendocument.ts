import escapeXml from "escape-html";
import type { Archive } from "../archives/archive.js";
import { WHITE } from "../formatting/colours.js";
import { joinSpans } from "../formatting/spans.js";
import { type OdsStyles, readOdsStyles } from "../sheets/ods-styles.js";
import { counted, markdownTable } from "../table.js";
import { child, children, descendants, type Element, first, parseXml, textOf } from "../xml.js";
import { documentMarkdown, repack } from "./document.js";

const NOT_SHOWN = "[Fills, borders and positions are not shown. Python can open the file.]";

/** odt and odp. anydoc drops slide numbers, comments, charts and the look of text, so they go in as text first. */
export function openDocumentToMarkdown(archive: Archive, format: "odt" | "odp"): string {
  const [content, common] = [archive.text("content.xml"), parseXml(archive.text("styles.xml"))];
  const styles = readOdsStyles(common, content);
  const marked = withSlideNumbers(withComments(withLooks(withCharts(content, archive), styles), format));
  const repacked = repack(archive, (member) => member === "content.xml" && marked);
  const text = documentMarkdown(repacked, format);
  const title =
    format === "odp" &&
    `A presentation of ${counted(content.match(SLIDE)?.length ?? 0, "slide")}. Speaker notes follow ">".`;
  const margins = format === "odt" ? marginsOf(common) : [];
  return [title, NOT_SHOWN, trackedChanges(content), text, ...margins].filter(Boolean).join("\n\n");
}

const SLIDE = /<draw:page[\s>]/g;

function linesOf(element: Element | undefined): string {
  return descendants(element, "p", "h").map(textOf).join(" ").trim();
}

function textBox(text: string): string {
  return `<draw:text-box><text:p>${escapeXml(text).replaceAll("\n", "<text:line-break/>")}</text:p></draw:text-box>`;
}

/** Also drops the page-number field of notes, and the picture that stands in for a table. */
function withSlideNumbers(xml: string): string {
  let number = 0;
  return xml
    .replaceAll("<text:page-number>&lt;number&gt;</text:page-number>", "")
    .replace(/<draw:image [^>]*TablePreview[^>]*\/>/g, "")
    .replace(SLIDE, (tag) => `<draw:page><draw:frame>${textBox(`# Slide ${++number}`)}</draw:frame></draw:page>${tag}`);
}

function withComments(xml: string, format: "odt" | "odp"): string {
  return xml.replace(/<(office(?:ooo)?:annotation)[\s>][\s\S]*?<\/\1>/g, (annotation) => {
    const comment = parseXml(annotation);
    const author = textOf(first(comment, "creator"));
    const text = `[comment${author && ` by ${author}`}: ${linesOf(comment)}]`;
    return format === "odp" ? `<draw:frame>${textBox(text)}</draw:frame>` : escapeXml(text);
  });
}

function withLooks(xml: string, styles: OdsStyles): string {
  return xml.replace(
    /(<text:span text:style-name="([^"]+)">)([^<]+)(?=<\/text:span>)/g,
    (_, tag: string, name: string, text: string) => {
      const { script, colour, highlight, underline } = styles.look(name);
      const look = { script, underline, colour: colour === WHITE ? undefined : colour, highlight };
      return tag + joinSpans([{ text, look }]).replace(/[<>]/g, escapeXml);
    },
  );
}

function withCharts(xml: string, archive: Archive): string {
  const object = /<draw:object\s[^>]*?xlink:href="(?:\.\/)?([^"]+?)\/?"[^>]*?(?:\/>|>[\s\S]*?<\/draw:object>)/g;
  return xml.replace(object, (whole, folder: string) => {
    const chart = child(first(parseXml(archive.text(`${folder}/content.xml`)), "chart"), "chart");
    const rows = descendants(chart, "table-row").map((row) => children(row, "table-cell").map(linesOf));
    const title = linesOf(child(chart, "title"));
    return chart ? textBox(`Chart${title && `: ${title}`}\n${markdownTable(rows)}`) : whole;
  });
}

function trackedChanges(xml: string): string {
  const [changes = ""] = /<text:tracked-changes[\s\S]*<\/text:tracked-changes>/.exec(xml) ?? [];
  const regions = descendants(parseXml(changes), "changed-region");
  const deleted = regions.map((region) => linesOf(child(region, "deletion"))).filter(Boolean);
  const list = deleted.length > 0 ? ` Deleted: "${deleted.join('", "')}".` : "";
  return regions.length > 0 ? `[It has ${counted(regions.length, "tracked change")}, shown as accepted.${list}]` : "";
}

function marginsOf(common: Element): Set<string> {
  const margins = descendants(first(common, "master-styles"), "header", "footer").filter((margin) => linesOf(margin));
  return new Set(margins.map((margin) => `Page ${margin.name}: ${linesOf(margin)}`));
}
