import { mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { cachedFile, cachedSnapshots } from "../../../src/core/hub/cache.js";
import { openHub } from "../../../src/core/hub/client.js";
import { cacheFile } from "../../../src/core/hub/download.js";
import { latestSnapshot, listFiles } from "../../../src/core/hub/lookup.js";
import { hubSettings, hubToken } from "../../../src/core/settings/hub.js";
import { until } from "../../support/cli.js";
import { tempFolder } from "../../support/files.js";
import { deadUrl, serve } from "../../support/http.js";
import { greenOf, hostOf } from "../../support/settings.js";
import { fakeHub, sha256 } from "./fake-hub.js";

const repo = { type: "model", name: "acme/tiny" };
const weights = Buffer.from(Array.from({ length: 50_000 }, (_, at) => at % 251));

async function setUp({ tokens, env, ...options } = {}) {
  const server = await fakeHub({ "a b#.json": "{}", empty: "", "weights.bin": weights }, { tokens });
  const hub = openHub(hubSettings(greenOf({ HF_ENDPOINT: server.url, HF_HOME: tempFolder(), ...env })), hostOf({}), {
    retryDelayMs: 1,
    ...options,
  });
  const snapshot = await latestSnapshot(hub, repo);
  const files = await listFiles(hub, snapshot);
  const fetchFile = (name = "weights.bin", from = hub) =>
    cacheFile(
      from,
      snapshot,
      files.find(({ path }) => path === name),
    );
  return { server, hub, snapshot, fetchFile, folder: join(hub.cache, "models--acme--tiny") };
}

const sendPart = (response, bytes, then) =>
  response.writeHead(200, { "content-length": bytes.length }).write(bytes.subarray(0, 1000), then) || true;

describe("cacheFile", () => {
  it("fills the cache as the Python tools do, and asks only once", async () => {
    const seen = [];
    const { server, hub, snapshot, fetchFile, folder } = await setUp({ onProgress: (step) => seen.push(step) });
    const path = await fetchFile();
    expect(path).toBe(join(folder, "snapshots", snapshot.revision, "weights.bin"));
    expect(realpathSync(path)).toBe(join(folder, "blobs", sha256(weights)));
    expect(readFileSync(join(folder, "refs/main"), "utf8")).toBe(snapshot.revision);
    expect(seen.at(-1)).toEqual({ type: "bytes", label: "weights.bin", done: 50_000, total: 50_000 });
    expect(await cachedSnapshots(hub, repo)).toEqual([{ ...repo, revision: snapshot.revision }]);
    await fetchFile();
    expect(server.downloads()).toEqual(["weights.bin"]);
  });

  it("leaves the main branch alone when it fills in an older snapshot", async () => {
    const { hub, snapshot, fetchFile } = await setUp();
    await fetchFile();
    await cacheFile(hub, { ...repo, revision: "0".repeat(40) }, (await listFiles(hub, snapshot))[0]);
    expect((await cachedSnapshots(hub, repo))[0].revision).toBe(snapshot.revision);
  });

  it("fetches empty files and awkward names", async () => {
    const { fetchFile } = await setUp();
    expect(readFileSync(await fetchFile("a b#.json"), "utf8")).toBe("{}");
    expect(readFileSync(await fetchFile("empty"), "utf8")).toBe("");
  });

  it("downloads once for two callers", async () => {
    const { server, fetchFile } = await setUp();
    const [path] = await Promise.all([fetchFile(), fetchFile()]);
    expect(readFileSync(path).equals(weights)).toBe(true);
    expect(server.downloads()).toHaveLength(1);
  });

  it("sends the token to the Hub, and not to the host that it redirects to", async () => {
    const { server, fetchFile } = await setUp({ tokens: { secret: true }, token: "secret" });
    await fetchFile();
    expect(server.storage.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  it("does not take an interrupted download for a whole one, and resumes it", async () => {
    const { server, hub, snapshot, fetchFile } = await setUp();
    const stop = new AbortController();
    server.state.intercept = (_, response, bytes) => sendPart(response, bytes);
    const interrupted = { ...hub, signal: stop.signal, onProgress: () => stop.abort() };
    await expect(fetchFile("weights.bin", interrupted)).rejects.toMatchObject({ name: "AbortError" });
    expect(await cachedFile(hub, snapshot, "weights.bin")).toBeUndefined();
    server.state.intercept = undefined;
    expect(readFileSync(await fetchFile()).equals(weights)).toBe(true);
    expect(server.storage.requests.at(-1).headers.range).toBe("bytes=1000-");
  });

  it("starts over by itself when a stalled server does not take ranges", async () => {
    const { server, fetchFile } = await setUp({ env: { HF_HUB_DOWNLOAD_TIMEOUT: "1" } });
    server.state.intercept = (request, response, bytes) =>
      request.headers.range ? response.end(bytes) : sendPart(response, bytes);
    expect(readFileSync(await fetchFile()).equals(weights)).toBe(true);
  });

  it.each(["weights.bin", "a b#.json"])("discards %s when its checksum is wrong", async (name) => {
    const { server, fetchFile, folder } = await setUp();
    server.state.intercept = (_, response, bytes) => response.end(Buffer.alloc(bytes.length));
    await expect(fetchFile(name)).rejects.toMatchObject({ fault: "checksum" });
    expect(readdirSync(join(folder, "blobs"))).toEqual([]);
  });

  it("gives up on a server that keeps failing", async () => {
    const { server, fetchFile } = await setUp();
    server.state.intercept = (_, response) => response.writeHead(503).end();
    await expect(fetchFile()).rejects.toMatchObject({ fault: "network", message: expect.stringContaining("503") });
    expect(server.downloads()).toHaveLength(3);
  });

  it("refuses a listed path that leaves the repository, and names a file that is gone", async () => {
    const { hub, snapshot } = await setUp();
    const file = { size: 1, sha256: null, gitSha1: null };
    await expect(cacheFile(hub, snapshot, { ...file, path: "../x" })).rejects.toThrow("leaves acme/tiny");
    await expect(cacheFile(hub, snapshot, { ...file, path: "gone" })).rejects.toMatchObject({ fault: "missing" });
  });
});

describe("looking a repository up", () => {
  it.each([
    ["ECONNREFUSED", deadUrl],
    ["no answer in time", async () => (await serve(() => {})).url, { HF_HUB_ETAG_TIMEOUT: "0.2" }],
    ["not a Hub's", async () => (await serve((_, response) => response.end("<html>Sign in"))).url],
    ["HF_HUB_OFFLINE", deadUrl, { HF_HUB_OFFLINE: "1" }],
  ])("fails with %j", async (cause, endpoint, env = {}) => {
    await expect(
      latestSnapshot(openHub(hubSettings(greenOf({ HF_ENDPOINT: await endpoint(), ...env })), hostOf({})), repo),
    ).rejects.toThrow(cause);
  });
});

describe("the Hub's settings", () => {
  it("find the cache where the Python tools do", () => {
    const HOME = tempFolder();
    const envs = [{}, { XDG_CACHE_HOME: "~/x" }, { HF_HOME: "~/h" }, { HF_HOME: "~/h", HF_HUB_CACHE: "~/c" }];
    expect(envs.map((env) => hubSettings(greenOf({ HOME, ...env })).cache)).toEqual(
      [".cache/huggingface/hub", "x/huggingface/hub", "h/hub", "c"].map((path) => join(HOME, path)),
    );
  });

  it("take the token from the two variables, then from the file", () => {
    const HOME = tempFolder();
    expect(hubToken(greenOf({ HOME }))).toBeUndefined();
    mkdirSync(join(HOME, ".cache/huggingface"), { recursive: true });
    writeFileSync(join(HOME, ".cache/huggingface/token"), "\ufeffstored\r\n");
    const envs = [{ HF_TOKEN: "new", HUGGING_FACE_HUB_TOKEN: "old" }, { HUGGING_FACE_HUB_TOKEN: "old" }, {}];
    expect(envs.map((env) => hubToken(greenOf({ HOME, ...env })))).toEqual(["new", "old", "stored"]);
    expect(() => hubToken(greenOf({ HF_TOKEN: "two\nlines" }))).toThrow("stray character");
  });
});

describe("a busy Hub", () => {
  /** A Hub that gives these `[status, headers]` first. */
  async function busyHub(refusals, options = {}) {
    const server = await serve((_, response) =>
      refusals.length > 0 ? response.writeHead(...refusals.shift()).end() : { sha: "a".repeat(40) },
    );
    const notices = [];
    const settings = hubSettings(greenOf({ HF_ENDPOINT: server.url, HF_HOME: tempFolder() }));
    const onProgress = ({ text }) => notices.push(text);
    return { ...server, notices, hub: openHub(settings, hostOf({}), { retryDelayMs: 1, onProgress, ...options }) };
  }

  it("is asked again after 429 and 503", async () => {
    const { hub, requests } = await busyHub([[429, { "retry-after": "0" }], [503], [429]]);
    expect((await latestSnapshot(hub, repo)).revision).toBe("a".repeat(40));
    expect(requests).toHaveLength(4);
  });

  it.each([
    [{ "retry-after": "42" }, /in 42 s/],
    [{ ratelimit: '"api";r=0;t=55' }, /in 55 s/],
    [{ "retry-after": new Date(Date.now() + 250_000).toUTCString() }, /in \d{3} s/],
  ])("is given the time that it asks for with %j, until the caller stops", async (headers, notice) => {
    const stop = new AbortController();
    const { hub, notices } = await busyHub([[429, headers]], { signal: stop.signal });
    const asked = latestSnapshot(hub, repo);
    expect(await until(() => notices[0])).toMatch(notice);
    stop.abort(new Error("Enough."));
    await expect(asked).rejects.toThrow("Enough.");
  });

  it.each([
    [Array(9).fill([503]), 6],
    [[[429, { "retry-after": "3600" }]], 1],
    [[[500]], 1],
  ])("is given up on when waiting will not help", async (refusals, asked) => {
    const { hub, requests } = await busyHub(refusals);
    await expect(latestSnapshot(hub, repo)).rejects.toMatchObject({ fault: "network" });
    expect(requests).toHaveLength(asked);
  });

  it("is asked again for a download", async () => {
    const { server, fetchFile } = await setUp();
    let refusals = 2;
    server.state.intercept = (_, response) => refusals-- > 0 && response.writeHead(429).end();
    expect(readFileSync(await fetchFile())).toEqual(weights);
  });
});
