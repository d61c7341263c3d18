import { GaiaError, messageOf } from "../../../../core/contract/errors.js";
import { which } from "../../../../core/process/which.js";
import type { PurpleSettings } from "../../../../core/settings/settings.js";
import type { WebSettings } from "../../../../core/settings/web.js";
import { limits, megabyte } from "../../../../documents/limits.js";
import { openMediaReaders } from "../../files/media-readers.js";
import { LeakWithheld } from "../../guards/leak-guard.js";
import { type Page, type Visit, writtenPage } from "../pages/fetch.js";
import type { PageRequest } from "../pages/request.js";
import { bestTrack, transcriptOf } from "./captions.js";
import { readWatchPage, videoIdOf } from "./youtube.js";
import { describeVideo, type Video } from "./ytdlp.js";

/** A YouTube video, or with `video` that of any page. Undefined for a request that is about neither. */
export type VideoSource = (request: PageRequest, visit: Visit) => Promise<Page> | undefined;

/** A little under what `read_file` opens, since merging picture and sound adds to the size. */
const MAX_VIDEO_MEGABYTES = limits.fileBytes / megabyte - 5;
const NO_YT_DLP = "yt-dlp is not installed.";

export function videoSource(given: PurpleSettings, web: WebSettings, maxMegabytes = MAX_VIDEO_MEGABYTES): VideoSource {
  const readers = openMediaReaders(given, false);

  async function describe(url: string, isYouTube: boolean, visit: Visit): Promise<Video & { failure?: string }> {
    try {
      const program = which(given.host, "yt-dlp");
      if (!program) throw new GaiaError(NO_YT_DLP);
      return await describeVideo({ program, web, readers, maxMegabytes }, url, visit);
    } catch (error) {
      const failure = explain(error, visit);
      if (isYouTube) return { ...(await readWatchPage(url, visit)), failure };
      throw new GaiaError(`${failure} Read the page without video, and then the address of its video file.`);
    }
  }

  async function read(url: string, isYouTube: boolean, wanted: boolean, visit: Visit): Promise<Page> {
    const video = await describe(url, isYouTube, visit);
    const { markdown, hasCaptions } = await describedInWords(video, visit);
    const page = writtenPage(url, markdown);
    const needsTranscript = !hasCaptions && readers.transcriber !== undefined;
    if (!wanted && !needsTranscript) {
      return video.download ? { ...page, notice: "To see its pictures, call again with video=true." } : page;
    }
    visit.guard.checkPage(url, markdown);
    try {
      if (!video.download) throw new GaiaError(video.failure ?? NO_YT_DLP);
      const { bytes, extension } = await video.download();
      const file = { name: `video${extension}`, mediaType: "application/octet-stream", download: true, bytes };
      return { url, route: [url], ...file, video: { markdown, hasCaptions } };
    } catch (error) {
      return { ...page, notice: `The video itself could not be fetched. ${explain(error, visit)}` };
    }
  }

  return ({ url, video = false }, visit) => {
    const id = videoIdOf(new URL(url));
    if (id) return read(`${web.youtubeUrl ?? "https://www.youtube.com"}/watch?v=${id}`, true, video, visit);
    return video ? read(url, false, true, visit) : undefined;
  };
}

/** Only a failure that leaves something to read becomes words. */
function explain(error: unknown, { context: { signal } }: Visit): string {
  signal.throwIfAborted();
  if (error instanceof LeakWithheld) throw error;
  return messageOf(error);
}

async function describedInWords(video: Video, visit: Visit): Promise<{ markdown: string; hasCaptions: boolean }> {
  const track = bestTrack(video.tracks);
  let hasCaptions = track !== undefined;
  const unread = (error: unknown): string => {
    hasCaptions = false;
    return `They could not be read. ${explain(error, visit)}`;
  };
  const captions = track ? await transcriptOf(track, visit).catch(unread) : "None are offered.";
  const facts = [
    video.channel && `Channel: ${video.channel}`,
    video.published && `Published: ${video.published}`,
    video.seconds && `Length: ${video.seconds} seconds`,
  ];
  const kind = track ? ` (${track.language}${track.automatic ? ", automatic" : ""})` : "";
  const parts = [
    `# ${video.title}`,
    facts.filter(Boolean).join("\n"),
    video.description,
    `## Captions${kind}`,
    captions,
  ];
  return { markdown: parts.filter(Boolean).join("\n\n"), hasCaptions };
}
