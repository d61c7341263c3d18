import { GaiaError, messageOf } from "../../../../core/contract/errors.js";
import type { Image, ToolContext } from "../../../../core/contract/tool.js";
import { which } from "../../../../core/process/which.js";
import { framing, type Picture, pixels, type Region } from "../../../../documents/media/region.js";
import type { TimeSpan } from "../../../../documents/media/time.js";
import { lastLine, runProgram } from "../../../../documents/program.js";
import type { Source } from "../../../../documents/source.js";
import type { MediaReaders, Reading } from "../media-readers.js";

/** What the model asked to see. */
export interface Focus {
  /** A question about the picture. */
  look?: string;
  region?: Region;
  time?: TimeSpan;
}

/** Something to look at. It is drawn only once it is known who looks, since OCR wants more pixels than a model. */
export interface ImageRequest {
  draw(side: number, zoom: number): Promise<Image[]>;
  /** For the vision model. */
  question: string;
  /** When each picture was taken, for a video's frames. */
  labels?: string[];
}

const OCR_SIDE = 3000;
const OCR_ZOOM = 2;

export const NO_VISION =
  "This model has no vision, no vision model is set (GAIA_VISION_MODEL) and tesseract is not installed";

export function canDescribe({ vision, host }: MediaReaders): boolean {
  return vision !== undefined || which(host, "tesseract") !== undefined;
}

/** To the model itself when it has vision, else in words. */
export async function show(readers: MediaReaders, request: ImageRequest, context: ToolContext): Promise<Reading> {
  if (readers.hasVision) return { markdown: "", images: await request.draw(readers.settings.imageSide, 1) };
  return { markdown: await describeInText(readers, request, context) };
}

/** Through the vision model, else by OCR. */
export async function describeInText(
  readers: MediaReaders,
  request: ImageRequest,
  context: ToolContext,
): Promise<string> {
  const tesseract = which(readers.host, "tesseract");
  let failure = "";
  if (readers.vision) {
    const images = await request.draw(readers.settings.imageSide, 1);
    try {
      return `[As a vision model reads it.]\n${await readers.vision(images, request.question, context)}`;
    } catch (error) {
      if (!tesseract || context.signal.aborted) throw error;
      failure = `${messageOf(error).replace(/\.$/, "")}. `;
    }
  }
  if (!tesseract) throw new GaiaError(`${NO_VISION}, so pictures cannot be read.`);
  const texts: string[] = [];
  for (const image of await request.draw(OCR_SIDE, OCR_ZOOM))
    texts.push(await recognise(readers, tesseract, image, context.signal));
  const lead = (at: number): string => (request.labels ? `At ${request.labels[at]}, picture` : "Picture");
  const text = texts.length > 1 ? texts.map((one, at) => `${lead(at)} ${at + 1}: ${one}`).join("\n") : texts[0];
  return `[${failure}This is only OCR: it may misread text, and it sees no shapes, colours or objects.]\n${text}`;
}

async function recognise(readers: MediaReaders, tesseract: string, image: Image, signal: AbortSignal): Promise<string> {
  // Mode 4 keeps a table's rows together. Mode 11 finds scattered words where that finds none.
  for (const mode of ["4", "11"]) {
    const { succeeded, output, log } = await runProgram(
      readers.processes,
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
export function visionPrompt(what: string, look: string | undefined, { question }: ToolContext): string {
  if (look) return `This is ${what}. ${look}`;
  return (
    `This is ${what}. Describe it for someone who cannot see it. Copy all text and numbers exactly, with tables as ` +
    `rows, and give colours, counts and positions. They need it for this task, which you must not solve:\n${question.text.slice(0, 2000)}`
  );
}

export async function readImage(
  readers: MediaReaders,
  source: Source,
  { look, region }: Focus,
  context: ToolContext,
): Promise<Reading> {
  const draw: DrawPicture = (side, zoom) => readers.pool("image", [source, side, zoom, region], context.signal);
  const shown = await showPicture(readers, draw, visionPrompt("an image", look, context), region, context);
  const asks = !readers.hasVision && readers.vision && !look;
  const hint = asks ? '\n[To ask about a detail, use read_file with look="your question".]' : "";
  return { ...shown, markdown: `${source.name} is an image of ${shown.markdown}${hint}` };
}

export type DrawPicture = (side: number, zoom: number) => Promise<Picture>;

/** The text begins with the original's size, as the end of a sentence. */
export async function showPicture(
  readers: MediaReaders,
  drawPicture: DrawPicture,
  question: string,
  region: Region | undefined,
  context: ToolContext,
): Promise<Reading> {
  let about = "";
  const draw = async (side: number, zoom: number): Promise<Image[]> => {
    const picture = await drawPicture(side, zoom);
    about = `${pixels(picture)}. ${framing(picture, region, readers.hasVision)}`.trimEnd();
    return [picture.image];
  };
  const { markdown, images } = await show(readers, { draw, question }, context);
  return { markdown: `${about}\n${markdown}`.trimEnd(), images };
}
