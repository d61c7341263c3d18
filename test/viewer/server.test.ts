import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { isOwnHost, serveViewer } from "../../src/viewer/server/server.js";
import { row, step, storeRun } from "../green/store/fixtures.js";
import { tempFolder } from "../support/files.js";
import { sampleRun, viewerOf } from "./support.js";

it("the list shows each run's model, label, accuracy and state, released runs and a damaged one included", async () => {
  const released = await (await viewerOf(packagePath("test/fixtures/release-1"))).get("/");
  expect([released.body.includes("Finished"), released.body.includes("Stopped")]).toEqual([true, true]);
  const dir = tempFolder();
  await storeRun([row("a", true)], { dir: join(dir, "sweep/one"), label: "<b>first" });
  writeFileSync(join((await storeRun([], { dir: join(dir, "broken") })).dir, "tasks.jsonl"), "?");
  const { body } = await (await viewerOf(dir)).get("/");
  expect(body).toMatch(
    /run=sweep%2Fone">&lt;b>first[\s\S]*model-a[\s\S]*Finished[\s\S]*100.0%[\s\S]*broken.*is damaged/,
  );
});

it("a run's page holds no trace: traces and searches are asked for", async () => {
  const { get } = await viewerOf((await sampleRun()).dir);
  expect((await get("/")).body).not.toContain("Gated filler");
  expect((await get("/task?id=second")).body).toContain("Gated filler");
  expect(JSON.parse((await get("/search?search=%C3%BCNUSUAL")).body)).toEqual([{ key: "second", attempts: [[0, 0]] }]);
  expect(await get("/search?search=(.*")).toEqual({ status: 200, body: "[]" });
});

it("search finds a table's row as the page shows it, and a judge's reason", async () => {
  const judgement = { reason: "It names another town.", prompt_tokens: null, completion_tokens: null, cost: null };
  const traces = { a: step(1, "read_file", {}, "| Port | Tide |\n|---|---|\n| Bergen | 4 |") };
  const { get } = await viewerOf((await storeRun([row("a", true), row("b", false, { judgement })], { traces })).dir);
  const found = async (search) => JSON.parse((await get(`/search?${new URLSearchParams({ search })}`)).body)[0].key;
  expect(await Promise.all(["Bergen\t4", "Bergen | 4", "another town"].map(found))).toEqual(["a", "a", "b"]);
});

it("search passes over the fixed prompt and the tools, and finds attachments, any script and text across lines", async () => {
  const text = 'Use the browser if need be.\n\nFull text of a.txt:\n"""\nHeron count\n"""';
  const messages = [
    { role: "system", content: "You have a browser." },
    { role: "user", content: text },
  ];
  const opening = [
    { type: "prompt", text, inlined: [] },
    { type: "context", messages, tools: [{ name: "browser" }] },
  ];
  const traces = {
    a: [...opening, ...step(1, "python", { code: 'say("low")\ntide' }, "Москва 東京")],
    b: [...opening, ...step(1, "browser", {}, "")],
  };
  const { get } = await viewerOf((await storeRun([row("a", true), row("b", true)], { traces })).dir);
  const found = async (search) =>
    JSON.parse((await get(`/search?${new URLSearchParams({ search })}`)).body)
      .map(({ key }) => key)
      .join();
  expect(await Promise.all(["browser", "heron", 'say("low") tide', "МОСКВА", "東京", "低"].map(found))).toEqual([
    "b",
    "a,b",
    "a",
    "a",
    "a",
    "",
  ]);
});

it("compares 30 runs, and says on a page of its own why not 65", async () => {
  const dir = tempFolder();
  await storeRun([row("a", true)], { dir: join(dir, "one") });
  const { get } = await viewerOf(dir);
  const [some, many] = await Promise.all([30, 65].map((count) => get(`/run?${"run=one&".repeat(count)}`)));
  expect([some.status, many.status]).toEqual([200, 400]);
  expect(many.body).toMatch(/from 1 to 64 runs, not 65.*All runs/);
});

it("nothing but the runs under its folder is served", async () => {
  const dir = tempFolder();
  const { dir: inside } = await storeRun([row("a", true)], { dir: join(dir, "runs/inside") });
  await storeRun([row("a", true)], { dir: join(dir, "outside") });
  const linked = `${"a".repeat(64)}.png`;
  mkdirSync(join(inside, "images"));
  symlinkSync(join(dir, "outside/tasks.jsonl"), join(inside, "images", linked));
  const { get } = await viewerOf(join(dir, "runs"));
  const paths = ["/run?run=../outside", `/task?id=a&run=${join(dir, "outside")}`, "/inside/tasks.jsonl"];
  for (const path of [...paths, "/image?run=inside&name=../tasks.jsonl", `/image?run=inside&name=${linked}`]) {
    expect((await get(path)).status, path).toBe(404);
  }
});

it("without the token in its address, the page opens and holds no data", async () => {
  const { url } = await viewerOf((await sampleRun()).dir);
  const paths = ["/", "/run", "/task?id=second", "/search?search=Oslo", `/${"0".repeat(32)}/task?id=second`];
  const replies = await Promise.all(paths.map((path) => fetch(new URL(path, url))));
  expect(replies.map(({ status }) => status)).toEqual([200, 401, 401, 401, 401]);
  for (const reply of replies) expect(await reply.text()).toBe("Open the whole address that gaia view printed.");
  expect((await fetch(url.slice(0, -1))).url).toBe(url);
});

it("a foreign Host is refused", async () => {
  const { get } = await viewerOf(tempFolder());
  const hosts = ["localhost:8000", "[::1]", "example.org", "127.0.0.1.example.org", "192.0.2.1"];
  const replies = await Promise.all(hosts.map((host) => get("/", { host })));
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 403, 403, 403]);
  expect(hosts.map((host) => isOwnHost({ headers: { host } }, { host: "0.0.0.0" }))).toEqual([
    true,
    true,
    false,
    false,
    true,
  ]);
});

it("it does not listen beyond loopback without a token, and with one it asks for it", async () => {
  await expect(serveViewer(tempFolder(), { host: "0.0.0.0" })).rejects.toThrow(/GAIA_AUTH_TOKEN/);
  const { get } = await viewerOf(tempFolder(), { token: "open:sesame" });
  const given = ["", "Bearer wrong", "Bearer open:sesame", `Basic ${btoa("anyone:open:sesame")}`];
  const replies = await Promise.all(given.map((authorization) => get("/", { authorization })));
  expect(replies.map(({ status }) => status)).toEqual([401, 401, 200, 200]);
});
