import { messageOf } from "../../../../core/contract/errors.js";
import type { Image, ToolContext } from "../../../../core/contract/tool.js";
import { limits } from "../limits.js";
import type { MediaReaders, Reading } from "../media-readers.js";
import type { Source } from "../source.js";
import { clock, transcript } from "./audio.js";
import { type Recording, withRecording } from "./ffmpeg.js";
import { describing, show } from "./sight.js";

/** Several frames must fit in one message. */
const frameSide = 1024;

/** Frames at even intervals, and the transcript. When one of the two cannot be had, the other is still given. */
export function readVideo(
  senses: MediaReaders,
  source: Source,
  look: string | undefined,
  context: ToolContext,
): Promise<Reading> {
  const explain = (error: unknown): string => {
    context.signal.throwIfAborted();
    return `[${messageOf(error)}]`;
  };
  return withRecording(senses, source, context.signal, async (recording) => {
    const seen: Reading = recording.hasPicture
      ? await frames(senses, recording, look, context).catch((error: unknown) => ({ markdown: explain(error) }))
      : { markdown: "It has no picture." };
    const heard = recording.hasSound
      ? `Transcript:\n${(await transcript(senses, recording, context.signal).catch(explain)) || "(no speech found)"}`
      : "It has no sound.";
    return {
      markdown: `${source.name} is a video of ${clock(recording.seconds)}.\n\n${seen.markdown}\n\n${heard}`,
      images: seen.images,
    };
  });
}

async function frames(
  senses: MediaReaders,
  recording: Recording,
  look: string | undefined,
  context: ToolContext,
): Promise<Reading> {
  const count = Math.min(Math.max(Math.round(recording.seconds), 1), limits.videoFrames);
  const taken: { second: number; image: Image }[] = [];
  for (let index = 0; index < count; index++) {
    const second = ((index + 0.5) * recording.seconds) / count;
    const image = await recording.frame(second, Math.min(senses.settings.imageSide, frameSide));
    if (image) taken.push({ second, image });
  }
  if (taken.length === 0) return { markdown: "[No frame of it could be decoded.]" };
  const times = taken.map(({ second }) => `${second.toFixed(1)} s`).join(", ");
  const question = describing(`a video, as its frames at ${times}`, look, context);
  const { markdown, images } = await show(
    senses,
    { draw: async () => taken.map(({ image }) => image), question },
    context,
  );
  return { markdown: `Frames at ${times}.\n${markdown}`.trimEnd(), images };
}
