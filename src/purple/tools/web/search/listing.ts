import type { SearchResult } from "./provider.js";

const MAX_SNIPPET_CHARS = 500;
const MAX_BOX_CHARS = 1200;

/** A box, or a result under its number in the whole search. */
export function entryText({ title, url, snippet, date, box }: SearchResult, number: number): string {
  const heading = box
    ? `${box}: ${cut(title, MAX_SNIPPET_CHARS)}`.trim()
    : `${number}. ${cut(title, MAX_SNIPPET_CHARS)}`;
  const text = cut(snippet, box ? MAX_BOX_CHARS : MAX_SNIPPET_CHARS);
  return [heading, url, date ? `${date}: ${text}` : text].filter(Boolean).join("\n").trim();
}

function cut(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit).toWellFormed()}…` : text;
}

/** Whole entries only, since half a URL is worse than none. */
export function listing(remarks: readonly string[], entries: readonly string[], maxChars: number): string {
  for (let shown = entries.length; ; shown--) {
    const rest =
      shown < entries.length ? [`[${entries.length - shown} more do not fit. Use max_results=${shown} and page.]`] : [];
    const text = [...remarks, ...entries.slice(0, shown), ...rest].join("\n\n");
    if (text.length <= maxChars || shown <= 1) return text;
  }
}
