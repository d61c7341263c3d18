import { open } from "node:fs/promises";
import { GaiaError } from "../../../../core/contract/errors.js";
import type { Transcriber } from "../../../../core/model/transcription.js";
import { which } from "../../../../core/process/which.js";
import { limits } from "../limits.js";
import type { MediaReaders } from "../media-readers.js";
import type { Source } from "../source.js";
import { type Recording, sampleRate, withRecording } from "./ffmpeg.js";

const bytesPerSecond = sampleRate * 2;
/** Some models limit a request's length as well as its size. */
const longestPart = 600;
const wavHeaderBytes = 44;

function transcriberOf({ transcriber }: MediaReaders): Transcriber {
  if (transcriber) return transcriber;
  throw new GaiaError("Speech cannot be heard: no transcription endpoint is set (GAIA_TRANSCRIPTION_BASE_URL).");
}

/** Without ffmpeg, a file of a usual format that is within the endpoint's limit goes as it is. */
export async function readAudio(
  senses: MediaReaders,
  source: Source,
  extension: string,
  signal: AbortSignal,
): Promise<string> {
  const transcribe = transcriberOf(senses);
  const goesAsItIs =
    /^(mp3|m4a|mp4|wav|ogg|flac)$/.test(extension) && source.bytes.length <= senses.settings.transcriptionBytes;
  const text =
    goesAsItIs && !which(senses.host, "ffmpeg")
      ? await transcribe(source.bytes, extension, signal)
      : await withRecording(senses, source, signal, (recording) => transcript(senses, recording, signal));
  return `Transcript of ${source.name}:\n${text || "(no speech found)"}`;
}

/** The sound goes as WAV, which every endpoint takes, in as many parts as the endpoint's limit needs. */
export async function transcript(senses: MediaReaders, recording: Recording, signal: AbortSignal): Promise<string> {
  const transcribe = transcriberOf(senses);
  if (recording.seconds > limits.audioSeconds) {
    throw new GaiaError(
      `The sound lasts ${clock(recording.seconds)}, over the limit of ${clock(limits.audioSeconds)}.`,
    );
  }
  const room = Math.min(senses.settings.transcriptionBytes - wavHeaderBytes, longestPart * bytesPerSecond);
  const parts: { second: number; text: string }[] = [];
  const file = await open(await recording.samples());
  try {
    const { size } = await file.stat();
    // Endpoints refuse less than a tenth of a second.
    for (let at = 0; size - at > bytesPerSecond / 10; ) {
      const { buffer } = await file.read(Buffer.alloc(Math.min(Math.floor(room / 2) * 2, size - at)), { position: at });
      const samples = at + buffer.length < size ? buffer.subarray(0, quietPlace(buffer)) : buffer;
      parts.push({ second: at / bytesPerSecond, text: await transcribe(wav(samples), "wav", signal) });
      at += samples.length;
    }
  } finally {
    await file.close();
  }
  return parts.map(({ second, text }) => (parts.length > 1 ? `[${clock(second)}] ${text}` : text)).join("\n");
}

/** The middle of the quietest moment near the end, so that no word is cut in two. */
function quietPlace(samples: Buffer): number {
  const moment = bytesPerSecond / 10;
  const earliest = Math.max(samples.length / 2, samples.length - 20 * bytesPerSecond);
  let best = { at: samples.length, loudness: Infinity };
  for (let start = samples.length - moment; start >= earliest; start -= moment / 2) {
    let loudness = 0;
    for (let at = start; at < start + moment; at += 2) loudness += Math.abs(samples.readInt16LE(at));
    if (loudness < best.loudness) best = { at: start + moment / 2, loudness };
  }
  return best.at;
}

function wav(samples: Buffer): Buffer {
  const header = Buffer.alloc(wavHeaderBytes);
  header.write("RIFF", 0);
  header.writeUInt32LE(wavHeaderBytes - 8 + samples.length, 4);
  header.write("WAVEfmt ", 8);
  header.writeUInt32LE(16, 16); // the size of the format chunk
  header.writeUInt16LE(1, 20); // PCM
  header.writeUInt16LE(1, 22); // channels
  header.writeUInt32LE(sampleRate, 24);
  header.writeUInt32LE(bytesPerSecond, 28);
  header.writeUInt16LE(2, 32); // bytes a sample
  header.writeUInt16LE(16, 34); // bits a sample
  header.write("data", 36);
  header.writeUInt32LE(samples.length, 40);
  return Buffer.concat([header, samples]);
}

export function clock(seconds: number): string {
  const whole = Math.floor(seconds);
  const two = (part: number): string => String(part).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours > 0 ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}
