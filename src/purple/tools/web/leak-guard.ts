import { withoutFormatRequest } from "../../../core/answers/format.js";
import { GaiaError } from "../../../core/contract/errors.js";
import type { Question } from "../../../core/contract/solver.js";
import type { ToolContext } from "../../../core/contract/tool.js";
import { decodeUrl, holdsMark, runsIn, tellingRuns, wordsOf } from "./leak-text.js";

/** Its message is for the model, and says nothing of what the page held. */
export class LeakWithheld extends GaiaError {
  override name = "LeakWithheld";
  constructor() {
    super("This page is withheld, because it may hold the benchmark's answers. Work from primary sources instead.");
  }
}

const hub = /huggingface[.-]co|\bhf\.co\b|hf-mirror\.com|modelscope\.(cn|ai)|kaggle\.com/;
const codeHost = /github|gitlab|gitee\.com|jsdelivr\.net|deepwiki\.com|sourcegraph\.com/;
// The space telescope of the same name is a fair subject of research.
const gaia = /(?<![a-z])gaia(?![-_ ]?e?dr\d)/;

/** A URL is a known dump when it matches every pattern of a row, anywhere, so that an archive's copy matches too. */
const knownDumps: RegExp[][] = [
  [/gaia[-_]benchmark/],
  [/hal[.-]cs[.-]princeton[.-]edu/],
  [/harbor-{1,2}index[.-]org/],
  [/\/2023\/(validation|test)\/metadata[.\w]*\.(jsonl|parquet)/],
  [hub, /\/(datasets|spaces)\/|dataset=/, gaia],
  [hub, /agents-course\/unit4|final[-_]assignment/],
  [/\.hf\.space/, /gaia|unit4|final-assignment/],
  [codeHost, gaia, /agent|bench|eval|validation|answer|submission|trajector|metadata\.jsonl/],
];

const dumpWords = /\b(gaia|(final|correct|gold|expected|true|model) answer|answer key|ground truth|task id)\b/g;

/** Why a URL is a leak, if it is one. */
export function leakInUrl(url: string, question: Question): string | undefined {
  const parsed = URL.canParse(url) ? new URL(url).href : url;
  const spelling = decodeUrl(parsed)
    .toLowerCase()
    .replace(/\/{2,}/g, "/");
  if (knownDumps.some((row) => row.every((pattern) => pattern.test(spelling)))) return "is a known answer dump";
  return question.leakMarks && holdsMark(spelling, question.leakMarks) ? "is named after the task's id" : undefined;
}

/**
 * Why a text is a leak, if it is one. `echoes` are what the model itself sent to the page (its URL, typed text): a
 * search page repeats those, which is no leak unless the page also speaks of answers as a dump does.
 */
export function leakInText(text: string, question: Question, echoes: readonly string[] = []): string | undefined {
  if (question.leakMarks && holdsMark(text, question.leakMarks)) return "holds the task's id";
  const asked = withoutFormatRequest(question.text);
  const runs = tellingRuns(asked);
  if (runs.length === 0) return undefined;
  const found = runsIn(text, runs);
  if (found.length === 0) return undefined;
  const sent = echoes.map(decodeUrl).join(" ");
  const onlyEchoes = runsIn(sent, found).length === found.length && !speaksOfAnswers(text, asked);
  return onlyEchoes ? undefined : "holds the question word for word";
}

/** Words of the question itself do not count, since an echo holds those. */
function speaksOfAnswers(text: string, asked: string): boolean {
  const own = wordsOf(asked).join(" ");
  return (wordsOf(text).join(" ").match(dumpWords) ?? []).some((phrase) => !own.includes(phrase));
}

/** The verdicts for one attempt. Each leak that it meets goes into the trace as a `leak` note. */
export interface LeakGuard {
  /** Throws `LeakWithheld`. Call it before a request, and again for each redirect. */
  checkUrl(url: string): void;
  /** Throws `LeakWithheld`. Give it the whole page, and whatever the model typed into that page. */
  checkPage(url: string, text: string, typed?: readonly string[]): void;
  /** The same verdict without the throw, for one search result among several. */
  withholds(url: string, text: string, typed?: readonly string[]): boolean;
}

export function leakGuard(on: boolean, { question, emit }: Pick<ToolContext, "question" | "emit">): LeakGuard {
  const withholds = (url: string, text: string, typed: readonly string[] = []): boolean => {
    const reason = on && (leakInUrl(url, question) ?? (text && leakInText(text, question, [url, ...typed])));
    if (reason) emit({ type: "note", kind: "leak", text: `Withheld ${url.slice(0, 500)}: it ${reason}.` });
    return Boolean(reason);
  };
  const checkPage = (url: string, text: string, typed?: readonly string[]): void => {
    if (withholds(url, text, typed)) throw new LeakWithheld();
  };
  return { withholds, checkPage, checkUrl: (url) => checkPage(url, "") };
}
