import { extractAnswer } from "../../../src/core/answers/extract.js";

/** The routes of a llama-server. */
export function llama({ slots = 1, window = 32_768, tools = true } = {}) {
  const props = { default_generation_settings: { n_ctx: window }, total_slots: slots };
  return { "/props": { ...props, chat_template_caps: { supports_tools: tools } } };
}

export const says = (answer) => `<answer>${answer}</answer>`;

export const answerOf = (attempt) => extractAnswer(attempt.reply);

export function notes({ events }, kind) {
  return events.filter((event) => event.kind === kind).map(({ text }) => text);
}

/** A step that never answers, and counts the callers who hang up. */
export function hanging() {
  const step = (_, response) => {
    step.started++;
    response.on("close", () => step.closed++);
  };
  return Object.assign(step, { started: 0, closed: 0 });
}
