import { GaiaError, messageOf } from "../../../../core/contract/errors.js";
import { limits } from "../../../../documents/limits.js";
import { openRecording, type Recording } from "../../../../documents/media/ffmpeg.js";
import type { Picture } from "../../../../documents/media/region.js";
import { checkWithin, formatTime, type TimeSpan } from "../../../../documents/media/time.js";
import type { Source } from "../../../../documents/source.js";
import type { ReadContext, Reading } from "../media-readers.js";
import { transcript } from "./audio.js";
import { captionOf, type Draw, type Focus, show, visionPrompt } from "./sight.js";

/** Several frames must fit in one message. */
const FRAME_SIDE = 1024;
const MAX_FRAMES_OF_A_SPAN = 12;
const SHORT_STEPS = [0.1, 0.25, 0.5];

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
