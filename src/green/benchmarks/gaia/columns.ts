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
  image: ["image"],
  choices: ["choices", "options"],
  aliases: ["aliases", "answer_aliases", "accepted_answers", "possible_answers", "golden_answers"],
};

const LOOKS_LIKE_ANSWERS =
  /answer|target|solution|groundtruth|^(gold|expected|reference|correct|ideal|label|output|response|result|truth|ans$|a$)/;

/** The file's own name for each field that it has. */
export type Columns = Partial<Record<TaskField, string>>;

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
  return columns;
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
export function unusedAnswers(
  file: string,
  names: string[],
  columns: Columns,
  choices: ColumnChoices,
): string | undefined {
  const used = Object.values(columns).map((name = "") => plainName(name));
  const unused = names.filter((name) => !used.includes(plainName(name)) && LOOKS_LIKE_ANSWERS.test(plainName(name)));
  if (unused.length === 0 || choices.answer) return undefined;
  const found = `${file} has ${listed(unused)}, which may hold answers`;
  const remedy = `--columns ${JSON.stringify(`answer=${oneLine(unused[0] ?? "", 40)}`)}`;
  if (columns.answer) return `${found}, but they are taken from "${columns.answer}". To change that: ${remedy}`;
  const problem = `${found}, but no answer column is recognised, so no task would be scored. Add ${remedy}`;
  if (plainName(columns.id ?? "") === "taskid" && columns.level) return `${problem}.`;
  throw new UsageError(`${problem}, or --columns answer=none to run without scores.`);
}

function listed(names: string[]): string {
  const shown = names.slice(0, 12).map((name) => `"${oneLine(name, 30)}"`);
  return `the column${names.length === 1 ? "" : "s"} ${shown.join(", ")}${names.length > 12 ? ", …" : ""}`;
}
