import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { GaiaError } from "../../core/contract/errors.js";
import { Cleanup } from "../../core/process/cleanup.js";
import { which } from "../../core/process/which.js";
import { limits } from "../limits.js";
import { type Exit, lastLine, type ProgramContext, runProgram } from "../program.js";
import type { Source } from "../source.js";
import { secondsIn, type TimeSpan } from "./time.js";

export const SAMPLE_RATE = 16_000;

export interface Recording extends AsyncDisposable {
  /** Zero where the file does not say. */
  seconds: number;
  hasSound: boolean;
  hasPicture: boolean;
  /** The picture that is on screen at that time, as a JPEG of full size. */
  frame(second: number): Promise<Uint8Array | undefined>;
  /** The path of a file of the sound, as mono 16-bit samples. */
  samples(time?: TimeSpan): Promise<string>;
  /** An MP4 with the sound and a frame a second, of at most about this size. */
  clip(time: TimeSpan | undefined, maxBytes: number): Promise<Uint8Array>;
}

/** Playlist formats are left out: they make ffmpeg open other files. */
const ONLY_THIS_FILE = [
  "-protocol_whitelist",
  "file",
  "-format_whitelist",
  "mov,mp3,wav,ogg,flac,aac,aiff,amr,asf,avi,matroska,mpeg,mpegts,flv",
];

const QUIET_FLAGS = words("-hide_banner -nostdin -nostats -threads 2");
/** A plain seek gives the next frame, which in a slide show is the wrong one. `fps` repeats the one before instead. */
const FRAME_FILTER = "fps=50:start_time=0,scale='iw*if(gt(sar,0),sar,1)':ih,setsar=1";
const FRAME_FLAGS = words(`-an -frames:v 1 -filter_threads 1 -vf ${FRAME_FILTER} -threads 1 -q:v 2 -f mjpeg pipe:1`);
const CLIP_SOUND_BITS = 32_000;
const MAX_CLIP_BITS = 1e6;
/** Nothing is on screen at a video's very end. */
const END_MARGIN_SECONDS = 0.05;

function words(text: string): string[] {
  return text.split(" ");
}

function findFfmpeg({ processes }: ProgramContext, name: string): string {
  const program = which(processes, "ffmpeg");
  if (!program) throw new GaiaError(`${name} cannot be read without ffmpeg, which is not installed.`);
  return program;
}

/** Joins a picture and a sound that a site sent apart, into a file in `folder`. Gives its path. */
export async function mergeStreams(paths: string[], folder: string, context: ProgramContext): Promise<string> {
  const merged = join(folder, "video.mkv");
  const inputs = paths.flatMap((path) => [...ONLY_THIS_FILE, "-i", path]);
  const args = [...QUIET_FLAGS, ...inputs, "-c", "copy", merged];
  const { succeeded, log } = await runProgram(findFfmpeg(context, "It"), args, context);
  if (!succeeded) throw new GaiaError(`Its picture and sound could not be joined: ${lastLine(log)}`);
  return merged;
}

/** Declare it with `await using`, since it keeps a copy of the file on disk. */
export async function openRecording(source: Source, context: ProgramContext): Promise<Recording> {
  const program = findFfmpeg(context, source.name);
  await using cleanup = new Cleanup();
  const folder = await cleanup.scratchFolder("media");
  const input = join(folder, "input");
  const ffmpeg = (before: string[], after: string[], path = input): Promise<Exit> =>
    runProgram(program, [...QUIET_FLAGS, ...ONLY_THIS_FILE, ...before, "-i", path, ...after], context);
  const corrupt = (log: string): GaiaError =>
    new GaiaError(`${source.name} is corrupt or cut short: ${lastLine(log).replace(`${input}: `, "")}`);
  /** Has ffmpeg write a file of this name, from the time `start` on. Gives its path. */
  async function extract(name: string, start: number, flags: string): Promise<string> {
    const path = join(folder, name);
    const seek = start > 0 ? ["-ss", start.toFixed(3)] : [];
    const { succeeded, log } = await ffmpeg(["-loglevel", "fatal", ...seek], [...words(flags), path]);
    if (!succeeded) throw corrupt(log);
    return path;
  }
  /** A broadcast stream, as HLS sends, has no index, so a seek in it would miss the key frame and show a later picture. */
  async function withIndex(): Promise<string> {
    const copy = join(folder, "indexed.mkv");
    return (await ffmpeg(["-fflags", "+genpts"], [...words("-an -sn -dn -c copy"), copy])).succeeded ? copy : input;
  }
  await writeFile(input, source.bytes);
  // With no output, ffmpeg only describes its input.
  const { log } = await ffmpeg([], []);
  const seconds = secondsIn(/^ {2}Duration: (\d+:\d+:[\d.]+)/m.exec(log)?.[1] ?? "0");
  const hasSound = /^ +Stream #.*: Audio:/m.test(log);
  const hasPicture = /^ +Stream #.*: Video:(?!.*attached pic)/m.test(log);
  if (!hasSound && !hasPicture) throw corrupt(log);
  const pictures = hasPicture && /^Input #0, mpeg(ts)?,/m.test(log) ? await withIndex() : input;
  return {
    seconds,
    hasSound,
    hasPicture,
    [Symbol.asyncDispose]: cleanup.move().close,
    async frame(second) {
      const at = seconds > 0 ? Math.max(Math.min(second, seconds - END_MARGIN_SECONDS), 0) : second;
      const { output } = await ffmpeg(["-noaccurate_seek", "-ss", at.toFixed(3)], FRAME_FLAGS, pictures);
      return output.length > 0 ? output : undefined;
    },
    samples: ({ start, end = start + limits.audioSeconds } = { start: 0 }) =>
      extract("samples", start, `-vn -ac 1 -ar ${SAMPLE_RATE} -t ${end - start} -f s16le`),
    async clip({ start, end = seconds } = { start: 0 }, maxBytes) {
      const rate = Math.floor(Math.min((maxBytes * 8 * 0.8) / (end - start) - CLIP_SOUND_BITS, MAX_CLIP_BITS));
      if (!(rate >= CLIP_SOUND_BITS && end > start))
        throw new GaiaError("It is too long to watch at once. Ask for a part with time.");
      const picture = `-vf fps=1,scale=-2:'min(720,2*trunc(ih/2))' -pix_fmt yuv420p -preset veryfast -maxrate ${rate} -bufsize ${rate * 2}`;
      const flags = `-t ${end - start} ${picture} -threads 1 -filter_threads 1 -ac 1 -b:a ${CLIP_SOUND_BITS}`;
      return readFile(await extract("clip.mp4", start, flags));
    },
  };
}
