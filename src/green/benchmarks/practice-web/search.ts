import { readFileSync } from "node:fs";
import MiniSearch from "minisearch";
import { z } from "zod";
import { packagePath } from "../../../core/process/package.js";

const indexSchema = z.object({
  format_version: z.literal(1),
  documents: z.array(z.object({ path: z.string(), title: z.string(), passages: z.array(z.string()) })),
});

const pageSize = 8;
const snippetChars = 260;
const stopWords = new Set(
  "a an and at by did for from how in is it its many of on s that the to was were what which".split(" "),
);

const engine = new MiniSearch({
  idField: "path",
  fields: ["title", "passages"],
  storeFields: ["title", "passages"],
  processTerm: termOf,
  searchOptions: { boost: { title: 3 }, fuzzy: (term) => (/^\p{L}{6,}$/u.test(term) ? 1 : false) },
});
const index = readFileSync(packagePath("practice/web/search-index.json"), "utf8");
engine.addAll(indexSchema.parse(JSON.parse(index)).documents);

/** Results in the form of SearXNG's. `page` counts from 1. */
export function search(query: string, page: number, origin: string): object[] {
  const found = engine.search(query.slice(0, 1000)).slice((page - 1) * pageSize, page * pageSize);
  return found.map(({ id, title, passages, terms, score }) => ({
    url: `${origin}/${id}`,
    title,
    content: snippet(passages, terms),
    score,
    engine: "practice",
  }));
}

function termOf(word: string): string | null {
  const lower = word.toLowerCase();
  return stopWords.has(lower) ? null : lower.replace(/(?<=...)s$/, "");
}

/** The best passage whole, and the next best as far as they fit, in the page's order. */
function snippet(passages: string[], terms: string[]): string {
  const matches = (passage: string): number => {
    const words = new Set(passage.split(/[^\p{L}\p{N}]+/u).map(termOf));
    return terms.filter((term) => words.has(term)).length;
  };
  const chosen: string[] = [];
  for (const passage of passages.toSorted((a, b) => matches(b) - matches(a))) {
    if (chosen.length === 0 || [...chosen, passage].join(" ").length <= snippetChars) chosen.push(passage);
  }
  return passages.filter((passage) => chosen.includes(passage)).join(" ");
}
