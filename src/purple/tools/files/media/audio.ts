import { open } from "node:fs/promises";
import { GaiaError } from "../../../../core/contract/errors.js";
import type { Transcriber, Transcription } from "../../../../core/model/transcription.js";
import { which } from "../../../../core/process/which.js";
import { limits } from "../../../../documents/limits.js";
import { openRecording, type Recording, SAMPLE_RATE } from "../../../../documents/media/ffmpeg.js";
import { checkWithin, formatTime, type TimeSpan } from "../../../../documents/media/time.js";
import type { Source } from "../../../../documents/source.js";
import type { ReadContext } from "../media-readers.js";

const USUAL_TYPES = ["mp3", "m4a", "mp4", "wav", "ogg", "flac"];
const BYTES_PER_SECOND = SAMPLE_RATE * 2;
/** Some models limit a request's length as well as its size. */
const MAX_PART_SECONDS = 600;
const WAV_HEADER_BYTES = 44;
const SECONDS_AFTER_A_MOMENT = 30;

type Part = Transcription & { second: number };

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
