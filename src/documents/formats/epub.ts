import type { Archive } from "../archives/archive.js";
import { partText } from "../office/package.js";
import { encrypted } from "../source.js";
import { documentMarkdown } from "./document.js";
import { repack } from "./repack.js";

const NOT_SHOWN = "[Colours, underlines and printed page numbers are not shown. Python can open the file.]";

export async function epubToMarkdown(archive: Archive): Promise<string> {
  // Fonts are often scrambled in a book that anyone may read.
  if (/URI="[^"]+\.x?html?"/.test(await partText(archive, "META-INF/encryption.xml"))) throw encrypted(archive.name);
  const replaced = new Map<string, string>();
  for (const member of [...archive.sizes.keys()].filter((name) => /\.x?html?$/i.test(name))) {
    const chapter = await partText(archive, member);
    if (/<su[bp]\b/.test(chapter)) replaced.set(member, withScripts(chapter));
  }
  return `${NOT_SHOWN}\n\n${documentMarkdown(await repack(archive, replaced), "epub")}`;
}

/** anydoc would give 10³ as 103. The chapter is written back as UTF-8, so its declaration goes. */
function withScripts(chapter: string): string {
  return chapter.replace(/^<\?xml[^>]*>/, "").replace(/<(\/?su[bp])\b[^>]*(?<!\/)>/g, "&lt;$1&gt;");
}
