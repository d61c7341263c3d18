import { open } from "node:fs/promises";
import { GaiaError, messageOf } from "../../../../core/contract/errors.js";
import type { Transcriber, Transcription } from "../../../../core/model/transcription.js";
import { which } from "../../../../core/process/which.js";
import { limits } from "../../../../documents/limits.js";
import { openRecording, type Recording, SAMPLE_RATE } from "../../../../documents/media/ffmpeg.js";
import type { Picture } from "../../../../documents/media/region.js";
import { checkWithin, formatTime, type TimeSpan } from "../../../../documents/media/time.js";
import type { Source } from "../../../../documents/source.js";
import type { ReadContext, Reading } from "../media-readers.js";
import { captionOf, type Draw, type Focus, show, visionPrompt } from "./sight.js";

const USUAL_TYPES = ["mp3", "m4a", "mp4", "wav", "ogg", "flac"];
const BYTES_PER_SECOND = SAMPLE_RATE * 2;
/** Some models limit a request's length as well as its size. */
const MAX_PART_SECONDS = 600;
const WAV_HEADER_BYTES = 44;
const SECONDS_AFTER_A_MOMENT = 30;

type Part = Transcription & { second: number };

/** Several frames must fit in one message. */
const FRAME_SIDE = 1024;
const MAX_FRAMES_OF_A_SPAN = 12;
const SHORT_STEPS = [0.1, 0.25, 0.5];

function transcriberOf({ transcriber }: ReadContext): Transcriber {
  if (transcriber) return transcriber;
  throw new GaiaError("Speech cannot be heard: no transcription endpoint is set (GAIA_TRANSCRIPTION_BASE_URL).");
}

/** Without ffmpeg, a file of a usual format that is within the endpoint's limit goes as it is. */
export async function readAudio(source: Source, type: string, context: ReadContext, time?: TimeSpan): Promise<string> {
  const transcribe = transcriberOf(context);
  const goesAsItIs = USUAL_TYPES.includes(type) && source.bytes.length <= context.settings.transcriptionBytes;
  if (goesAsItIs && !time && !which(context.host, "ffmpeg")) {
    const heard = await transcribe(source.bytes, type, context);
    return `Transcript of ${source.name}:\n${linesOf([{ ...heard, second: 0 }])}`;
  }
  await using recording = await openRecording(source, context);
  if (time) checkWithin(time, recording.seconds, source.name);
  const span = time && { start: time.start, end: time.end ?? time.start + SECONDS_AFTER_A_MOMENT };
  const part = span ? ` from ${formatTime(span.start)} to ${formatTime(span.end)}` : "";
  return `Transcript of ${source.name}${part}:\n${await transcript(recording, context, span)}`;
}

/** The sound goes as WAV, which every endpoint takes, in as many parts as the endpoint's limit needs. */
export async function transcript(recording: Recording, context: ReadContext, time?: TimeSpan): Promise<string> {
  const transcribe = transcriberOf(context);
  const start = time?.start ?? 0;
  const seconds = (time?.end ?? recording.seconds) - start;
  if (seconds > limits.audioSeconds) {
    const [length, limit] = [seconds, limits.audioSeconds].map((time) => formatTime(time));
    throw new GaiaError(`The sound lasts ${length}, over the limit of ${limit}. Ask for a part with time.`);
  }
  const room = Math.min(context.settings.transcriptionBytes - WAV_HEADER_BYTES, MAX_PART_SECONDS * BYTES_PER_SECOND);
  const parts: Part[] = [];
  await using file = await open(await recording.samples(time));
  const { size } = await file.stat();
  // Endpoints refuse less than a tenth of a second.
  for (let at = 0; size - at > BYTES_PER_SECOND / 10; ) {
    const { buffer } = await file.read(Buffer.alloc(Math.min(Math.floor(room / 2) * 2, size - at)), { position: at });
    const samples = at + buffer.length < size ? buffer.subarray(0, quietPlace(buffer)) : buffer;
    parts.push({ ...(await transcribe(wav(samples), "wav", context)), second: start + at / BYTES_PER_SECOND });
    at += samples.length;
  }
  return linesOf(parts);
}

/** Each line has its time where the endpoint gives times. Otherwise each of several parts has. */
function linesOf(parts: Part[]): string {
  const lines = parts.flatMap(({ second, text, segments }) => {
    if (segments?.length) return segments.map((said) => `[${formatTime(second + said.start)}] ${said.text.trim()}`);
    return parts.length > 1 ? `[${formatTime(second)}] ${text}` : text;
  });
  return lines.join("\n") || "(no speech found)";
}

/** The middle of the quietest moment near the end, so that no word is cut in two. */
function quietPlace(samples: Buffer): number {
  const moment = BYTES_PER_SECOND / 10;
  const earliest = Math.max(samples.length / 2, samples.length - 20 * BYTES_PER_SECOND);
  let best = { at: samples.length, loudness: Infinity };
  for (let start = samples.length - moment; start >= earliest; start -= moment / 2) {
    let loudness = 0;
    for (let at = start; at < start + moment; at += 2) loudness += Math.abs(samples.readInt16LE(at));
    if (loudness < best.loudness) best = { at: start + moment / 2, loudness };
  }
  return best.at;
}

function wav(samples: Buffer): Buffer {
  const header = Buffer.alloc(WAV_HEADER_BYTES);
  header.write("RIFF", 0);
  header.writeUInt32LE(WAV_HEADER_BYTES - 8 + samples.length, 4);
  header.write("WAVEfmt ", 8);
  header.writeUInt32LE(16, 16); // the size of the format chunk
  header.writeUInt16LE(1, 20); // PCM
  header.writeUInt16LE(1, 22); // channels
  header.writeUInt32LE(SAMPLE_RATE, 24);
  header.writeUInt32LE(BYTES_PER_SECOND, 28);
  header.writeUInt16LE(2, 32); // bytes a sample
  header.writeUInt16LE(16, 34); // bits a sample
  header.write("data", 36);
  header.writeUInt32LE(samples.length, 40);
  return Buffer.concat([header, samples]);
}

/** Frames and the transcript, of all of it or of `time`. When one of the two cannot be had, the other is still given. */
export async function readVideo(source: Source, focus: Focus, context: ReadContext): Promise<Reading> {
  const explain = (error: unknown): string => {
    context.signal.throwIfAborted();
    return `[${messageOf(error)}]`;
  };
  await using recording = await openRecording(source, context);
  const { time, region, hasCaptions } = focus;
  if (time) checkWithin(time, recording.seconds, source.name);
  const frames = (): Promise<Reading> => readFrames(recording, focus, context);
  const seen: Reading = !recording.hasPicture
    ? { markdown: "It has no picture." }
    : await (time || region ? frames() : frames().catch((error: unknown) => ({ markdown: explain(error) })));
  const speech = async (): Promise<string> =>
    `Transcript:\n${await transcript(recording, context, time).catch(explain)}`;
  const onlyLooks = region !== undefined || (time !== undefined && (!time.end || !context.transcriber));
  const heard = hasCaptions || onlyLooks ? "" : recording.hasSound ? await speech() : "It has no sound.";
  const mayWatch = recording.hasPicture && !region && (!time || time.end !== undefined);
  const watched = mayWatch ? await watch(recording, focus, context).catch(explain) : "";
  const parts = [`${source.name} is a video of ${formatTime(recording.seconds)}.`, seen.markdown, watched, heard];
  return { markdown: parts.filter(Boolean).join("\n\n"), images: seen.images };
}

/** A few frames miss what happens between them, so a model that can watch the whole does. */
async function watch(recording: Recording, { look, time }: Focus, context: ReadContext): Promise<string> {
  const { perceiver, settings } = context;
  if (!perceiver) return "";
  const bytes = await recording.clip(time, settings.transcriptionBytes);
  const question = `${visionPrompt("a video", look, context)}\nGive the time of each thing that you report.`;
  const seen = await perceiver({ bytes, mediaType: "video/mp4" }, question, "vision", context);
  return `Watched at a frame a second${time ? `, with times counted from ${formatTime(time.start)}` : ""}:\n${seen}`;
}

/** Even steps over the whole, or round ones over a span. */
export function frameTimes(seconds: number, time: TimeSpan | undefined): number[] {
  if (!time) {
    const count = Math.min(Math.max(Math.round(seconds), 1), limits.videoFrames);
    return Array.from({ length: count }, (_, index) => Math.round(((index + 0.5) * seconds * 10) / count) / 10);
  }
  const length = Math.max(Math.min(time.end ?? time.start, seconds || Infinity) - time.start, 0);
  const smallest = length / (MAX_FRAMES_OF_A_SPAN - 1);
  const step = SHORT_STEPS.find((short) => short >= smallest) ?? Math.ceil(smallest);
  const count = Math.ceil(length / step - 1e-6) + 1;
  return Array.from({ length: count }, (_, at) => time.start + Math.min(at * step, length));
}

async function readFrames(recording: Recording, { look, region, time }: Focus, context: ReadContext): Promise<Reading> {
  const frames: { second: number; bytes: Uint8Array }[] = [];
  for (const second of frameTimes(recording.seconds, time)) {
    const bytes = await recording.frame(second);
    if (bytes) frames.push({ second, bytes });
  }
  if (frames.length === 0) throw new GaiaError("No frame of it could be decoded.");
  const inSeconds = !time && recording.seconds < 60;
  const labels = frames.map(({ second }) => (inSeconds ? `${second.toFixed(1)} s` : formatTime(second, 2)));
  const draw: Draw = async (side, zoom) => {
    const longest = frames.length > 1 ? Math.min(side, FRAME_SIDE) : side;
    const pictures: Picture[] = [];
    for (const { bytes } of frames)
      pictures.push(await context.runJob("image", { name: "A frame", bytes }, longest, zoom, region));
    const lines = [
      pictures[0] && captionOf("Its picture has", pictures[0], region, context),
      !time && 'For other frames, use read_file with time="1:23" or time="1:20-1:30".',
      `${labels.length > 1 ? "Frames" : "The frame"} at ${labels.join(", ")}.`,
    ];
    return { markdown: lines.filter(Boolean).join("\n"), images: pictures.map(({ image }) => image) };
  };
  const question = visionPrompt(`a video, as its frames at ${labels.join(", ")}`, look, context);
  return show(draw, question, context, labels);
}
