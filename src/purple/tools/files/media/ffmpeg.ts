import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { GaiaError } from "../../../../core/contract/errors.js";
import type { Image } from "../../../../core/contract/tool.js";
import { makeScratchFolder, removeFolder } from "../../../../core/process/scratch.js";
import { which } from "../../../../core/process/which.js";
import { limits } from "../limits.js";
import type { MediaReaders } from "../media-readers.js";
import { lastLine, type Ran, runProgram } from "../program.js";
import type { Source } from "../source.js";

export const sampleRate = 16_000;

/** Audio or video, opened with ffmpeg. */
export interface Recording {
  /** Zero where the file does not say. */
  seconds: number;
  hasSound: boolean;
  hasPicture: boolean;
  /** Undefined past the last frame. */
  frame(second: number, side: number): Promise<Image | undefined>;
  /** The path of a file of the sound, as mono 16-bit samples. */
  samples(): Promise<string>;
}

/** Playlist formats are left out: they make ffmpeg open other files. */
const onlyThisFile = [
  "-protocol_whitelist",
  "file",
  "-format_whitelist",
  "mov,mp3,wav,ogg,flac,aac,aiff,amr,asf,avi,matroska,mpeg,mpegts,flv",
];

export async function withRecording<T>(
  senses: MediaReaders,
  source: Source,
  signal: AbortSignal,
  use: (recording: Recording) => Promise<T>,
): Promise<T> {
  const program = which(senses.host, "ffmpeg");
  if (!program) throw new GaiaError(`${source.name} cannot be read without ffmpeg, which is not installed.`);
  const folder = await makeScratchFolder("media");
  const input = join(folder, "input");
  const ffmpeg = (before: string[], after: string[]): Promise<Ran> =>
    runProgram(
      senses,
      program,
      ["-hide_banner", "-nostdin", "-nostats", "-threads", "2", ...onlyThisFile, ...before, "-i", input, ...after],
      signal,
    );
  const corrupt = (log: string): GaiaError =>
    new GaiaError(`${source.name} is corrupt or cut short: ${lastLine(log).replace(`${input}: `, "")}`);
  try {
    await writeFile(input, source.bytes);
    // With no output, ffmpeg only describes its input.
    const { log } = await ffmpeg([], []);
    const about = described(log);
    if (!about.hasSound && !about.hasPicture) throw corrupt(log);
    return await use({
      ...about,
      async frame(second, side) {
        const scale = `scale='min(${side},iw)':'min(${side},ih)':force_original_aspect_ratio=decrease`;
        const picture = [
          "-frames:v",
          "1",
          "-filter_threads",
          "1",
          "-vf",
          scale,
          "-threads",
          "1",
          "-q:v",
          "3",
          "-f",
          "mjpeg",
          "pipe:1",
        ];
        const { output } = await ffmpeg(["-ss", second.toFixed(3)], picture);
        return output.length > 0 ? { mediaType: "image/jpeg", bytes: output } : undefined;
      },
      async samples() {
        const path = join(folder, "samples");
        const sound = [
          "-vn",
          "-ac",
          "1",
          "-ar",
          String(sampleRate),
          "-t",
          String(limits.audioSeconds),
          "-f",
          "s16le",
          path,
        ];
        const { succeeded, log } = await ffmpeg(["-loglevel", "fatal"], sound);
        if (!succeeded) throw corrupt(log);
        return path;
      },
    });
  } finally {
    await removeFolder(folder);
  }
}

function described(log: string): Pick<Recording, "seconds" | "hasSound" | "hasPicture"> {
  const clock = /^ {2}Duration: (\d+):(\d+):([\d.]+)/m.exec(log)?.slice(1) ?? [];
  return {
    seconds: clock.reduce((total, part) => total * 60 + Number(part), 0),
    hasSound: /^ +Stream #.*: Audio:/m.test(log),
    hasPicture: /^ +Stream #.*: Video:(?!.*attached pic)/m.test(log),
  };
}
