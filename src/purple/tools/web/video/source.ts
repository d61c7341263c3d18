import { compact } from "es-toolkit";
import { GaiaError } from "../../../../core/contract/errors.js";
import { type Page, writtenPage } from "../pages/fetch.js";
import type { PageRequest } from "../pages/request.js";
import { explain, type Visit } from "../visit.js";
import { bestTrack, transcriptOf } from "./captions.js";
import { readWatchPage, videoIdOf } from "./youtube.js";
import { describeVideo, type Video } from "./ytdlp.js";

/** A YouTube video, or with `video` that of any page. Undefined for a request that is about neither. */
export async function videoPage(request: PageRequest, visit: Visit): Promise<Page | undefined> {
  const id = videoIdOf(new URL(request.url));
  if (!id && !request.video) return undefined;
  const url = id ? `${visit.web.youtubeUrl ?? "https://www.youtube.com"}/watch?v=${id}` : request.url;
  let failure = "";
  const video = await describeVideo(url, visit).catch((error: unknown) => {
    failure = explain(error, visit);
    if (id) return readWatchPage(url, visit);
    throw new GaiaError(`${failure} Read the page without video, and then the address of its video file.`);
  });
  const { markdown, hasCaptions } = await describedInWords(video, visit);
  const page = writtenPage(url, markdown);
  const needsTranscript = !hasCaptions && visit.transcriber !== undefined;
  if (!request.video && !needsTranscript) {
    return video.download ? { ...page, notice: "To see its pictures, call again with video=true." } : page;
  }
  visit.guard.checkPage(url, markdown);
  try {
    if (!video.download) throw new GaiaError(failure);
    const { bytes, extension } = await video.download();
    const file = { name: `video${extension}`, mediaType: "application/octet-stream", download: true, bytes };
    return { url, route: [url], ...file, video: { markdown, hasCaptions } };
  } catch (error) {
    return { ...page, notice: `The video itself could not be fetched. ${explain(error, visit)}` };
  }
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
  const parts = [`# ${video.title}`, compact(facts).join("\n"), video.description, `## Captions${kind}`, captions];
  return { markdown: compact(parts).join("\n\n"), hasCaptions };
}
