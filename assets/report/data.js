import { byId } from "./dom.js";

/** A task with its attempts and traces, as `src/green/report/task-data.ts` wrote it. A public report has none. */
export async function loadTask(index) {
  const block = byId(`task-${index}`);
  if (!block) return null;
  if (block.type === "application/json") return JSON.parse(block.textContent);
  const stream = new Blob([bytesOf(block.textContent)]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function bytesOf(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const binary = atob(base64);
  return new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
}

const searchTexts = new Map();

/** Everything that was said in a task, in lower case. */
export function searchTextOf(index) {
  if (!searchTexts.has(index)) searchTexts.set(index, loadTask(index).then(spokenIn));
  return searchTexts.get(index);
}

function spokenIn(data) {
  if (!data) return "";
  const { question, gold, file_name, steps } = data.task;
  const attempts = data.runs.flatMap((run) => run.attempts);
  const said = attempts.flatMap(({ answer, reply, error, trace }) => [answer, reply, error, ...trace.flatMap(textsOf)]);
  return [question, gold, file_name, steps, ...said].join("\n").toLowerCase();
}

function textsOf({ text, thinking, output, member, call, calls = [call] }) {
  return [text, thinking, output, member, ...calls.flatMap((each) => [each?.name, each?.arguments])];
}
