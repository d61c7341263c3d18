import { z } from "zod";
import { defineTool } from "../../../core/contract/tool.js";
import { attachedFile } from "../attached-file.js";
import type { ToolMaker } from "../kit.js";
import { pagesInput } from "../paging/paging.js";
import { openReader } from "./reader.js";

const shortInput = z.object({
  path: z.string(),
  page: z.coerce.number().optional(),
  find: z.string().optional().describe("Words to search for"),
  look: z.string().optional().describe("Question about an image, or about PDF page `page` as an image"),
});

export const readFile: ToolMaker = ({ settings, model }) => {
  const reader = openReader(settings, model);
  const tool = defineTool({
    name: "read_file",
    description:
      "Read a task file: document, sheet, slides, email, archive, image, audio or video. A path may go on inside a file: data.zip/a.csv. Zoom in to read small details.",
    input: shortInput.extend({
      page: z.coerce.number().optional().describe("Page of a long result"),
      pages: pagesInput.describe('PDF pages or slides: "71-72". With look, many make one contact sheet'),
      look: z.string().optional().describe("Question about an image, or about PDF pages as an image"),
      region: z
        .preprocess((given) => (Array.isArray(given) ? given.join() : given), z.string())
        .optional()
        .describe("x0,y0,x1,y1 in the original's pixels: zoom into an image, frame or PDF page"),
      time: z.string().optional().describe("1:23 for a video's frame, or 1:20-1:30 for frames and speech"),
      encoding: z.string().optional().describe("Only if a text's letters came out wrong, e.g. windows-1250"),
    }),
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
