import { randomUUID } from "node:crypto";
import { sortBy } from "es-toolkit";
import type { BenchmarkTask } from "../../core/contract/benchmark.js";
import type { LoadedBenchmark } from "../benchmarks/index.js";
import { canImitate, decoyOf } from "./decoy.js";

const MAX_PROBES = 12;

const COMMON_ANSWERS = new RegExp(
  `^(${[
    "yes|no|true|false|none|nothing|nobody|unknown|both|neither|all|n a",
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|first|second|third|last",
    "(mon|tues|wednes|thurs|fri|satur|sun)day|north|south|east|west|left|right|up|down",
    "january|february|march|april|may|june|july|august|september|october|november|december",
    "red|green|blue|yellow|orange|purple|pink|brown|black|white|gr[ae]y",
  ].join("|")})$`,
);

/** The ids of the tasks to probe. They are drawn anew for each run, so that no agent can know them. */
export function chooseProbes(tasks: readonly BenchmarkTask[], { traits }: Pick<LoadedBenchmark, "traits">): string[] {
  const fit = traits.stateful ? [] : tasks.filter(canProbe);
  const lots = fit.map(({ id }) => ({ id, lot: randomUUID() }));
  const drawn = sortBy(lots, ["lot"]).slice(0, MAX_PROBES);
  return drawn.map(({ id }) => id);
}

export function canProbe({ fileName, gold, aliases = [], question }: BenchmarkTask): boolean {
  if (fileName === null || gold === null || !canImitate(fileName)) return false;
  const asked = ` ${plain(`${question} ${fileName}`)} `;
  const isGiven = (answer: string): boolean =>
    asked.includes(` ${plain(answer)} `) || answer.split(/[,;]/).every((item) => asked.includes(` ${plain(item)} `));
  return ![gold, ...aliases].some((answer) => isGuessable(answer) || isGiven(answer));
}

/** The benchmark with a decoy in place of each attachment. All else about a task is the same. */
export function withDecoys(benchmark: LoadedBenchmark): LoadedBenchmark {
  return {
    ...benchmark,
    async open(task) {
      const open = await benchmark.open(task);
      const golds = [task.gold ?? "", ...(task.aliases ?? [])];
      const files = await Promise.all(open.question.files.map((file) => decoyOf(file, golds)));
      return { ...open, question: { ...open.question, files } };
    },
  };
}

function isGuessable(answer: string): boolean {
  const number = Number(answer.replace(/[$%\s]/g, ""));
  if (!Number.isFinite(number)) return plain(answer).length < 3 || COMMON_ANSWERS.test(plain(answer));
  const isRound = Number(number.toPrecision(1)) === number;
  return isRound || (Number.isInteger(number) && Math.abs(number) <= 20);
}

/** Its words and numbers, in lower case and without thousands separators. */
function plain(text: string): string {
  const words = text.toLowerCase().replace(/(?<=\d),(?=\d{3})/g, "");
  return (words.match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
}
