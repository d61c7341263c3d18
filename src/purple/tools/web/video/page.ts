import { compact, minBy } from "es-toolkit";
import { z } from "zod";
import { GaiaError } from "../../../../core/contract/errors.js";
import { parseJson } from "../../../../core/text/json.js";
import { singleSpaced } from "../../../../core/text/shorten.js";
import { secondsIn } from "../../../../documents/media/time.js";
import { fetchText, type Page, writtenPage } from "../pages/fetch.js";
import type { PageRequest } from "../pages/request.js";
import { explain, type Visit } from "../visit.js";
import { describeVideo, type Track, type Video } from "./ytdlp.js";

interface Cue {
  second: number;
  text: string;
}

const json3Schema = z.object({
  events: z.array(z.object({ tStartMs: z.number(), segs: z.array(z.object({ utf8: z.string() })).default([]) })),
});

const PLAYER = /ytInitialPlayerResponse\s*=\s*(\{.*?)(?:(?<=\});\s*(?:var |<\/script>)|$)/s;
const captionTrack = z.object({ baseUrl: z.string(), languageCode: z.string(), kind: z.string().optional() });
const playerSchema = z.object({
  videoDetails: z.object({
    title: z.string(),
    shortDescription: z.string().default(""),
    author: z.string().optional(),
    lengthSeconds: z.coerce.number().optional(),
  }),
  microformat: z.object({ playerMicroformatRenderer: z.object({ publishDate: z.string().optional() }) }).optional(),
  captions: z
    .object({ playerCaptionsTracklistRenderer: z.object({ captionTracks: z.array(captionTrack).default([]) }) })
    .optional(),
});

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
    const file = { ...(await video.download()), mediaType: "application/octet-stream", download: true };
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
    video.upload_date && `Published: ${video.upload_date.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3")}`,
    video.duration && `Length: ${video.duration} seconds`,
  ];
  const kind = track ? ` (${track.language}${track.automatic ? ", automatic" : ""})` : "";
  const parts = [`# ${video.title}`, compact(facts).join("\n"), video.description, `## Captions${kind}`, captions];
  return { markdown: compact(parts).join("\n\n"), hasCaptions };
}

function bestTrack(tracks: readonly Track[]): Track | undefined {
  return minBy(tracks, ({ language, automatic }) => (/^en\b/.test(language) ? 0 : 2) + Number(automatic));
}

async function transcriptOf({ url }: Track, visit: Visit): Promise<string> {
  const text = await fetchText(url, visit);
  if (!text.trim()) throw new GaiaError("YouTube withheld them. Search for a transcript.");
  const clock = (seconds: number): string => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  const cues = (text.startsWith("WEBVTT") ? vttCues(text) : json3Cues(text)).filter((cue) => cue.text.trim());
  return cues.map((cue) => `[${clock(Math.floor(cue.second))}] ${singleSpaced(cue.text)}`).join("\n");
}

function json3Cues(text: string): Cue[] {
  const { events } = json3Schema.parse(JSON.parse(text));
  return events.map(({ tStartMs, segs }) => ({ second: tStartMs / 1000, text: segs.map(({ utf8 }) => utf8).join("") }));
}

function vttCues(text: string): Cue[] {
  return text.split(/\r?\n\r?\n/).flatMap((block) => {
    const [, time, words] = /^([\d:.]+) -->.*\r?\n([\s\S]*)/m.exec(block) ?? [];
    if (!time || !words) return [];
    return [{ second: secondsIn(time), text: words.replace(/<[^<>]*>/g, "") }];
  });
}

export function videoIdOf(url: URL): string | undefined {
  const isYouTube = /(^|\.)youtube(-nocookie)?\.com$/.test(url.hostname);
  const inPath = /^\/(?:shorts|embed|live|v)\/([^/]+)/.exec(url.pathname)?.[1];
  const id = url.hostname === "youtu.be" ? url.pathname.slice(1) : isYouTube && (inPath ?? url.searchParams.get("v"));
  return id && /^[\w-]{11}$/.test(id) ? id : undefined;
}

/** What the watch page itself says, for when yt-dlp is missing or fails. */
async function readWatchPage(url: string, visit: Visit): Promise<Video> {
  const player = parseJson(playerSchema, PLAYER.exec(await fetchText(url, visit))?.[1]);
  if (!player)
    throw new GaiaError(
      "YouTube did not show the video: it is gone, private or blocked here. Search for a transcript.",
    );
  const { videoDetails, microformat, captions } = player;
  const tracks = (captions?.playerCaptionsTracklistRenderer.captionTracks ?? []).map((track): Track => {
    const address = new URL(track.baseUrl, url);
    address.searchParams.set("fmt", "json3");
    return { language: track.languageCode, automatic: track.kind === "asr", url: address.href };
  });
  return {
    title: videoDetails.title,
    description: videoDetails.shortDescription,
    channel: videoDetails.author,
    upload_date: microformat?.playerMicroformatRenderer.publishDate,
    duration: videoDetails.lengthSeconds,
    tracks,
  };
}
