import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { webSettings } from "../../../../src/core/settings/web.js";
import { limits, megabyte } from "../../../../src/documents/limits.js";
import { openMediaReaders } from "../../../../src/purple/tools/files/media-readers.js";
import { leakGuard } from "../../../../src/purple/tools/guards/leak-guard.js";
import { videoPage } from "../../../../src/purple/tools/web/video/page.js";
import { tempFolder } from "../../../support/files.js";
import { purpleOf } from "../../../support/settings.js";
import { toolContext } from "../../../support/tools.js";
import { fixture, lacks } from "../files/support.js";
import { fullPython } from "../python/support.js";
import { file, question, reading, site, useLoopbackNames } from "./stand-ins.js";

useLoopbackNames();

const PATH = `${fullPython}/bin${delimiter}${process.env.PATH}`;
const clip = file("video/mp4", fixture("clip.mp4"));
const player = (source, title = "Seals", track = "") =>
  `<html><title>${title}</title><video src="${source}">${track}</video></html>`;
const envFor = (server, more) => ({ PATH, GAIA_ALLOW_HOSTS: server.url, ...more });

describe.skipIf(!fullPython || lacks("ffmpeg"))("the real yt-dlp", () => {
  it("brings a page's video into the folder, with its captions, and a replay repeats it", async () => {
    const server = await site({
      "/talk": player("/clip.mp4", "Seals", '<track kind="subtitles" srclang="en" src="/en.vtt">'),
      "/clip.mp4": clip,
      "/en.vtt": file("text/vtt", "WEBVTT\n\n00:02.000 --> 00:03.000\nFour seals\n"),
    });
    const env = envFor(server, { GAIA_WEB_CACHE: tempFolder() });
    const { result, context } = await reading(env, { vision: true });
    const { text, images } = await result({ url: `${server.url}/talk`, video: true });
    expect(text).toMatch(/Saved as video-\w+\.mp4.*Frames at 0.5 s.*# Seals.*\[0:02\] Four seals/s);
    expect(text).not.toContain("Transcript");
    expect(images).toHaveLength(4);
    expect(readFileSync(join(context.workspace.folder, /Saved as (\S+)/.exec(text)[1]))).toEqual(fixture("clip.mp4"));

    server.requests.length = 0;
    const replay = await reading({ ...env, GAIA_WEB_REPLAY: "1" }, { vision: true });
    expect(await replay.call({ url: `${server.url}/talk`, video: true })).toBe(text);
    expect(server.requests).toEqual([]);
  });

  it("transcribes a YouTube video that has no captions, from streams that come apart", async () => {
    const folder = tempFolder();
    const source = new URL("../../../fixtures/documents/clip.mp4", import.meta.url).pathname;
    execFileSync("ffmpeg", ["-v", "error", "-i", source, "-c", "copy", "-f", "dash", join(folder, "clip.mpd")]);
    const typeOf = (name) => (name.endsWith(".mpd") ? "application/dash+xml" : "video/mp4");
    const streams = readdirSync(folder).map((name) => [
      `/${name}`,
      file(typeOf(name), readFileSync(join(folder, name))),
    ]);
    const server = await site({
      "/watch": player("/clip.mpd"),
      "/v1/audio/transcriptions": () => ({ text: "Spoken." }),
      ...Object.fromEntries(streams),
    });
    const env = envFor(server, { GAIA_YOUTUBE_URL: server.url, GAIA_TRANSCRIPTION_BASE_URL: server.url });
    const text = await (await reading(env, { vision: true })).call({ url: "https://youtu.be/aB3_dE6-gH9" });
    expect(text).toMatch(/Saved as video-\w+\.mkv.*Frames at.*Transcript:\nSpoken\./s);
  });

  it("meets the address guard, whatever NO_PROXY says, and the leak guard", async () => {
    const closed = await site({ "/clip.mp4": clip });
    const server = await site({
      "/inside": player(`${closed.url}/clip.mp4`),
      "/leak": player("/clip.mp4", question),
      "/clip.mp4": clip,
    });
    const { call, context } = await reading(envFor(server, { NO_PROXY: "*" }), { question: { text: question } });
    await expect(call({ url: `${server.url}/leak`, video: true })).rejects.toThrow("withheld");
    expect(readdirSync(context.workspace.folder)).toEqual([]);
    expect(await call({ url: `${server.url}/inside`, video: true })).toMatch(/could not be fetched.*private or local/);
    expect(closed.requests).toEqual([]);
  });

  it("stops a download that passes the cap", async () => {
    const endless = (_, response) => {
      response.writeHead(200, { "content-type": "video/mp4" });
      const timer = setInterval(() => response.write(Buffer.alloc(200_000)), 10);
      response.on("close", () => clearInterval(timer));
    };
    const server = await site({ "/talk": player("/endless.mp4"), "/endless.mp4": endless });
    const [settings, context] = [purpleOf(envFor(server)), await toolContext()];
    const [readers, guard] = [openMediaReaders(settings, false), leakGuard(true, context)];
    const visit = { ...context, ...readers, web: webSettings(settings), guard };
    vi.spyOn(limits, "fileBytes", "get").mockReturnValue(6 * megabyte);
    onTestFinished(() => vi.restoreAllMocks());
    const page = await videoPage({ url: `${server.url}/talk`, video: true }, visit);
    expect(page.notice).toContain("larger than the limit of 1 MB");
  });
});
