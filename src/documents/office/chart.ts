import { numberFormat } from "../formatting/cell-format.js";
import { markdownTable } from "../table.js";
import { child, children, descendants, type Element, first, textOf } from "../xml.js";
import { paragraphTexts } from "./package.js";

/** A chart's kind and titles, and the numbers that it was last drawn from: a row for each point of each series. */
export function chartMarkdown(chart: Element): string {
  const date1904 = /^[1t]/.test(first(chart, "date1904")?.attribs.val ?? "");
  const axisCode = child(first(chart, "dateAx"), "numFmt")?.attribs.formatCode;
  const rows = descendants(chart, "ser", "series").flatMap((series) => {
    const name = textOf(first(child(series, "tx"), "v"));
    const { labels, values, sizes } = dataOf(chart, series);
    const [categories, bubbles] = [points(labels, date1904, axisCode), points(sizes, date1904)];
    return [...points(values, date1904)].map(([index, value]) => [
      name,
      categories.get(index) ?? "",
      bubbles.has(index) ? `${value} (size ${bubbles.get(index)})` : value,
    ]);
  });
  const table = rows.length > 0 ? markdownTable([["Series", "Category", "Value"], ...rows]) : "[It stores no numbers.]";
  return `${chartCaption(chart)}\n\n${table}`;
}

/** Such as `Chart: Visitors (bar; axes: Month, People)`. */
export function chartCaption(chart: Element): string {
  const plot = first(chart, "plotArea");
  const kinds = [
    ...children(plot).flatMap(({ name }) => /^(.+)Chart$/.exec(name)?.[1] ?? []),
    ...descendants(plot, "series").flatMap(({ attribs }) => attribs.layoutId ?? []),
  ];
  const axes = children(plot).map(titleOf).filter(Boolean);
  const about = [[...new Set(kinds)].join(" and "), axes.length > 0 && `axes: ${axes.join(", ")}`].filter(Boolean);
  const title = titleOf(first(chart, "chart"));
  return `Chart${title ? `: ${title}` : ""}${about.length > 0 ? ` (${about.join("; ")})` : ""}`;
}

function titleOf(owner: Element | undefined): string {
  const title = child(owner, "title");
  return paragraphTexts(title).join(" ").trim() || textOf(first(title, "v"));
}

/** The kinds of chart that came with Office 2016, such as the waterfall, keep their data apart from the series. */
function dataOf(chart: Element, series: Element): Partial<Record<"labels" | "values" | "sizes", Element>> {
  const id = child(series, "dataId")?.attribs.val;
  if (id !== undefined) {
    const data = children(first(chart, "chartData"), "data").find(({ attribs }) => attribs.id === id);
    return { labels: child(data, "strDim"), values: child(data, "numDim") };
  }
  const [labels, values] = [children(series, "cat", "xVal")[0], children(series, "val", "yVal")[0]];
  return { labels, values, sizes: child(series, "bubbleSize") };
}

/** By index. Categories in several levels are joined from the outermost, whose label stands at its first point only. */
function points(data: Element | undefined, date1904: boolean, axisCode?: string): Map<number, string> {
  const code = textOf(first(data, "formatCode"));
  const format = numberFormat(axisCode && /^(general)?$/i.test(code) ? axisCode : code, date1904);
  const isNumeric = descendants(data, "numCache", "numLit").length > 0;
  const levels = descendants(data, "lvl");
  const [inner = [], ...outer] = (levels.length > 0 ? levels : [data]).map((level) =>
    descendants(level, "pt").map((point) => ({ index: Number(point.attribs.idx), text: textOf(point).trim() })),
  );
  return new Map(
    inner.map(({ index, text }) => {
      const groups = outer.flatMap((level) => level.findLast((point) => point.index <= index)?.text ?? []).reverse();
      const shown = isNumeric && text !== "" && Number.isFinite(Number(text)) ? format(Number(text)) : text;
      return [index, [...groups, shown].join(" / ")];
    }),
  );
}
