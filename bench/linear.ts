import { extractAnswer } from "../src/core/answers/extract.js";
import { scorers } from "../src/core/answers/scorers.js";
import { repairedArguments } from "../src/core/model/repair/arguments.js";
import { findTextCalls } from "../src/core/model/repair/text-calls.js";
import { splitThinking } from "../src/core/model/repair/thinking.js";
import { oneLine } from "../src/core/text/terminal-text.js";
import { webPageToMarkdown } from "../src/documents/html/html.js";
import { isWrongForm } from "../src/green/analysis/diagnosis.js";
import { spanFinder } from "../src/green/analysis/gold.js";
import { leakInText, leakInUrl } from "../src/purple/tools/guards/leak-guard.js";
import { findPassages } from "../src/purple/tools/paging/find.js";
import { splitPages, tableHeads } from "../src/purple/tools/paging/pages.js";
import type { Finding, Row } from "./row.js";

const CHARS = 50_000;
/** Four times the text takes four times as long in linear time, and sixteen times in quadratic. */
const MAX_GROWTH = 9;
const NOTICEABLE_MS = 150;

const asked = "Which harbour on the northern coast logged the calmest water during the long winter survey of 1921?";
const question = { text: asked, files: [], limits: {}, leakMarks: { salt: "s", hashes: ["h"] } };
const callsAfter = (head: string) => (text: string) => findTextCalls(head + text, ["search"]);

const readers: Record<string, (text: string) => unknown> = {
  "calls in text": callsAfter(""),
  "calls after markup": callsAfter("<tool_call>"),
  "tagged arguments": callsAfter("<function=search>"),
  "keyword arguments": (text) => callsAfter("search(a=")(`${text})`),
  "JSON arguments": (text) => repairedArguments(`{"a": ${text}}`, false),
  "glued arguments": (text) => repairedArguments(text, false),
  thinking: splitThinking,
  "the answer": extractAnswer,
  scoring: (text) => [scorers.official(text, "1, b"), scorers.tolerant(text, "1, b"), isWrongForm(text, "12")],
  "the gold in a result": spanFinder("1000, a b"),
  "a terminal's line": (text) => oneLine(text, 80),
  "leaks in a page": (text) => leakInText(text, question),
  "leaks in a URL": (text) => leakInUrl(`https://huggingface.co/gaia/${text}`, question),
  "finding a phrase": (text) => findPassages(text, "a b.", () => 1),
  paging: (text) => [splitPages(text, 2000), tableHeads(text)],
  "a page": webPageToMarkdown,
};

const pieces = [
  ...[
    "\n",
    " ",
    " \n",
    "a",
    "a ",
    "1",
    "1,",
    "a.",
    "a-",
    "a=",
    "*",
    "`",
    "\\",
    "$",
    "%",
    "/",
    "&",
    "'",
    '"',
    '"\n',
    "'''",
  ],
  ...[
    "{",
    "[",
    "(",
    "{}",
    '{"a":',
    '{"a":1} ',
    "[1,",
    "<",
    "<a>",
    "</a>",
    "](",
    "[a](",
    "| a ",
    "|-|\n",
    "a:1,",
    '"a" ',
  ],
  ...[
    "<answer>",
    "</answer>",
    "final answer: ",
    "\\boxed{",
    "<think>",
    "<parameter=a>",
    "search(",
    "<search>",
    "to=a ",
  ],
  ...["<p>a", "<td>a", "<b>a</b> ", "dataset=", "validation", `${asked} `],
];

function milliseconds(read: (text: string) => unknown, piece: string, chars: number): number {
  const text = `a${piece.repeat(chars / piece.length)}x`;
  const start = performance.now();
  read(text);
  return performance.now() - start;
}

/** What reads a model's or a page's text, on texts that repeat one piece. */
export const linear: Row = async () =>
  Object.entries(readers).map(([name, read]): Finding => {
    const trials = pieces.map((piece) => {
      const short = milliseconds(read, piece, CHARS);
      const long = short > NOTICEABLE_MS / 16 ? milliseconds(read, piece, 4 * CHARS) : 4 * short;
      return { piece, long, isSlow: long > NOTICEABLE_MS && long > MAX_GROWTH * short };
    });
    const slow = trials.filter(({ isSlow }) => isSlow).map(({ piece }) => JSON.stringify(piece));
    return {
      measure: `Reading ${4 * CHARS} repetitive characters: ${name}`,
      ours: `at most ${Math.max(...trials.map(({ long }) => long)).toFixed(0)} ms`,
      beside: "a quarter of the text",
      target: `under ${MAX_GROWTH}× the time`,
      result: slow.length > 0 ? `slower on ${slow.join(", ").replaceAll("|", "\\|")}` : "linear",
      holds: slow.length === 0,
    };
  });
