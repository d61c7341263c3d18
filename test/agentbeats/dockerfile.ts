import { projectFile } from "./support.js";

/** The stages of an agent's Dockerfile, each a list of `[instruction, rest of the line]`. */
export function stagesOf(agent) {
  const lines = projectFile(`Dockerfile.gaia-${agent}`).replace(/\\\n/g, " ").split("\n");
  const stages = [];
  for (const line of lines.filter((each) => /^[A-Z]/.test(each))) {
    const [, instruction, rest] = /^(\w+) +(.*)/.exec(line);
    if (instruction === "FROM") stages.push([]);
    else stages.at(-1)?.push([instruction, rest]);
  }
  return stages;
}

export function lastOf(stage, wanted) {
  return stage.findLast(([instruction]) => instruction === wanted)[1];
}

export const images = [
  { agent: "evaluator", colour: "green" },
  { agent: "executor", colour: "purple" },
];
