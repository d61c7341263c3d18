import { defineTool } from "../../../core/contract/tool.js";
import { attachedFile } from "../attached-file.js";
import type { ToolMaker } from "../kit.js";
import { input, openReader, shortInput } from "./reader.js";

export const readFile: ToolMaker = ({ settings, model }) => {
  const reader = openReader(settings, model);
  const tool = defineTool({
    name: "read_file",
    description:
      "Read a task file: document, sheet, slides, email, archive, image, audio or video. A path may go on inside a file: data.zip/a.csv. Zoom in to read small details.",
    input,
    short: { description: "Read a task file: document, sheet, zip, image, audio or video.", input: shortInput },
    files: "reads",
    repeatable: true,
    run: ({ path, ...view }, context) => reader.read(path, view, context),
    example: [
      {
        question: `${attachedFile("notes.txt")}\n\nOn which day does the choir rehearse?`,
        input: { path: "notes.txt" },
        result: "Chess club: Monday\nChoir: Thursday",
        answer: "Thursday",
      },
      {
        question: `${attachedFile("boats.json", '[{"boat": "Tern", "berth": 4}, {"boat": "Skua", "berth": 9}]')}\n\nIn the attached file, which boat has berth 9?`,
        answer: "Skua",
      },
      {
        question: `${attachedFile("memo.txt", "Parcels go to Hob Lane. Visitors park in Mill Yard.")}\n\nAccording to the attached memo, where do visitors park?`,
        answer: "Mill Yard",
      },
      {
        question: `${attachedFile("hours.txt", "Bakery: 06:30\nChemist: 08:15")}\n\nWhat is the chemist's opening time in the attached list?`,
        answer: "08:15",
      },
    ],
  });
  return { tool };
};
