import { asBuffer, type Source } from "../source.js";
import { documentMarkdown } from "./document.js";

const LIMITS = {
  doc: "Colours, underlines, comments, equations, text boxes and page headers are not shown. Raised text, and text deleted by a tracked change, looks plain.",
  ppt: "Slide numbers, colours, underlines, comments and charts are not shown, and a table comes as loose lines.",
  rtf: "Colours, underlines, comments and page headers are not shown. Text deleted by a tracked change is struck out.",
};

/** A word processor's or presentation's file from before 2007. */
export function legacyToMarkdown(source: Source, format: keyof typeof LIMITS): string {
  const text = documentMarkdown(format === "rtf" ? withMarks(source) : source, format);
  const cut = format === "rtf" && isCutShort(source) ? "The file is cut short, so its end is missing. " : "";
  return `[${cut}${LIMITS[format]} Python can open the file.]\n\n${text}`.trimEnd();
}

/** A whole file closes every brace that it opens. Raw binary data may hold any byte, so it cannot be told there. */
function isCutShort({ bytes }: Source): boolean {
  const rtf = asBuffer(bytes).toString("latin1");
  const braces = rtf.replace(/\\.|[^{}\\]+/gs, "");
  return !/\\bin\d/.test(rtf) && braces.replaceAll("}", "").length * 2 > braces.length;
}

/** anydoc would give 10³ as 103 and deleted text as plain, so both are marked first. */
function withMarks(source: Source): Source {
  const raised =
    /(\\(super|sub)\b(?:\\(?!u-?\d|nosupersub)[a-z]+-?\d*|\s)*)((?:[^\\{}\s]|\\'\w\w)(?:[^\\{}]|\\'\w\w)*)(?=[\\}])/g;
  const rtf = asBuffer(source.bytes).toString("latin1");
  // Raw binary data is counted in bytes, and must not grow.
  if (/\\bin\d/.test(rtf)) return source;
  const marked = rtf
    .replace(/\\deleted(?![a-z])/g, "\\strike")
    .replace(raised, (whole, controls: string, word: string, text: string) => {
      const tag = word.slice(0, 3);
      return /\s$/.test(controls) && !text.endsWith(";") ? `${controls}<${tag}>${text}</${tag}>` : whole;
    });
  return { ...source, bytes: Buffer.from(marked, "latin1") };
}
