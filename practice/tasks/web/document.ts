import { type PdfLine, pdf } from "./pdf.js";
import { world } from "./world.js";

/** A file of the site, and what the search engine knows of it. */
export interface WebDocument {
  path: string;
  title: string;
  content: string;
  /** The pieces that a search result can quote. */
  passages: string[];
}

type Row = (string | number)[];

export function pathOf(name: string, ending = "html"): string {
  return `${name.toLowerCase().replace(/[^a-z0-9]+/g, "-")}.${ending}`;
}

export function link(name: string, ending = "html"): string {
  return `<a href="${pathOf(name, ending)}">${name}</a>`;
}

export function list(items: string[]): string {
  return new Intl.ListFormat("en-GB").format(items);
}

export function table(head: string[], rows: Row[]): string {
  const line = (tag: string, cells: Row): string =>
    `<tr>${cells.map((cell) => `<${tag}>${cell}</${tag}>`).join("")}</tr>`;
  return ["<table>", line("th", head), ...rows.map((row) => line("td", row)), "</table>"].join("\n");
}

/** Each block is a paragraph, or a table. Search quotes only paragraphs, so a table's figures need a visit. */
export function page(title: string, blocks: string[], path = pathOf(title)): WebDocument {
  const isTable = (block: string): boolean => block.startsWith("<table");
  const content = `<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><title>${title}</title></head>
<body>
<nav><a href="index.html">${world}</a></nav>
<main>
<h1>${title}</h1>
${blocks.map((block) => (isTable(block) ? block : `<p>${block}</p>`)).join("\n")}
</main>
<footer>An invented place, made for practice.</footer>
</body>
</html>
`;
  const passages = blocks.filter((block) => !isTable(block)).map((block) => block.replace(/<[^>]+>/g, ""));
  return { path, title, content, passages };
}

/** Search quotes only the summary, which is the first page's text. */
export function report(title: string, summary: string[], pages: PdfLine[][]): WebDocument {
  const content = pdf([[title, ...summary], ...pages]);
  return { path: pathOf(title, "pdf"), title, content, passages: [summary.join(" ")] };
}
