import mammoth from "mammoth";
import type { Archive } from "../archives/archive.js";
import { htmlToMarkdown } from "../html/html.js";
import { descendants, textOf } from "../xml.js";
import { partText, partXml, relationsOf } from "./package.js";
import { chartMarkdown } from "./pptx.js";

const styleMap = ["p[style-name='Title'] => h1:fresh", "comment-reference => sup"];

export async function docxToMarkdown(archive: Archive, part: string): Promise<string> {
  // mammoth takes any object with these two methods in place of its own unzipping, which has no limits.
  const file = {
    exists: (member: string) => archive.sizes.has(member),
    // Only pictures are read as bytes. Their "content" is their path, which the model can give to read_file.
    read: async (member: string, encoding?: string) =>
      encoding ? prepared(member, await partText(archive, member)) : Buffer.from(`${archive.name}/${member}`),
  };
  const convertImage = mammoth.images.imgElement(async (image) => ({ src: (await image.readAsBuffer()).toString() }));
  const { value } = await mammoth.convertToHtml({ file } as unknown as { buffer: Buffer }, { styleMap, convertImage });
  const body = htmlToMarkdown(value.replace(/ <a href="#(footnote|endnote|comment)-ref-\d+">↑<\/a>/g, ""));
  return [body, ...new Set(await otherParts(archive, part))].filter(Boolean).join("\n\n");
}

/** mammoth uses only the names and numbering of styles, and would spend most of its time parsing their looks. */
function prepared(member: string, xml: string): string {
  if (!/styles\d*\.xml$/.test(member)) return withEquations(xml);
  return xml.replace(/<w:(latentStyles|tblStylePr|tblPr|tcPr|rPr)\b[^>]*(?<!\/)>[\s\S]*?<\/w:\1>/g, "");
}

const equationMarks: Record<string, [string, string]> = {
  sup: ["^(", ")"],
  sub: ["_(", ")"],
  num: ["(", ")/"],
  den: ["(", ")"],
  rad: ["√(", ")"],
  d: ["(", ")"],
};

/** mammoth drops equations, so each becomes a run of linear text first. */
function withEquations(xml: string): string {
  return xml.replace(/<\/?m:oMathPara\b[^>]*>/g, "").replace(/<m:oMath[ >][\s\S]*?<\/m:oMath>/g, (equation) => {
    const text = equation
      .replace(/<m:chr m:val="([^"]*)"\/>/g, "$1")
      .replace(/<(\/?)m:(\w+)>|<[^>]*>/g, (_, close = "", name = "") => equationMarks[name]?.[close.length] ?? "");
    return `<w:r><w:t>${text}</w:t></w:r>`;
  });
}

async function otherParts(archive: Archive, part: string): Promise<string[]> {
  const texts: string[] = [];
  for (const { type, target } of await relationsOf(archive, part)) {
    if (type === "chart") texts.push(chartMarkdown(await partXml(archive, target)));
    if (type !== "header" && type !== "footer") continue;
    const lines = descendants(await partXml(archive, target), "p").map((line) =>
      descendants(line, "t").map(textOf).join(""),
    );
    if (lines.some(Boolean)) texts.push(`Page ${type}: ${lines.join(" ").trim()}`);
  }
  return texts;
}
