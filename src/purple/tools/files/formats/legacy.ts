import { asBuffer, type Source } from "../source.js";
import { documentMarkdown } from "./document.js";

const ADVICE = "Python can open the file.";
const LIMITS = {
  doc: "Colours, comments, tracked changes, equations, text boxes and page headers are not shown, and raised or lowered text looks plain.",
  ppt: "Slide numbers, colours, comments and charts are not shown, and a table comes as loose lines.",
  rtf: "Colours, comments, tracked changes and page headers are not shown.",
};

/** A word processor's or presentation's file from before 2007. */
export function legacyToMarkdown(source: Source, format: keyof typeof LIMITS): string {
  const text = documentMarkdown(format === "rtf" ? withScripts(source) : source, format);
  return `${text}\n\n[${LIMITS[format]} ${ADVICE}]`.trimStart();
}

/** anydoc would give 10³ as 103, so the marks go in as text first. */
function withScripts(source: Source): Source {
  const raised =
    /(\\(super|sub)\b(?:\\(?!u-?\d|nosupersub)[a-z]+-?\d*|\s)*)((?:[^\\{}\s]|\\'\w\w)(?:[^\\{}]|\\'\w\w)*)(?=[\\}])/g;
  const rtf = asBuffer(source.bytes).toString("latin1");
  // Raw binary data is counted in bytes, and must not grow.
  if (/\\bin\d/.test(rtf)) return source;
  const marked = rtf.replace(raised, (whole, controls: string, word: string, text: string) => {
    const tag = word.slice(0, 3);
    return /\s$/.test(controls) && !text.endsWith(";") ? `${controls}<${tag}>${text}</${tag}>` : whole;
  });
  return { ...source, bytes: Buffer.from(marked, "latin1") };
}
