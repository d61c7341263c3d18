import { execFile } from "node:child_process";
import { mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { promisify } from "node:util";
import { compact, omitBy, sumBy } from "es-toolkit";
import { z } from "zod";
import { GaiaError } from "../../../../core/contract/errors.js";
import { Cleanup } from "../../../../core/process/cleanup.js";
import { Scope } from "../../../../core/process/waiting.js";
import { which } from "../../../../core/process/which.js";
import { childEnvironment } from "../../../../core/settings/host.js";
import { limits, megabyte } from "../../../../documents/limits.js";
import { mergeStreams } from "../../../../documents/media/ffmpeg.js";
import { startGuardProxy } from "../../guards/proxy.js";
import type { Page } from "../pages/fetch.js";
import type { Visit } from "../visit.js";

export interface Track {
  language: string;
  automatic: boolean;
  /** Gives YouTube's json3, or WebVTT. */
  url: string;
}

export interface Video extends Pick<Info, "title" | "description" | "channel" | "upload_date" | "duration"> {
  tracks: Track[];
  /** Absent where yt-dlp did not describe the video. */
  download?(): Promise<Pick<Page, "name" | "bytes">>;
}

interface Run extends Visit {
  /** Never the task's folder, where the model's code could leave a link, a plugin or a configuration file. */
  folder: string;
  /** Those that it is known to connect to. A failure to reach one is the run's own. */
  addresses: string[];
}

const DESCRIBE_SECONDS = 60;
const DOWNLOAD_SECONDS = 300;
const SIZE_CHECK_MILLISECONDS = 200;
/** yt-dlp fetches these itself, through the proxy. For any other it would start a program that goes around the guard. */
const OWN_PROTOCOLS = "[protocol~='^(https?|m3u8(_native)?|http_dash_segments)$']";

const tracksSchema = z.record(z.string(), z.array(z.object({ ext: z.string(), url: z.string().optional() }))).nullish();
const infoSchema = z.looseObject({
  title: z.string(),
  description: z.string().nullish(),
  channel: z.string().nullish(),
  upload_date: z.string().nullish(),
  duration: z.number().nullish(),
  is_live: z.boolean().nullish(),
  webpage_url: z.string().nullish(),
  formats: z.array(z.looseObject({ url: z.string().optional() })).nullish(),
  subtitles: tracksSchema,
  automatic_captions: tracksSchema,
});
type Info = z.infer<typeof infoSchema>;
/** A page with several videos is a playlist to yt-dlp. */
const replySchema = z.union([
  z.object({ entries: z.tuple([infoSchema]) }).transform((it) => it.entries[0]),
  infoSchema,
]);

export async function describeVideo(url: string, visit: Visit): Promise<Video> {
  const flags = ["--no-playlist", "--playlist-items", "1", "--ignore-no-formats-error", "--dump-single-json"];
  await using cleanup = new Cleanup();
  const folder = await cleanup.scratchFolder("video");
  const printed = await run([...flags, "--", url], DESCRIBE_SECONDS, { ...visit, folder, addresses: [url] });
  const info = replySchema.safeParse(JSON.parse(printed.trim() || "null")).data;
  if (!info) throw new GaiaError("yt-dlp found no video there.");
  const addresses = compact([info.webpage_url, ...(info.formats ?? []).map((format) => format.url)]);
  for (const address of addresses) visit.guard.checkUrl(address);
  const tracks = [...tracksOf(info.subtitles, false), ...tracksOf(info.automatic_captions, true)];
  return { ...info, tracks, download: () => download(info, [url, ...addresses], visit) };
}

function tracksOf(languages: Info["subtitles"], automatic: boolean): Track[] {
  return Object.entries(languages ?? {}).flatMap(([language, formats]) => {
    const url = (formats.find(({ ext }) => ext === "json3") ?? formats.find(({ ext }) => ext === "vtt"))?.url;
    // `tlang` marks a machine's translation of another track.
    return url && !url.includes("tlang=") ? [{ language, automatic, url }] : [];
  });
}

/** The sharpest form up to 720p that fits the cap. Sites often state no size, so the files are watched as they grow. */
async function download(info: Info, addresses: string[], visit: Visit): Promise<Pick<Page, "name" | "bytes">> {
  if (info.is_live) throw new GaiaError("It is a live stream, which cannot be downloaded.");
  // A little under what `read_file` opens, since merging picture and sound adds to the size.
  const maxMegabytes = limits.fileBytes / megabyte - 5;
  const tooLarge = new GaiaError(`The video is larger than the limit of ${maxMegabytes} MB.`);
  await using cleanup = new Cleanup();
  const folder = await cleanup.scratchFolder("video");
  const streams = join(folder, "streams");
  await Promise.all([mkdir(streams), writeFile(join(folder, "info.json"), JSON.stringify(info))]);
  const files = ["--load-info-json", "info.json", "--output", "streams/video.%(ext)s"];
  const args = [...files, "--abort-on-unavailable-fragments", ...formatFlags(maxMegabytes)];
  const isTooLarge = async (): Promise<boolean> => (await folderBytes(streams)) > maxMegabytes * megabyte;

  using scope = new Scope(visit.signal);
  const watch = setInterval(async () => (await isTooLarge()) && scope.abort(tooLarge), SIZE_CHECK_MILLISECONDS);
  const running = run(args, DOWNLOAD_SECONDS, { ...visit, folder, addresses, signal: scope.signal });
  await running.finally(() => clearInterval(watch));
  if (await isTooLarge()) throw tooLarge;

  const [first, ...others] = (await readdir(streams)).map((name) => join(streams, name));
  if (!first) throw new GaiaError("yt-dlp downloaded nothing.");
  const whole = others.length > 0 ? await mergeStreams([first, ...others], folder, visit) : first;
  return { name: `video${extname(whole)}`, bytes: await readFile(whole) };
}

function formatFlags(maxMegabytes: number): string[] {
  const within = (share: number): string => {
    const bytes = Math.floor(maxMegabytes * megabyte * share);
    return `${OWN_PROTOCOLS}[filesize<?${bytes}][filesize_approx<?${bytes}]`;
  };
  const choices = [`bv${within(0.7)}+ba${within(0.3)}`, `b${within(1)}`, `bv*${within(1)}`, `w*${OWN_PROTOCOLS}`];
  return ["--format", choices.join("/"), "--format-sort", "lang,res:720,vcodec:h264,abr~64", "--downloader", "native"];
}

async function folderBytes(folder: string): Promise<number> {
  const names = await readdir(folder).catch(() => []);
  const sizes = await Promise.all(names.map((name) => stat(join(folder, name)).catch(() => ({ size: 0 }))));
  return sumBy(sizes, ({ size }) => size);
}

/** Each of its connections meets the address guard in a proxy. It is kept from ffmpeg, which would make its own. */
async function run(args: string[], seconds: number, { folder, addresses, ...visit }: Run): Promise<string> {
  const program = which(visit.host, "yt-dlp");
  if (!program) throw new GaiaError("yt-dlp is not installed.");
  using scope = new Scope(visit.signal);
  const { signal } = scope.abortAfter(seconds, new GaiaError(`yt-dlp took more than the limit of ${seconds} s.`));
  const proxy = await startGuardProxy(visit.web);
  const flags = [
    ...["--ignore-config", "--no-cache-dir", "--no-progress", "--retries", "2", "--proxy", proxy.url],
    ...["--ffmpeg-location", join(folder, "no-ffmpeg"), "--js-runtimes", `node:${process.execPath}`],
  ];
  // The guard's proxy goes on through the user's, and NO_PROXY must not lead around it.
  const env = omitBy(childEnvironment(visit.host, "network"), (_, name) => /_proxy$/i.test(name));
  const options = { cwd: folder, env, signal, killSignal: "SIGKILL", maxBuffer: 64 * megabyte } as const;
  try {
    return (await promisify(execFile)(program, [...flags, ...args], options)).stdout;
  } catch (error) {
    signal.throwIfAborted();
    throw addresses.map(proxy.failureFor).find(Boolean) ?? failureIn((error as { stderr?: string }).stderr ?? "");
  } finally {
    await proxy.close();
  }
}

function failureIn(log: string): GaiaError {
  const line = log.trim().split("\n").at(-1) ?? "";
  if (line.includes("no such option"))
    return new GaiaError("The installed yt-dlp is too old. The user can upgrade it.");
  // It says that only in a warning, and then fails for a missing format.
  const lacksRuntime = /JavaScript runtime|challenge solv/i.test(log);
  const advice = lacksRuntime ? " For YouTube, the user must install yt-dlp[default], and Deno or Node 22." : "";
  return new GaiaError(`yt-dlp failed: ${line.replace(/^ERROR: /, "").slice(0, 300) || "it gave no reason."}${advice}`);
}
