import { executor, purple } from "../support/agents.js";
import { calls, questionIn, scriptedModel } from "../support/model.js";

const question = "How many ferries are there?";

/**
 * The kinds of GAIA green that other teams run. `read` gets a reply as `{kind, state, parts}`, where `parts` are the
 * Message's, or the Task's status parts and then its artifacts'. Each must come to exactly `42`.
 */
export const otherGreens = [
  {
    kind: "asks for tags and takes the last",
    text: `${question}\n\nGive your final answer in <answer></answer> tags.`,
    read: (reply) => [...joined(reply).matchAll(/<answer>(.*?)<\/answer>/gs)].at(-1)?.[1] ?? joined(reply),
  },
  {
    kind: "sends a label and a file, and scores the whole reply",
    text: `User query: ${question} See the attached file.`,
    file: { name: "ferries.txt", mimeType: "text/plain", bytes: Buffer.from("There are 42.").toString("base64") },
    read: joined,
  },
  {
    kind: "sends the bare question and refuses a data part",
    text: question,
    read: (reply) => (reply.parts.every((part) => "text" in part) ? joined(reply) : "a data part"),
  },
  {
    kind: "needs a Message and takes its first text part",
    text: question,
    read: ({ kind, parts }) => (kind === "message" ? parts[0].text : "a Task"),
  },
];

/** The templates' messenger raises on any other state, and puts no separator between parts. */
function joined({ state = "completed", parts }) {
  return state === "completed" ? parts.map(({ text }) => text).join("") : state;
}

/** Our whole executor, on a model that talks around its answer, and that gets an attachment's number from the file. */
export async function talkativePurple() {
  const model = await scriptedModel((body) => {
    const seen = /There are (\d+)\./.exec(JSON.stringify(body.messages))?.[1];
    if (!seen && questionIn(body).includes("attached")) return calls(["read_file", { path: "ferries.txt" }]);
    return `I counted 41 and then one more.\n\n<answer>${seen ?? 42}</answer>`;
  });
  return purple((await executor(model.env)).solver);
}
