import { oneLine } from "../../core/text/terminal-text.js";
import { shortId } from "../../green/analysis/wording.js";
import { type Opinion, opinionCauses } from "../../green/store/opinions.js";
import { columns, indent, paragraphs } from "./layout.js";

/** By cause, the commonest first. */
export function opinionsView(opinions: readonly Opinion[]): string {
  const line = ({ task_id, repeat_index, step, advice }: Opinion): string[] => [
    oneLine(shortId(task_id), 40) + (repeat_index > 0 ? ` repeat ${repeat_index}` : ""),
    step === null ? "" : `step ${step}`,
    advice,
  ];
  const groups = Object.entries(opinionCauses)
    .map(([cause, [label]]) => ({ label, own: opinions.filter((opinion) => opinion.cause === cause) }))
    .filter(({ own }) => own.length > 0)
    .sort((a, b) => b.own.length - a.own.length);
  const models = oneLine([...new Set(opinions.map(({ model }) => model))].join(", "), 200);
  return paragraphs(
    ...groups.map(({ label, own }) => `${label}: ${own.length}\n${indent(columns(own.map(line)))}`),
    `This is a model's opinion (${models}). It may be wrong, and changes no score.`,
  );
}
