import { withoutFormatRequest } from "../../../core/answers/format.js";
import { GaiaError } from "../../../core/contract/errors.js";
import type { Question } from "../../../core/contract/solver.js";
import type { ToolContext } from "../../../core/contract/tool.js";
import { copiesOf, speaksOfAnswers } from "./leak-question.js";
import { decodeUrl, holdsMark, wordsOf } from "./leak-text.js";

/** Its message is for the model, and says nothing of what the page held. */
export class LeakWithheld extends GaiaError {
  override name = "LeakWithheld";
  constructor() {
    super("This page is withheld, because it may hold the benchmark's answers. Work from primary sources instead.");
  }
}

const HUB = /huggingface[.-]co|\bhf\.co\b|hf-mirror\.com|modelscope\.(cn|ai)/;
const CODE_HOST = /github|gitlab|gitee\.com|jsdelivr\.net|deepwiki\.com|sourcegraph\.com|kaggle\.com/;
const GAIA = /(?<![a-z])gaia(?=bench|agent|eval|[^a-z]|$)/;
/** A repository that is named for it, such as `GAIA_traces`, or a list of its tasks. */
const GAIA_REPOSITORY = /(\/(datasets|spaces)\/|dataset=)[^/]{1,100}\/(gaia(?![a-z])|[^/]{0,100}[-_]gaia(\/|&|$))/;
const BENCHMARK_WORDS =
  /(?<![a-z])(gaia)?(agents?|bench(marks?)?|evals?|evaluation|answers?|submissions?|trajector(y|ies)|traces?|leaderboard|level[-_]?[123])(?![a-z])|metadata\.jsonl|validation.{0,300}\.(jsonl?|csv|parquet)/;
/** The space telescope, the town, the hypothesis and the blockchain of that name are fair subjects of research. */
const OTHER_GAIA =
  /(?<![a-z])(e?dr\d|stars?|stellar|astro[a-z]*|esa|galax[a-z]*|spectra|photometry|spacecraft|telescope|hypothesis|nova[-_ ]de[-_ ]gaia|cosmos\/gaia|mozilla-b2g)(?![a-z])/;

/** A URL is a known dump when it matches every pattern of a row, anywhere, so that an archive's copy matches too. */
const KNOWN_DUMPS: RegExp[][] = [
  [HUB, /\/gaia-benchmark|=gaia-benchmark/],
  [/hal[.-]cs[.-]princeton[.-]edu/],
  [/harbor-{1,2}index[.-]org/],
  [/\/2023\/(validation|test)\/metadata[.\w]*\.(jsonl|parquet)/],
  [HUB, /agents-course\/unit4|final[-_]assignment/],
  [/\.hf\.space/, /unit4|final-assignment/],
];
/** The same for URLs that only hold the name, unless they are about something else of that name. */
const LIKELY_DUMPS: RegExp[][] = [
  [/gaia[-_]benchmark/],
  [HUB, GAIA_REPOSITORY],
  [HUB, /\/(datasets|spaces)\/|dataset=/, GAIA, BENCHMARK_WORDS],
  [/\.hf\.space/, GAIA],
  [CODE_HOST, GAIA, BENCHMARK_WORDS],
];

export function leakInUrl(url: string, question: Question): string | undefined {
  const parsed = URL.canParse(url) ? new URL(url).href : url;
  const spelling = decodeUrl(parsed)
    .toLowerCase()
    .replace(/\/{2,}/g, "/");
  const isIn = (rows: RegExp[][]): boolean => rows.some((row) => row.every((pattern) => pattern.test(spelling)));
  if (isIn(KNOWN_DUMPS) || (isIn(LIKELY_DUMPS) && !OTHER_GAIA.test(spelling))) return "is a known answer dump";
  return question.leakMarks && holdsMark(spelling, question.leakMarks) ? "is named after the task's id" : undefined;
}

/**
 * Why a text is a leak, if it is one. `echoes` are what the model itself sent to the page (its URL, typed text): a
 * search page repeats those, which is no leak unless the page also speaks of answers as a dump does.
 */
export function leakInText(text: string, question: Question, echoes: readonly string[] = []): string | undefined {
  if (question.leakMarks && holdsMark(text, question.leakMarks)) return "holds the task's id";
  const asked = withoutFormatRequest(question.text);
  const copies = copiesOf(asked, text);
  if (copies.length === 0) return undefined;
  // A URL's own words count here, since it may hold a query.
  const sent = ` ${echoes.map((echo) => wordsOf(decodeUrl(echo).replace(/^https?:\/\/[^/]+|\+/g, " ")).join(" ")).join(" ")} `;
  const isEchoed = copies.flatMap(({ pieces }) => pieces).every((piece) => sent.includes(` ${piece.join(" ")} `));
  return isEchoed && !speaksOfAnswers(text, asked) ? undefined : "holds the question word for word";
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
