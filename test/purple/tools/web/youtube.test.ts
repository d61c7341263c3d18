import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { videoIdOf } from "../../../../src/purple/tools/web/video/page.js";
import { tempFolder } from "../../../support/files.js";
import { file, reading, site, useLoopbackNames } from "./stand-ins.js";

useLoopbackNames();

const id = "aB3_dE6-gH9";
const url = `https://youtu.be/${id}?t=5`;
const player = {
  videoDetails: {
    title: "Seals at dusk",
    shortDescription: "Filmed on {the}; skerry.",
    author: "Harbour",
    lengthSeconds: "90",
  },
  captions: {
    playerCaptionsTracklistRenderer: {
      captionTracks: [
        { baseUrl: "/timedtext?lang=da", languageCode: "da" },
        { baseUrl: "/timedtext?lang=en", languageCode: "en", kind: "asr" },
      ],
    },
  },
};
const watch = `<script>var ytInitialPlayerResponse = ${JSON.stringify(player)};var meta = {};</script>`;
const cues = { events: [{ tStartMs: 0 }, { tStartMs: 65_400, segs: [{ utf8: "Three" }, { utf8: " seals\n" }] }] };

/** A folder for PATH, with a yt-dlp that records its arguments and environment and then runs `script`. */
function programFolder(script) {
  const folder = tempFolder();
  writeFileSync(join(folder, "yt-dlp"), `#!/bin/sh\n{ echo "$@"; export -p; } > "${folder}/seen"\n${script}\n`, {
    mode: 0o755,
  });
  return folder;
}

it("knows a video in each form of link", () => {
  const links = [url, `https://m.youtube.com/watch?v=${id}&list=x`, `https://www.youtube.com/shorts/${id}`];
  expect(links.map((link) => videoIdOf(new URL(link)))).toEqual([id, id, id]);
  expect(videoIdOf(new URL(`https://notyoutube.com/watch?v=${id}`))).toBeUndefined();
});

it("gives title, description and English captions from the watch page", async () => {
  const server = await site({ "/watch": watch, "/timedtext": () => cues });
  const text = await (await reading({ GAIA_YOUTUBE_URL: server.url })).call({ url });
  expect(text.replace(/^\[Saved as .*\n/, "")).toBe(
    "# Seals at dusk\n\nChannel: Harbour\nLength: 90 seconds\n\nFilmed on {the}; skerry.\n\n" +
      "## Captions (en, automatic)\n\n[1:05] Three seals",
  );
  expect(server.requests.map(({ query }) => query)).toEqual([{ v: id }, { lang: "en", fmt: "json3" }]);
});

it("says when the captions or the whole video are withheld", async () => {
  const silent = await site({ "/watch": watch, "/timedtext": "" });
  expect(await (await reading({ GAIA_YOUTUBE_URL: silent.url })).call({ url })).toMatch(
    /Seals at dusk.*withheld them/s,
  );
  const walled = await site({ "/watch": "<p>Sign in</p>" });
  await expect((await reading({ GAIA_YOUTUBE_URL: walled.url })).call({ url })).rejects.toThrow(/did not show/);
});

it.skipIf(process.platform === "win32")("prefers yt-dlp, which gets no keys", async () => {
  const server = await site({
    "/en.vtt": file("text/vtt", "WEBVTT\n\n1\n01:00:02.000 --> 01:00:04.000\n<i>Four</i>\nseals\n"),
  });
  const info = {
    title: "By program",
    upload_date: "20200102",
    subtitles: { en: [{ ext: "vtt", url: `${server.url}/en.vtt` }] },
  };
  const PATH = programFolder(`echo '${JSON.stringify(info)}'`);
  const { call } = await reading({ GAIA_YOUTUBE_URL: server.url, PATH, OPENAI_API_KEY: "sk-secret" });
  expect(await call({ url })).toMatch(/By program.*2020-01-02.*\[60:02\] Four seals/s);
  const seen = readFileSync(join(PATH, "seen"), "utf8");
  expect(seen).toContain(`-- ${server.url}/watch?v=${id}`);
  expect(seen).toMatch(/--proxy http:\/\/127\.0\.0\.1:\d+ .*--js-runtimes node:/);
  expect(seen).not.toContain("sk-secret");
});

it.skipIf(process.platform === "win32")("falls back to the watch page when yt-dlp fails", async () => {
  const server = await site({ "/watch": watch, "/timedtext": () => cues });
  const { call } = await reading({ GAIA_YOUTUBE_URL: server.url, PATH: programFolder("exit 1") });
  expect(await call({ url })).toContain("Three seals");
});
