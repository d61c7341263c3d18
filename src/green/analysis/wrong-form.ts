import { tolerant } from "../../core/answers/scorers.js";

const NUMBER = /-?\d[\d,]*(?:\.\d+)?/g;
/** Percent, thousands, millions and billions. */
const SCALES = [1e2, 1e3, 1e6, 1e9];
const MAX_UNIT_WORDS = 3;
const smallNumbers =
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty".split(
    " ",
  );

/** Whether a wrong answer has the gold's value: with a unit or an article, at another scale, unrounded or in another order. */
export function isWrongForm(answer: string, gold: string): boolean {
  const [given, wanted] = [numberIn(answer), /^-?\d+(\.\d+)?$/.test(gold.trim()) ? gold.trim() : undefined];
  if (wanted !== undefined) return given !== undefined && isSameNumber(given, wanted);
  return tolerant(answer, gold) || (itemsOf(gold) !== "" && itemsOf(answer) === itemsOf(gold));
}

/** The one number of a short answer. */
function numberIn(answer: string): number | undefined {
  const spelled = smallNumbers.indexOf(answer.trim().toLowerCase());
  if (spelled >= 0) return spelled;
  const [only, second] = answer.match(NUMBER) ?? [];
  const words = answer.replace(NUMBER, "").match(/\p{L}+/gu) ?? [];
  if (only === undefined || second !== undefined || words.length > MAX_UNIT_WORDS) return undefined;
  return /^-?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$/.test(only) ? Number(only.replaceAll(",", "")) : undefined;
}

function isSameNumber(given: number, gold: string): boolean {
  const decimals = Math.min(gold.split(".")[1]?.length ?? 0, 20);
  if (Number(given.toFixed(decimals)) === Number(gold)) return true;
  const isGold = (value: number): boolean => Math.abs(value / Number(gold) - 1) < 1e-9;
  return SCALES.some((scale) => isGold(given * scale) || isGold(given / scale));
}

function itemsOf(text: string): string {
  const bare = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
  const items = bare
    .split(/[,;\n]|\band\b/)
    .map((item) => item.replace(/\b(the|an?) (?=\S)|(?!-\d|\.\d)[^\p{L}\p{N}]/gu, ""));
  return items.filter(Boolean).sort().join();
}
