import type { Archive } from "../archives/archive.js";
import { encrypted } from "../source.js";
import { documentMarkdown, repack } from "./document.js";

const NOT_SHOWN = "[Colours, underlines and printed page numbers are not shown. Python can open the file.]";

export function epubToMarkdown(archive: Archive): string {
  // Fonts are often scrambled in a book that anyone may read.
  if (/URI="[^"]+\.x?html?"/.test(archive.text("META-INF/encryption.xml"))) throw encrypted(archive.name);
  const book = repack(archive, (member) => /\.x?html?$/i.test(member) && withScripts(archive.text(member)));
  return `${NOT_SHOWN}\n\n${documentMarkdown(book, "epub")}`;
}

/** anydoc would give 10³ as 103. The chapter is written back as UTF-8, so its declaration goes. */
function withScripts(chapter: string): string | false {
  if (!/<su[bp]\b/.test(chapter)) return false;
  return chapter.replace(/^<\?xml[^>]*>/, "").replace(/<(\/?su[bp])\b[^>]*(?<!\/)>/g, "&lt;$1&gt;");
}
