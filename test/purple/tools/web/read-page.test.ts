import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { parquetWriteBuffer } from "hyparquet-writer";
import iconv from "iconv-lite";
import { describe, expect, it, vi } from "vitest";
import { leakMarksFor } from "../../../../src/core/contract/leak-marks.js";
import { withinSeconds } from "../../../../src/purple/tools/web/transport.js";
import { pdfOf, text } from "../../../documents/pdf/support.js";
import { attemptContext } from "../../../support/attempt.js";
import { tempFolder } from "../../../support/files.js";
import { deadUrl, serve } from "../../../support/http.js";
import { file, question, reading, redirect, sending, site, taskId, useLoopbackNames } from "./stand-ins.js";

vi.mock("../../../../src/purple/tools/browser/render.js", () => ({ pageRenderer: () => undefined }));
const lookups = useLoopbackNames();

/** A site that the reader may reach. `read` takes a path on it. */
async function open(routes, options) {
  const server = await site(routes);
  const reader = await reading({ GAIA_ALLOW_HOSTS: server.url }, options);
  const read = (path, more) => reader.call({ url: server.url + path, ...more });
  return { ...reader, server, read, files: () => readdirSync(reader.context.workspace.folder).sort() };
}

const long = Array.from({ length: 200 }, (_, n) => `<p>Paragraph number ${n} of the tide tables.</p>`).join("");

describe("reading", () => {
  it("gives markdown whose links are relative to where the redirects ended", async () => {
    const page = '<h1>Tides</h1><p>See <a href="next">the next page</a>.</p>';
    const { read, server, files } = await open({ "/old": redirect("/new/here"), "/new/here": page });
    const text = await read("/old");
    expect(text).toContain(
      `[Redirected to ${server.url}/new/here]\n[Saved as ${files()[0]} in the task's folder.]\n# Tides`,
    );
    expect(text).toContain("[the next page](/new/next)");
    expect(files()).toEqual([expect.stringMatching(/^here-\w{8}\.html$/)]);
  });

  it("turns and searches a page without fetching it again, but reads it afresh from the top", async () => {
    const { read, server } = await open({ "/": long }, { maxChars: 1000 });
    const texts = [await read("/"), await read("/#top", { page: 2 }), await read("/", { find: "number 177" })];
    expect(texts.map((text) => text.length <= 1000)).toEqual([true, true, true]);
    expect(texts).toEqual(["page=2", "Page 2 of", "number 177 of"].map((part) => expect.stringContaining(part)));
    expect(server.requests).toHaveLength(1);
    await read("/");
    expect(server.requests).toHaveLength(2);
  });

  it.each([
    ["gzip", gzipSync],
    ["deflate", deflateSync],
    ["deflate", deflateRawSync],
    ["br", brotliCompressSync],
    ["GZip, br", (text) => brotliCompressSync(gzipSync(text))],
    ["x-gzip", (text) => gzipSync(text).subarray(0, -8)],
    ["utf-8", (text) => text],
  ])("undoes %s", async (encoding, pack) => {
    const { read } = await open({ "/": sending(200, pack("<p>Packed</p>"), { "content-encoding": encoding }) });
    expect(await read("/")).toContain("Packed");
  });

  it("decodes the charset of the header, or else of the page", async () => {
    const { read } = await open({
      "/header": file('text/html; charset="Shift_JIS"', iconv.encode("<p>潮汐表</p>", "shift_jis")),
      "/meta": file("text/html", iconv.encode('<meta charset="koi8-r"><p>Да</p>', "koi8-r")),
    });
    expect(await read("/header")).toContain("潮汐表");
    expect(await read("/meta")).toContain("Да");
  });

  it("follows a forwarding stub, and returns a cookie to the site that set it and no other", async () => {
    const other = await site({ "/": "<p>Arrived</p>" });
    const server = await site({
      "/doi": `<meta HTTP-EQUIV="REFRESH" content="2; url='/gate?a=1&amp;b=2'">`,
      "/gate": (request, response) =>
        request.headers.cookie === "seen=1"
          ? redirect(other.url)(request, response)
          : sending(302, "", { location: "/gate", "set-cookie": "seen=1; Path=/" })(request, response),
    });
    const { call } = await reading({ GAIA_ALLOW_HOSTS: `${server.url},${other.url}` });
    expect(await call({ url: `${server.url}/doi` })).toContain("Arrived");
    expect(other.requests[0].headers.cookie).toBeUndefined();
  });

  it("takes a URL as models write it", async () => {
    const { call, server } = await open({ "/a": "<p>Found</p>" });
    const url = `${server.url}/a`;
    for (const form of [` <${url}> `, `"${url}"`, `[a page](${url})`, url.replace("http://", "")]) {
      expect(await call({ url: form, page: 0, find: "", date: "" })).toContain("Found");
    }
  });

  it("names the cause of each failure", async () => {
    const dead = await deadUrl();
    const server = await site({ "/loop": redirect("/loop"), "/down": sending(500), "/file": redirect("file:///x") });
    const { call } = await reading({ GAIA_ALLOW_HOSTS: `${server.url},${dead}` });
    const causes = [
      [`${server.url}/none`, /HTTP 404.*give a date/],
      [`${server.url}/down`, /HTTP 500/],
      [`${server.url}/loop`, /more than 10 times/],
      [`${server.url}/file`, /Only http and https/],
      [dead, /connection was refused/],
      ["http://unknown.test/", /No such host/],
      ["notes.pdf", /read_file/],
      ["tide tables of 1931", /not a URL.*web_search/],
    ];
    for (const [url, cause] of causes) await expect(call({ url }), url).rejects.toThrow(cause);
  });

  it("refuses what is too large, by its stated length or as it unpacks", async () => {
    const { read, files } = await open({
      "/stated": (_, response) => void response.writeHead(200, { "content-length": 60 << 20 }).write("a"),
      "/packed": file("text/plain", gzipSync(Buffer.alloc(51 << 20), { level: 1 }), { "content-encoding": "gzip" }),
    });
    await expect(read("/stated")).rejects.toThrow(/limit of 50 MB/);
    await expect(read("/packed")).rejects.toThrow(/limit of 50 MB/);
    expect(files()).toEqual([]);
  });

  it("refuses the port of another protocol, even on an allowed host", async () => {
    // The name does not resolve, so nothing could be reached even without the refusal.
    const { call } = await reading({ GAIA_ALLOW_HOSTS: "unknown.test" });
    await expect(call({ url: "http://unknown.test:25/" })).rejects.toThrow("Port 25 is not for the web");
  });

  it("gives up on a reply that never ends", async () => {
    const { url } = await serve((_, response) => void response.write("a"));
    const work = ({ signal }) => fetch(url, { signal }).then((response) => response.text());
    await expect(withinSeconds(0.05, attemptContext(), work)).rejects.toThrow(/within 0.05 seconds/);
  });
});

describe("links within a site", () => {
  const linking = (text) => `<p>${text} <a href="/about">about</a></p>`;

  it("are taken as shown, and a path never stands for two addresses", async () => {
    const [first, second] = [
      await site({ "/": linking("A"), "/about": "<p>About A</p>" }),
      await site({ "/": linking("B"), "/map": "<p>Map of B</p>" }),
    ];
    const { call } = await reading({ GAIA_ALLOW_HOSTS: `${first.url},${second.url}` });
    await expect(call({ url: "/about" })).rejects.toThrow(/not a URL/);
    expect(await call({ url: first.url })).toContain("[about](/about)");
    expect(await call({ url: second.url })).toContain(`[about](${second.url}/about)`);
    expect(await call({ url: "/map" })).toContain("Map of B");
    expect(await call({ url: "[about](/about)" })).toMatch(new RegExp(`leads to ${first.url}/about.*About A`, "s"));
  });

  it("stay whole for code, which gets the menus in the same result", async () => {
    const { read, server } = await open(
      { "/": `<nav><a href="/shop">Shop</a></nav>${linking("A")}` },
      { maxChars: Infinity },
    );
    expect(await read("/")).toMatch(new RegExp(`\\(${server.url}/about\\).*Shop`, "s"));
  });
});

it("gives menus in a later part, which find reaches", async () => {
  const { read } = await open({
    "/": `<nav><a href="/shop">Museum shop</a>${' <a href="/a">Visit us</a>'.repeat(20)}</nav><p>The lamp is brass.</p>`,
  });
  const first = await read("/");
  expect(first).toMatch(/brass.*Left out: menus.*page=2/s);
  expect(first).not.toContain("Museum shop");
  expect(await read("/", { page: 2 })).toContain("[Museum shop](/shop)");
  expect(await read("/", { find: "museum shop" })).toMatch(/^1 match.*page=2/s);
});

it("shows a long address as a reference that keeps its end and leads to it", async () => {
  const path = `/news/2024/10/${"harbour-".repeat(12)}dredged.html`;
  const { read, call, server } = await open({
    "/": `<p>See <a href="${path}">the story</a>.</p>`,
    [path]: "<p>Deeper.</p>",
  });
  const [, reference] = /\[the story\]\((.*)\)/.exec(await read("/"));
  expect(reference).toMatch(/^\/~.{5}~\/.{1,30}dredged\.html$/);
  expect(await call({ url: reference })).toMatch(new RegExp(`leads to ${server.url}${path}.*Deeper`, "s"));
  await expect(call({ url: "/~aaaaa~/dredged.html" })).rejects.toThrow("That short link is not known");
});

it("reads a long PDF by its own pages, and withholds one that has the question on any page", async () => {
  const pdf = (last) =>
    file(
      "application/pdf",
      pdfOf(
        [...Array(39).fill("Calm seas all day, and a light wind from the west."), last].map((line) =>
          text(9, 700, line, "/F 4"),
        ),
      ),
    );
  const { read, server } = await open(
    { "/a.pdf": pdf("A heron came."), "/b.pdf": pdf(question) },
    { question: { text: question } },
  );
  expect(await read("/a.pdf", { find: "heron" })).toContain('pages="40"');
  expect((await read("/a.pdf", { pages: "40" })).match(/PDF page \d+/g)).toEqual(["PDF page 40"]);
  expect(server.requests).toHaveLength(1);
  await expect(read("/b.pdf", { pages: "1" })).rejects.toThrow("withheld");
});

it("passes on an API's error, but not an error page", async () => {
  const json = (status, body) => sending(status, JSON.stringify(body), { "content-type": "application/json" });
  const { read } = await open(
    {
      "/api": json(400, { error: "per_page must be at most 100" }),
      "/long": json(403, { error: "x".repeat(5000) }),
      "/leak": json(500, { question }),
      "/page": sending(404, "<html><p>Our mascot is sorry</p>"),
    },
    { question: { text: question } },
  );
  await expect(read("/api")).rejects.toThrow(/HTTP 400.*per_page must be at most 100/);
  await expect(read("/long")).rejects.toThrow(/x{1400}… \(cut short\)$/);
  await expect(read("/leak")).rejects.toThrow(/withheld/);
  await expect(read("/page")).rejects.toThrow(/archived copy\.$/);
});

it("says that find searched nothing of a file that could not be read", async () => {
  const { read } = await open({ "/a.pdf": file("application/pdf", "%PDF-1.4 cut short") });
  expect(await read("/a.pdf", { find: "heron" })).toMatch(/Not searched: all of it\. It could not be read/);
});

describe("downloads", () => {
  const csv = "port,depth\nVarnholm,12\n";

  it("are read, and saved once without replacing the task's own files", async () => {
    const routes = { "/depths.csv": file("text/csv", csv) };
    const { read, files, context } = await open(routes, { files: { "depths.csv": "mine" } });
    expect(await read("/depths.csv")).toMatch(/Saved as depths-\w{8}\.csv.*Varnholm/s);
    await read("/depths.csv");
    const contents = files().map((name) => readFileSync(join(context.workspace.folder, name), "utf8"));
    expect(contents).toEqual([csv, "mine"]);
  });

  it("get a harmless name with a telling ending", async () => {
    const named = (body, name) => file("text/csv", body, { "content-disposition": `attachment; ${name}` });
    const { read, files } = await open({
      "/a": named("a", 'filename="../../.my list.csv"'),
      "/b": named("b", "filename*=UTF-8''m%C3%A5ne.csv"),
      "/2301.00001": file("text/csv", "c"),
    });
    for (const path of ["/a", "/b", "/2301.00001"]) await read(path);
    expect(files().map((name) => name.replace(/-\w{8}/, ""))).toEqual(["2301.00001.csv", "my_list.csv", "måne.csv"]);
  });

  it("are never written through a link in the folder", async () => {
    const outside = join(tempFolder(), "kept.txt");
    writeFileSync(outside, "kept");
    const { read, context } = await open({ "/a.csv": file("text/csv", csv) });
    const saved = join(context.workspace.folder, /Saved as (\S+)/.exec(await read("/a.csv"))[1]);
    rmSync(saved);
    symlinkSync(outside, saved);
    expect(await read("/a.csv")).toContain("Saved as");
    expect(readFileSync(saved, "utf8")).toBe(csv);
    expect(readFileSync(outside, "utf8")).toBe("kept");
  });

  it("are saved even when no reader knows them", async () => {
    const { read } = await open({
      "/model.dat": file("application/octet-stream", Buffer.from([0, 0, 1, 255, 0, 2, 7])),
    });
    expect(await read("/model.dat")).toMatch(/Saved as model-\w{8}\.dat/);
  });
});

describe("private addresses", () => {
  it("are refused by literal, by name and by redirect, before any request", async () => {
    const closed = await site({ "/": "<p>Private</p>" });
    const byName = `http://closed.test:${closed.port}/`;
    const { call, read } = await open({ "/literal": redirect(closed.url), "/name": redirect(byName) });
    for (const attempt of [
      () => call({ url: closed.url }),
      () => call({ url: byName }),
      () => read("/literal"),
      () => read("/name"),
    ]) {
      await expect(attempt()).rejects.toThrow(/private or local address/);
    }
    expect(closed.requests).toEqual([]);
  });

  it("are looked up once, so that the checked address is the one connected to", async () => {
    const server = await site({ "/": "<p>Allowed</p>" });
    const { call } = await reading({ GAIA_ALLOW_HOSTS: `open.test:${server.port}` });
    expect(await call({ url: `http://open.test:${server.port}/` })).toContain("Allowed");
    expect(lookups.filter((host) => host === "open.test")).toHaveLength(1);
    expect(server.requests[0].headers.host).toBe(`open.test:${server.port}`);
  });
});

describe("behind a proxy", () => {
  it("forwards http and tunnels https for names that only the proxy can resolve, and still refuses private ones", async () => {
    const proxy = await serve(sending(200, "<p>By proxy</p>"));
    const tunnels = [];
    proxy.server.on("connect", (request, socket) => {
      tunnels.push([request.url, request.headers["proxy-authorization"]]);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    });
    const { call } = await reading({ HTTP_PROXY: proxy.url.replace("//", "//ann:secret@") });
    expect(await call({ url: "http://unknown.test/a" })).toContain("By proxy");
    await expect(call({ url: "https://unknown.test/" })).rejects.toThrow(/proxy.*403/i);
    await expect(call({ url: "http://closed.test/" })).rejects.toThrow(/private or local/);
    expect(proxy.requests.map(({ url }) => url)).toEqual(["http://unknown.test/a"]);
    expect(tunnels).toEqual([["unknown.test:443", `Basic ${btoa("ann:secret")}`]]);
  });
});

describe("leaks", () => {
  const task = { question: { text: question, leakMarks: leakMarksFor(taskId) }, maxChars: 1000 };
  const rows = Buffer.from(`${JSON.stringify({ task_id: taskId, answer: "Bruun" })}\n`);

  it("withhold every page of a text that holds the question only at its end", async () => {
    const { read, notes } = await open({ "/": `${long}<p>${question}</p>` }, task);
    for (const view of [{}, { page: 2 }, { find: "Paragraph" }])
      await expect(read("/", view)).rejects.toThrow(/withheld/);
    expect(notes("leak")).toHaveLength(3);
  });

  it("are not even requested when a redirect leads to a known dump", async () => {
    const { read, notes, server } = await open({ "/short": redirect("/2023/validation/metadata.jsonl") }, task);
    await expect(read("/short")).rejects.toThrow(/withheld/);
    expect(server.requests).toHaveLength(1);
    expect(notes("leak")).toHaveLength(1);
  });

  it.each([
    ["rows.jsonl", rows],
    ["wide.txt", Buffer.from(`\ufeff${question}`, "utf16le")],
    ["rows.jsonl.gz", gzipSync(rows)],
    ["nested.zip", zipSync({ "inner.zip": zipSync({ "rows.jsonl": rows }) })],
    [
      "rows.parquet",
      Buffer.from(parquetWriteBuffer({ columnData: [{ name: "q", data: [question], type: "STRING" }] })),
    ],
  ])("do not reach the task's folder as %s", async (name, bytes) => {
    const { read, files } = await open({ [`/${name}`]: file("application/octet-stream", bytes) }, task);
    await expect(read(`/${name}`)).rejects.toThrow(/withheld/);
    expect(files()).toEqual([]);
  });

  it("do not include a site's search page that echoes the model's query", async () => {
    const echo = (request, response) => sending(200, `<p>Results for ${request.query.q}</p>`)(request, response);
    const { read } = await open({ "/find": echo }, task);
    expect(await read(`/find?q=${encodeURIComponent(question)}`)).toContain("Results for");
  });
});
