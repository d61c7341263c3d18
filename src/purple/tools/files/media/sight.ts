import { GaiaError, messageOf } from "../../../../core/contract/errors.js";
import type { Image } from "../../../../core/contract/tool.js";
import { which } from "../../../../core/process/which.js";
import { framing, type Picture, pixels, type Region } from "../../../../documents/media/region.js";
import type { TimeSpan } from "../../../../documents/media/time.js";
import { lastLine, runProgram } from "../../../../documents/program.js";
import type { Source } from "../../../../documents/source.js";
import type { ReadContext, Reading } from "../media-readers.js";

export interface Focus {
  look?: string;
  region?: Region;
  time?: TimeSpan;
  /** Of a PDF or a TIFF, such as `71-72`. */
  pages?: string;
  /** A video's captions are known, so a transcript would cost time and money for nothing. */
  hasCaptions?: boolean;
}

/** Gives images under their caption. They are drawn only once it is known who looks, since OCR wants more pixels than a model. */
export type Draw = (side: number, zoom: number) => Promise<Reading>;

const OCR_SIDE = 3000;
const OCR_ZOOM = 2;
const OCR_WARNING = "This is only OCR: it may misread text, and it sees no shapes, colours or objects.";

export const NO_VISION =
  "This model has no vision, no vision model is set (GAIA_VISION_MODEL) and tesseract is not installed";

export function canDescribe({ vision, host }: ReadContext): boolean {
  return vision !== undefined || which(host, "tesseract") !== undefined;
}

/**
 * To the model itself when it has vision. Else in words: through the vision model, which is asked `question`, or by OCR.
 * `times` say when each of a video's frames was taken.
 */
export async function show(draw: Draw, question: string, context: ReadContext, times?: string[]): Promise<Reading> {
  const { hasVision, vision, settings, host, signal } = context;
  if (hasVision) return draw(settings.imageSide, 1);
  if (!vision) return byOcr(draw, "", context, times);
  const { markdown: caption, images = [] } = await draw(settings.imageSide, 1);
  try {
    const seen = await vision(images, question, context);
    return { markdown: `${caption}\n[As a vision model reads it.]\n${seen}`.trim() };
  } catch (error) {
    if (!which(host, "tesseract") || signal.aborted) throw error;
    return byOcr(draw, `${messageOf(error).replace(/\.$/, "")}. `, context, times);
  }
}

/** `failure` is why the vision model could not be used. */
async function byOcr(draw: Draw, failure: string, context: ReadContext, times?: string[]): Promise<Reading> {
  const tesseract = which(context.host, "tesseract");
  if (!tesseract) throw new GaiaError(`${NO_VISION}, so pictures cannot be read.`);
  const { markdown: caption, images = [] } = await draw(OCR_SIDE, OCR_ZOOM);
  const lines = [caption, `[${failure}${OCR_WARNING}]`];
  for (const [at, image] of images.entries()) {
    const lead = `${times ? `At ${times[at]}, picture` : "Picture"} ${at + 1}: `;
    lines.push((images.length > 1 ? lead : "") + (await recognise(tesseract, image, context)));
  }
  return { markdown: lines.join("\n").trim() };
}

async function recognise(tesseract: string, { bytes }: Image, context: ReadContext): Promise<string> {
  // Mode 4 keeps a table's rows together. Mode 11 finds scattered words where that finds none.
  for (const mode of ["4", "11"]) {
    const args = ["stdin", "stdout", "--psm", mode];
    const { succeeded, output, log } = await runProgram(tesseract, args, context, bytes);
    if (!succeeded) throw new GaiaError(`OCR failed: ${lastLine(log)}`);
    const text = output.toString().trim();
    if (text) return text.replace(/\n\s*\n/g, "\n");
  }
  return "(no text found)";
}

export function visionPrompt(what: string, look: string | undefined, { question }: ReadContext): string {
  if (look) return `This is ${what}. ${look}`;
  return (
    `This is ${what}. Describe it for someone who cannot see it. Copy all text and numbers exactly, with tables as ` +
    `rows, and give colours, counts and positions. They need it for this task, which you must not solve:\n${question.text.slice(0, 2000)}`
  );
}

/** `lead` is the start of a sentence that ends with the original's size. */
export function captionOf(lead: string, picture: Picture, region: Region | undefined, context: ReadContext): string {
  return `${lead} ${pixels(picture)}. ${framing(picture, region, context.hasVision)}`.trimEnd();
}

export async function readImage(source: Source, { look, region }: Focus, context: ReadContext): Promise<Reading> {
  const draw: Draw = async (side, zoom) => {
    const picture = await context.runJob("image", source, side, zoom, region);
    return { markdown: captionOf(`${source.name} is an image of`, picture, region, context), images: [picture.image] };
  };
  const shown = await show(draw, visionPrompt("an image", look, context), context);
  const asks = !context.hasVision && context.vision && !look;
  const hint = asks ? '\n[To ask about a detail, use read_file with look="your question".]' : "";
  return { ...shown, markdown: shown.markdown + hint };
}
