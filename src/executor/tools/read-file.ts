import { z } from "zod";
import { defineTool } from "../../contract/tool.js";
import { openReader } from "../../documents/reader.js";
import type { ToolMaker } from "./kit.js";

export const readFile: ToolMaker = ({ env, model }) => {
  const reader = openReader(env, model);
  const tool = defineTool({
    name: "read_file",
    description: "Read a task file: document, sheet, zip, image, audio or video.",
    input: z.object({
      path: z.string(),
      page: z.coerce.number().optional(),
      find: z.string().optional().describe("Words to search for"),
      look: z.string().optional().describe("Question about an image, or about PDF page `page` as an image"),
    }),
    run: ({ path, ...view }, context) => reader.read(path, view, context),
    example: {
      question: "On which day does the choir rehearse, according to the attached file notes.txt?",
      input: { path: "notes.txt" },
      result: "Hall bookings\nChess club: Monday\nChoir: Thursday",
      answer: "Thursday",
    },
  });
  return { tool };
};
