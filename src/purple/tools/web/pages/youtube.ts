import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { z } from "zod";
import { GaiaError, messageOf } from "../../../../core/contract/errors.js";
import { which } from "../../../../core/process/which.js";
import { childEnvironment, type Host } from "../../../../core/settings/host.js";
import { bestTrack, type Track, transcriptOf } from "./captions.js";
import { fetchPage, type Page, type Visit, writtenPage } from "./fetch.js";

interface Video {
  title: string;
  description: string;
  channel?: string | null;
  published?: string | null;
  seconds?: number | null;
  tracks: Track[];
}

export function videoIdOf(url: URL): string | undefined {
  const isYouTube = /(^|\.)youtube(-nocookie)?\.com$/.test(url.hostname);
  const inPath = /^\/(?:shorts|embed|live|v)\/([^/]+)/.exec(url.pathname)?.[1];
  const id = url.hostname === "youtu.be" ? url.pathname.slice(1) : isYouTube && (inPath ?? url.searchParams.get("v"));
  return id && /^[\w-]{11}$/.test(id) ? id : undefined;
}

/** A video's title, description and captions: through yt-dlp where it is installed, else from the watch page. */
export async function videoPage(watchUrl: string, host: Host, visit: Visit): Promise<Page> {
  const program = which(host, "yt-dlp");
  const viaProgram = program && (await askYtDlp(program, watchUrl, host, visit.signal).catch(() => undefined));
  const video = viaProgram || (await readWatchPage(watchUrl, visit));
  const track = bestTrack(video.tracks);
  const captions = track
    ? await transcriptOf(track, visit).catch((error: unknown) => `They could not be read. ${messageOf(error)}`)
    : "None are offered.";
  visit.signal.throwIfAborted();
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
  return writtenPage(watchUrl, parts.filter(Boolean).join("\n\n"));
}

const formatsByLanguage = z.record(z.string(), z.array(z.object({ ext: z.string(), url: z.string().optional() })));
const ytDlpSchema = z.object({
  title: z.string(),
  description: z.string().nullish(),
  channel: z.string().nullish(),
  upload_date: z.string().nullish(),
  duration: z.number().nullish(),
  subtitles: formatsByLanguage.nullish(),
  automatic_captions: formatsByLanguage.nullish(),
});

async function askYtDlp(program: string, url: string, host: Host, signal: AbortSignal): Promise<Video> {
  const flags = ["--ignore-config", "--no-playlist", "--ignore-no-formats-error", "--dump-single-json"];
  const options = { env: childEnvironment(host, "network"), signal, timeout: 60_000, maxBuffer: 64 << 20 };
  const { stdout } = await promisify(execFile)(program, [...flags, "--", url], options);
  const info = ytDlpSchema.parse(JSON.parse(stdout));
  const tracksOf = (languages: typeof info.subtitles, automatic: boolean): Track[] =>
    Object.entries(languages ?? {}).flatMap(([language, formats]) => {
      const url = (formats.find(({ ext }) => ext === "json3") ?? formats.find(({ ext }) => ext === "vtt"))?.url;
      // `tlang` marks a machine's translation of another track.
      return url && !url.includes("tlang=") ? [{ language, automatic, url }] : [];
    });
  return {
    title: info.title,
    description: info.description ?? "",
    channel: info.channel,
    published: info.upload_date?.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3"),
    seconds: info.duration,
    tracks: [...tracksOf(info.subtitles, false), ...tracksOf(info.automatic_captions, true)],
  };
}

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

async function readWatchPage(url: string, visit: Visit): Promise<Video> {
  const { videoDetails, microformat, captions } = playerIn(await fetchPage(url, visit));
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

function playerIn({ bytes }: Page): z.infer<typeof playerSchema> {
  const html = new TextDecoder().decode(bytes);
  const json = /ytInitialPlayerResponse\s*=\s*(\{.+?\});\s*(?:var |<\/script>)/s.exec(html)?.[1];
  try {
    return playerSchema.parse(JSON.parse(json ?? ""));
  } catch {
    throw new GaiaError(
      "YouTube did not show the video: it is gone, private or blocked here. Search for a transcript.",
    );
  }
}
