import { z } from "zod";
import { GaiaError } from "../../../../core/contract/errors.js";
import { parseJson } from "../../../../core/text/json.js";
import { fetchText } from "../pages/fetch.js";
import type { Visit } from "../visit.js";
import type { Track } from "./captions.js";
import type { Video } from "./ytdlp.js";

export function videoIdOf(url: URL): string | undefined {
  const isYouTube = /(^|\.)youtube(-nocookie)?\.com$/.test(url.hostname);
  const inPath = /^\/(?:shorts|embed|live|v)\/([^/]+)/.exec(url.pathname)?.[1];
  const id = url.hostname === "youtu.be" ? url.pathname.slice(1) : isYouTube && (inPath ?? url.searchParams.get("v"));
  return id && /^[\w-]{11}$/.test(id) ? id : undefined;
}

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

/** What the watch page itself says, for when yt-dlp is missing or fails. */
export async function readWatchPage(url: string, visit: Visit): Promise<Video> {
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
    published: microformat?.playerMicroformatRenderer.publishDate,
    seconds: videoDetails.lengthSeconds,
    tracks,
  };
}
