import { GaiaError, UsageError } from "../../../core/contract/errors.js";
import { type ColumnChoices, type TaskField, taskFields } from "../../../core/settings/table/evaluation.js";
import { oneLine } from "../../../core/text/terminal-text.js";

/** For each field, GAIA's own name and then the other usual ones. */
const usualNames: Record<TaskField, string[]> = {
  question: ["Question", "problem", "prompt"],
  answer: ["Final answer", "answer", "target"],
  id: ["task_id", "id"],
  level: ["Level"],
  file: ["file_name", "file"],
  image: ["image", "images", "image_path", "image_url"],
  choices: ["choices", "options"],
  aliases: ["aliases", "answer_aliases", "accepted_answers", "possible_answers", "golden_answers"],
};

const LOOKS_LIKE_ANSWERS =
  /answer|target|solution|groundtruth|^(gold|expected|reference|correct|ideal|label|output|response|result|truth|ans$|a$)/;

/** The file's own name for each field that it has. */
export interface Columns extends Partial<Record<TaskField | "canary" | "filePath" | "notes", string>> {
  /** Where each choice has a column of its own. */
  eachChoice?: string[];
}

/** `Final answer`, `final_answer` and `FinalAnswer` are one column. */
export function plainName(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, "");
}

export function findColumn(field: TaskField, names: string[], choices: ColumnChoices): string | undefined {
  const chosen = choices[field];
  const taken = Object.values(choices).map(plainName);
  const wanted = chosen
    ? [plainName(chosen)]
    : usualNames[field].map(plainName).filter((name) => !taken.includes(name));
  return wanted.map((plain) => names.find((name) => plainName(name) === plain)).find((name) => name !== undefined);
}

export function findColumns(file: string, names: string[], choices: ColumnChoices): Columns {
  const columns: Columns = Object.fromEntries(taskFields.map((field) => [field, findColumn(field, names, choices)]));
  const absent = taskFields.find((field) => choices[field] && choices[field] !== "none" && !columns[field]);
  if (absent) throw new UsageError(`${file} has no column "${choices[absent]}" (--columns). It has ${listed(names)}.`);
  if (!columns.question) throw noQuestionColumn(file, names);
  const taken = usedColumns(columns);
  const named = (...plain: string[]): string | undefined =>
    names.find((name) => plain.includes(plainName(name)) && !taken.includes(name));
  const numbered = [..."abcdefghij"].map((letter, at) =>
    named(letter, ...["option", "choice"].flatMap((word) => [word + letter, word + (at + 1)])),
  );
  const eachChoice = numbered.slice(0, [...numbered, undefined].indexOf(undefined)).map(String);
  return {
    ...columns,
    canary: named("canary"),
    filePath: choices.file === "none" ? undefined : named("filepath"),
    notes: named("annotatormetadata"),
    eachChoice: eachChoice.length > 1 && !columns.choices && !choices.choices ? eachChoice : undefined,
  };
}

export function usedColumns(columns: Columns): string[] {
  return [...new Set<string | undefined>(Object.values(columns).flat())].filter((name) => name !== undefined);
}

export function isGaiaFormat({ id = "", level }: Columns): boolean {
  return plainName(id) === "taskid" && level !== undefined;
}

/** Names every column that goes unused. One that a task would be wrong without is an error. */
export function columnNotices(file: string, names: string[], columns: Columns, choices: ColumnChoices): string[] {
  const used = usedColumns(columns);
  const unused = names.filter((name) => !used.includes(name));
  const images = unused.filter((name) => /^image\d+$/.test(plainName(name)));
  if (images.length > 0 && !choices.image) {
    throw new UsageError(
      `${file} has ${listed(images)}, and a task takes one attachment. Choose it with --columns image=COLUMN, or image=none.`,
    );
  }
  const answers = choices.answer ? [] : unused.filter((name) => LOOKS_LIKE_ANSWERS.test(plainName(name)));
  const others = unused.filter((name) => !answers.includes(name));
  const hasNoAnswers = !columns.answer && !columns.aliases && !choices.answer && answers.length === 0;
  return [
    answers.length > 0 && unusedAnswers(file, answers, columns),
    others.length > 0 && `${file} has ${listed(others, 100)}, which neither the agent nor the scorer gets.`,
    hasNoAnswers && `${file} has no answer column, so every task is unscored. Name one with --columns answer=COLUMN.`,
  ].filter((notice) => typeof notice === "string");
}

export function noQuestionColumn(file: string, names: string[]): GaiaError {
  const has = names.length > 0 ? ` It has ${listed(names)}.` : "";
  return new GaiaError(
    `${file} has no column named question, problem or prompt.${has} Name it with --columns question=COLUMN.`,
  );
}

/**
 * What to say of a column that looks like answers and goes unused. With no answers at all, nothing could be scored, so
 * that is an error, except in GAIA's own format, where unscored tasks are usual.
 */
function unusedAnswers(file: string, unused: string[], columns: Columns): string {
  const found = `${file} has ${listed(unused)}, which may hold answers`;
  const remedy = `--columns ${JSON.stringify(`answer=${oneLine(unused[0] ?? "", 40)}`)}`;
  const taken = columns.answer ?? columns.aliases;
  if (taken) return `${found}, but they are taken from "${taken}". To change that: ${remedy}`;
  const problem = `${found}, but no answer column is recognised, so no task would be scored. Add ${remedy}`;
  if (isGaiaFormat(columns)) return `${problem}.`;
  throw new UsageError(`${problem}, or --columns answer=none to run without scores.`);
}

function listed(names: string[], most = 12): string {
  const shown = names.slice(0, most).map((name) => `"${oneLine(name, 30)}"`);
  return `the column${names.length === 1 ? "" : "s"} ${shown.join(", ")}${names.length > most ? ", …" : ""}`;
}
