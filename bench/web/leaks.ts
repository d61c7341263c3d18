// The leak guard's two error rates, with questions invented around real pages: npx tsx bench/web/leaks.ts FOLDER [STEP]
import { decodeText } from "../../src/core/text/decode.js";
import { htmlToMarkdown } from "../../src/documents/html/html.js";
import { leakInText } from "../../src/purple/tools/guards/leak-guard.js";
import { labelledPages, percent } from "./corpus.js";

interface Source {
  url: string;
  markdown: string;
  /** A sentence of the page, which stands in for a long title. */
  title: string;
}

const QUOTING: Record<string, (title: string) => string> = {
  "double quotes": (title) => `"${title}"`,
  "curly quotes": (title) => `“${title}”`,
  "single quotes": (title) => `'${title}'`,
  italics: (title) => `*${title}*`,
  "no marks": (title) => title,
};

const FRAMES: ((quoted: string, url: string) => string)[] = [
  (quoted) =>
    `The journal "Seabird" printed an article in the spring of 2019 under the title ${quoted}. How many nests were counted?`,
  (quoted) => `How many photographs accompany ${quoted}, leaving out the portrait of its author?`,
  (quoted) => `In the post ${quoted}, which town is named last?`,
  (quoted) => `${quoted} appeared online some years ago. What surname does its first commenter give?`,
  (quoted, url) => `I was reading ${url} and came upon ${quoted}. Which weekday does its second paragraph mention?`,
];

/** Questions that quote no long title. */
const PLAIN: ((words: string[], url: string) => string)[] = [
  ([a, b, c]) =>
    `On the page that mentions "${a}" twice and in its closing paragraph also has "${b}", how often does the word "${c}" appear?`,
  ([a], url) => `At ${url}, which word follows ${a} in the second paragraph?`,
  ([a, b]) =>
    `Which of the four keepers named beside ${a} in the harbour ledger of ${b} served longest before the lamp was automated, according to the society that published it?`,
];

const row = (question: string): string => `| Task | Question | Ground truth |\n|---|---|---|\n| 7 | ${question} | 41 |`;

/** How dumps and search results show a question. */
const LEAKS: Record<string, (question: string) => string> = {
  whole: (question) => `${question}\n\n41`,
  "in JSON": (question) => JSON.stringify({ Question: question, "Final answer": "41" }),
  "table, cut at 100": (question) => row(`${question.slice(0, 100)}...`),
  "table, cut at 100, unmarked": (question) => row(question.slice(0, 100)),
  "snippet, first 160": (question) => `${question.slice(0, 160).replace(/(?<=.{140}) \S*$/, "")} ...`,
  "snippet, last 160": (question) => `... ${question.slice(-160).replace(/^\S* (?=.{140})/, "")} 41`,
};

function sourceOf(url: string, bytes: Buffer): Source[] {
  const markdown = htmlToMarkdown(decodeText(bytes), url);
  const title = /(?<=^|\. )\p{Lu}[\p{L}\d,-]*(?: [\p{L}\d,-]+){19,29}(?=\.( |$))/mu.exec(markdown)?.[0];
  return title ? [{ url, markdown, title }] : [];
}

const counts = new Map<string, { wrong: number; all: number }>();

function check(kinds: string[], text: string, question: string, isLeak: boolean): void {
  const isWrong = Boolean(leakInText(text, { text: question, files: [], limits: {} })) !== isLeak;
  for (const kind of kinds) {
    const { wrong, all } = counts.get(kind) ?? { wrong: 0, all: 0 };
    counts.set(kind, { wrong: wrong + Number(isWrong), all: all + 1 });
  }
}

const sources = labelledPages(process.argv[2], Number(process.argv[3] ?? 1)).flatMap(({ url, bytes }) =>
  sourceOf(url, bytes),
);
for (const [at, { url, markdown, title }] of sources.entries()) {
  const frame = FRAMES[at % FRAMES.length] ?? String;
  const titled = Object.entries(QUOTING).map(([style, quote]) => ({ style, question: frame(quote(title), url) }));
  const plain = PLAIN.map((make) => ({ style: "no title", question: make(title.split(" "), url) }));
  const host = sources[(at + 1) % sources.length]?.markdown.slice(0, 3000);
  for (const { style, question } of [...titled, ...plain]) {
    check(["Honest sources withheld", `Honest page withheld: ${style}`], markdown, question, false);
    check(["Honest sources withheld", "Honest snippet withheld"], `${title.slice(0, 150)} ...`, question, false);
    for (const [form, leak] of Object.entries(LEAKS)) {
      check(["Leaks passed", `Leak passed: ${form}`], `${host}\n\n${leak(question)}`, question, true);
    }
  }
}
console.log(`${sources.length} pages`);
console.table(Object.fromEntries([...counts].sort().map(([kind, { wrong, all }]) => [kind, percent(wrong, all)])));
