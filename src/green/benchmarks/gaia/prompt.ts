import { posix } from "node:path";
import { escapeRegExp } from "es-toolkit";
import { extractAnswer } from "../../../core/answers/extract.js";
import { formatRequestOpening } from "../../../core/answers/format.js";
import type { BenchmarkTask, Grader, OpenTask } from "../../../core/contract/benchmark.js";
import type { Attachment } from "../../../core/contract/solver.js";

/** An id such as `7` is also part of innocent text. */
const MIN_DISTINCTIVE_CHARS = 12;
const formatRequest = [
  formatRequestOpening,
  "a number, as few words as possible, or a comma-separated list of these.",
  "Unless asked, use no units, thousands separators, articles or abbreviations, and spell out digits within text.",
  "End with the answer alone in <answer></answer> tags.",
].join(" ");

/** A task that is sent as GAIA's are, and whose answer the run's scorer compares with the gold. */
export function gradedTask(task: BenchmarkTask, files: Attachment[], grade: Grader): OpenTask {
  return {
    question: { text: promptFor(task), files },
    async judge({ reply }, judging) {
      const predicted = extractAnswer(reply);
      if (task.gold === null) return { predicted, correct: null };
      return { predicted, ...(await grade(predicted, task.gold, task, judging)) };
    },
    close: async () => {},
  };
}

/** The question as an agent gets it. Where it mentions its attachment, it does so by the name that is sent. */
export function promptFor(task: BenchmarkTask): string {
  let question = task.question.trimEnd();
  if (task.fileName) question = replaceWord(question, task.fileName, sentName(task, task.fileName));
  if (task.id.length >= MIN_DISTINCTIVE_CHARS) question = withoutId(question, task.id);
  return `${question}\n\n${formatRequest}`;
}

/** GAIA names an attachment after its task's id, with which an agent could look the answer up. */
export function sentName(task: BenchmarkTask, fileName: string): string {
  const { name, ext } = posix.parse(fileName);
  return posix.basename(fileName) === task.id ? `attachment${ext}` : withoutId(name, task.id) + ext;
}

function withoutId(text: string, id: string): string {
  if (!text.toLowerCase().includes(id.toLowerCase())) return text;
  if (id.length >= MIN_DISTINCTIVE_CHARS) return text.replace(new RegExp(escapeRegExp(id), "gi"), "attachment");
  return replaceWord(text, id, "attachment");
}

function replaceWord(text: string, word: string, replacement: string): string {
  return text.replace(new RegExp(`(?<![a-z\\d])${escapeRegExp(word)}(?![a-z\\d])`, "gi"), () => replacement);
}
