import { GaiaError, messageOf } from "../../../../core/contract/errors.js";
import type { Image, ToolContext } from "../../../../core/contract/tool.js";
import { which } from "../../../../core/process/which.js";
import type { MediaReaders, Reading } from "../media-readers.js";
import { lastLine, runProgram } from "../program.js";
import type { Source } from "../source.js";

/** Something to look at. It is drawn only once it is known who looks, since OCR wants more pixels than a model. */
export interface Sight {
  draw(side: number, zoom: number): Promise<Image[]>;
  /** For the vision model. */
  question: string;
}

const ocrSide = 3000;
const ocrZoom = 2;

export const blind =
  "This model has no vision, no vision model is set (GAIA_VISION_MODEL) and tesseract is not installed";

export function canPutInWords({ vision, host }: MediaReaders): boolean {
  return vision !== undefined || which(host, "tesseract") !== undefined;
}

/** To the model itself when it has vision, else in words. */
export async function show(senses: MediaReaders, sight: Sight, context: ToolContext): Promise<Reading> {
  if (senses.sees) return { markdown: "", images: await sight.draw(senses.settings.imageSide, 1) };
  return { markdown: await putInWords(senses, sight, context) };
}

/** Through the vision model, else by OCR. */
export async function putInWords(senses: MediaReaders, sight: Sight, context: ToolContext): Promise<string> {
  const tesseract = which(senses.host, "tesseract");
  let failure = "";
  if (senses.vision) {
    const images = await sight.draw(senses.settings.imageSide, 1);
    try {
      return `[As a vision model reads it.]\n${await senses.vision(images, sight.question, context)}`;
    } catch (error) {
      if (!tesseract || context.signal.aborted) throw error;
      failure = `${messageOf(error)} `;
    }
  }
  if (!tesseract) throw new GaiaError(`${blind}, so pictures cannot be read.`);
  const texts: string[] = [];
  for (const image of await sight.draw(ocrSide, ocrZoom))
    texts.push(await recognise(senses, tesseract, image, context.signal));
  const text = texts.length > 1 ? texts.map((one, at) => `Picture ${at + 1}: ${one}`).join("\n") : texts[0];
  return `[${failure}This is only OCR: it may misread text, and it sees no shapes, colours or objects.]\n${text}`;
}

async function recognise(senses: MediaReaders, tesseract: string, image: Image, signal: AbortSignal): Promise<string> {
  // Mode 4 keeps a table's rows together. Mode 11 finds scattered words where that finds none.
  for (const mode of ["4", "11"]) {
    const { succeeded, output, log } = await runProgram(
      senses,
      tesseract,
      ["stdin", "stdout", "--psm", mode],
      signal,
      image.bytes,
    );
    if (!succeeded) throw new GaiaError(`OCR failed: ${lastLine(log)}`);
    const text = output
      .toString()
      .replace(/\n\s*\n/g, "\n")
      .trim();
    if (text) return text;
  }
  return "(no text found)";
}

/** What to ask the vision model when the main model asked nothing in particular. */
export function describing(what: string, look: string | undefined, { question }: ToolContext): string {
  if (look) return `This is ${what}. ${look}`;
  return (
    `This is ${what}. Describe it for someone who cannot see it. Copy all text and numbers exactly, with tables as ` +
    `rows, and give colours, counts and positions. They need it for this task, which you must not solve:\n${question.text.slice(0, 2000)}`
  );
}

export async function readImage(
  senses: MediaReaders,
  source: Source,
  look: string | undefined,
  context: ToolContext,
): Promise<Reading> {
  let size = "";
  const draw = async (side: number, zoom: number): Promise<Image[]> => {
    const { image, width, height } = await senses.pool("image", [source, side, zoom], context.signal);
    size = `${width}×${height} pixels`;
    return [image];
  };
  const { markdown, images } = await show(senses, { draw, question: describing("an image", look, context) }, context);
  const hint =
    !images && senses.vision && !look ? '\n[To ask about a detail, use read_file with look="your question".]' : "";
  return { markdown: `${source.name} is an image of ${size}.\n${markdown}${hint}`.trimEnd(), images };
}
