import { attempt } from "es-toolkit";
import type { Check } from "../../../core/contract/check.js";
import { messageOf } from "../../../core/contract/errors.js";
import { which } from "../../../core/process/which.js";
import { publicUrl } from "../../../core/settings/secrets.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import type { SideModel } from "../../../core/settings/side-models.js";
import { lastLine, runProgram } from "../../../documents/program.js";
import { type MediaReaders, openMediaReaders } from "./media-readers.js";

/** For `gaia doctor`. It runs the local parts, and only reports the settings of paid ones. */
export async function checkDocuments(settings: PurpleSettings, model?: { vision: boolean }): Promise<Check[]> {
  const [error, readers] = attempt(() => openMediaReaders(settings, model?.vision ?? false));
  if (!readers)
    return [{ name: "documents", state: "fail", detail: messageOf(error), remedy: "Correct that setting." }];
  return Promise.all([checkParsing(readers), checkImages(readers), checkSpeech(readers), checkVideo(readers)]);
}

const checkDeadline = (): AbortSignal => AbortSignal.timeout(60_000);

/** The smallest PDF that pdf.js will draw: drawing it loads the native libraries, which an install can lack. */
const BLANK_PDF = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>> endobj
trailer <</Root 1 0 R>>`;

async function checkParsing({ pool, settings }: MediaReaders): Promise<Check> {
  const name = "documents";
  try {
    await pool("pdfPage", [{ name: "a test page", bytes: Buffer.from(BLANK_PDF) }, 1, 16], checkDeadline());
    const uploads = settings.chunkr?.takesTaskFiles ? "downloads and task files" : "downloads";
    const chunkr = settings.chunkr ? `; ${uploads} that they cannot read go to Chunkr` : "";
    return { name, state: "ok", detail: `the local readers work${chunkr}` };
  } catch (error) {
    const remedy = "Install again, with optional dependencies: npm ci.";
    return { name, state: "fail", detail: messageOf(error), remedy };
  }
}

function describeModel({ model, baseUrl }: SideModel): string {
  return `${model} at ${publicUrl(baseUrl)} (set, not called)`;
}

/** Why a program cannot be used. Empty when it can. */
async function whyUnusable(readers: MediaReaders, name: string, flag: string, expected: RegExp): Promise<string> {
  const path = which(readers.host, name);
  if (!path) return `${name} is not installed`;
  const judge = (said: string): string => (expected.test(said) ? "" : `${name} does not work: ${lastLine(said)}`);
  const running = runProgram(path, [flag], { ...readers, signal: checkDeadline() });
  return running.then(({ output, log }) => judge(`${output}${log}`), messageOf);
}

async function checkImages(readers: MediaReaders): Promise<Check> {
  const name = "images";
  if (readers.hasVision) return { name, state: "ok", detail: "the model sees them itself" };
  if (readers.settings.vision) return { name, state: "ok", detail: describeModel(readers.settings.vision) };
  const noOcr = await whyUnusable(readers, "tesseract", "--list-langs", /^eng\s*$/m);
  const detail = noOcr ? `no vision model, and ${noOcr}` : "only OCR, which reads text and nothing else";
  const install = noOcr && " For OCR, install tesseract (apt install tesseract-ocr, brew install tesseract).";
  const remedy = `Use a model with vision, or set GAIA_VISION_MODEL and GAIA_VISION_BASE_URL.${install}`;
  return { name, state: "warn", detail, remedy };
}

function checkSpeech({ settings }: MediaReaders): Check {
  const name = "speech";
  if (settings.transcription) return { name, state: "ok", detail: describeModel(settings.transcription) };
  const remedy =
    "Set GAIA_TRANSCRIPTION_BASE_URL to an OpenAI-compatible endpoint, with GAIA_TRANSCRIPTION_API_KEY if it needs one.";
  return { name, state: "warn", detail: "no transcription endpoint, so audio cannot be read", remedy };
}

async function checkVideo(readers: MediaReaders): Promise<Check> {
  const name = "video";
  const noFfmpeg = await whyUnusable(readers, "ffmpeg", "-version", /ffmpeg version/);
  if (!noFfmpeg) return { name, state: "ok", detail: "ffmpeg works" };
  const remedy = "Install ffmpeg (apt install ffmpeg, brew install ffmpeg).";
  return { name, state: "warn", detail: `${noFfmpeg}, so video and long audio cannot be read`, remedy };
}
