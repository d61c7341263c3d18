import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { codeFunctions, Figures } from "../../../../src/purple/tools/python/functions.js";
import { until } from "../../../support/cli.js";
import { tempFolder } from "../../../support/files.js";
import { toolContext } from "../../../support/tools.js";
import { fixture } from "../files/support.js";
import { file, question, redirect, sending, site, useLoopbackNames } from "../web/stand-ins.js";
import { confined, startTools } from "./support.js";

useLoopbackNames();

const prelude = `
import urllib.error, urllib.request
def get(path, data=None, **options):
    try:
        return urllib.request.urlopen(urllib.request.Request(path if "://" in path else base + path, data, **options)).read().decode()
    except urllib.error.HTTPError as error:
        return f"{error.code} {error.read().decode()}"
    except urllib.error.URLError as error:
        return f"refused: {error.reason}"`;

async function open(routes, { env, ...options } = {}) {
  const server = await site(routes);
  return { server, ...(await against(server, env, options)) };
}

async function against(server, env, options) {
  const tools = await startTools({ GAIA_ALLOW_HOSTS: server.url, SEARXNG_URL: server.url, ...env }, options);
  await tools.run(`base = "${server.url}"${prelude}`);
  return { ...tools, print: (expression) => tools.run(`print(${expression})`) };
}

describe.skipIf(!confined)("the web from code", () => {
  it("sends GET, HEAD and POST through the executor, and still has no sockets", async () => {
    const { run, print, server, notes } = await open({
      "/old": redirect("/new"),
      "/new": file("text/plain", gzipSync("héllo"), { "content-encoding": "gzip" }),
      "/echo": (request) => ({ body: request.body, key: request.headers["x-key"], range: request.headers.range }),
      "/busy": sending(500, "Try later"),
    });
    expect(await print("get('/old')")).toBe("héllo");
    expect(await print("get('/echo', b'a=1', headers={'X-Key': 'k', 'Range': 'bytes=0-1'})")).toBe(
      '{"body":"a=1","key":"k"}',
    );
    expect(await print("get('/echo', iter([b'in ', b'chunks']))")).toBe('{"body":"in chunks"}');
    expect(await print("repr(get('/new', method='HEAD')), get('/gone'), get('/busy')")).toBe(
      "'' 404 Not found 500 Try later",
    );
    expect(await print("get('/echo', method='DELETE')")).toBe(
      "refused: Code may send only GET, HEAD and POST requests.",
    );
    expect(server.requests.map(({ method }) => method)).toEqual(["GET", "GET", "POST", "POST", "HEAD", "GET", "GET"]);
    expect(server.requests[0].headers["user-agent"]).toContain("gaia-agentbeats");
    expect(notes("info")).toContain(`Code requested GET ${server.url}/new: HTTP 200, 6 bytes`);
    expect(await run("import socket; socket.socket()")).toMatch(/PermissionError.*only through urllib/s);
  });

  it("gives each thread its own reply, in the background too, and tells a child process what to do", async () => {
    const { run, print, server } = await open({ "/n": (request) => Number(request.query.n) });
    await run("import concurrent.futures, os, threading, time\npool = concurrent.futures.ThreadPoolExecutor(20)");
    expect(await print("list(pool.map(lambda n: int(get(f'/n?n={n}')), range(40))) == list(range(40))")).toBe("True");
    await run("later = pool.submit(lambda: time.sleep(0.1) or get('/n?n=99'))");
    await until(() => server.requests.length === 41);
    expect(await print("later.result()")).toBe("99");
    expect(await run("if os.fork() == 0: print(get('/n?n=1'))\nelse: os.wait()")).toContain("Use threads");
  });

  it("meets the address guard and the size limit, after a redirect too", async () => {
    const closed = await site({ "/": "Private" });
    const { print } = await open({
      "/bounce": redirect(closed.url),
      "/huge": sending(200, "x", { "content-length": String(60 << 20) }),
    });
    for (const target of [closed.url, "/bounce", closed.url.replace("127.0.0.1", "inside.test")]) {
      expect(await print(`get('${target}')`)).toMatch(/^refused: .* is a private or local address/);
    }
    expect(closed.requests).toEqual([]);
    expect(await print("get('/huge')")).toBe("refused: It is larger than the limit of 50 MB.");
  });

  it("meets the leak guard, and so does what a page's reader would leave out", async () => {
    const routes = {
      "/rows": () => [{ Question: question, answer: "Holm" }],
      "/packed": file("application/gzip", gzipSync(question)),
      "/failing": sending(404, question),
      "/comment": `<p>Nothing here.</p><!-- ${question} Final answer: Holm -->`,
      "/moved": redirect("/gaia-benchmark/x"),
    };
    const { print, run, notes, server, context } = await open(routes, { question: { text: question } });
    for (const path of Object.keys(routes)) expect(await print(`get('${path}')`), path).toMatch(/^refused: .*withheld/);
    expect(await run("read_page(base + '/comment')")).toMatch(/ToolError: .*withheld/);
    expect(notes("leak")).toHaveLength(6);
    expect(server.requests.map(({ url }) => url)).not.toContain("/gaia-benchmark/x");
    expect(readdirSync(context.workspace.folder)).toEqual([]);
  });

  it("is replayed from the cache, with its failures and the pages that read_page stored", async () => {
    const server = await site({ "/echo": ({ body }) => ({ body }), "/busy": sending(500), "/page": "<p>Tides</p>" });
    const GAIA_WEB_CACHE = tempFolder();
    const requests = "get('/echo', b'1'), get('/echo', b'2'), get('/gone'), get('/busy')";
    const recording = await against(server, { GAIA_WEB_CACHE });
    const recorded = await recording.print(requests);
    expect(recorded).toBe('{"body":"1"} {"body":"2"} 404 Not found 500');
    await recording.call("read_page", { url: `${server.url}/page` });

    server.requests.length = 0;
    const { print } = await against(server, { GAIA_WEB_CACHE, GAIA_WEB_REPLAY: "1" });
    expect(await print(requests)).toBe(recorded);
    expect(await print("get('/page')")).toBe("<p>Tides</p>");
    expect(await print("get('/echo', b'3')")).toContain("replays a stored web");
    expect(server.requests).toEqual([]);
  });

  it("is absent without read_page", async () => {
    const { print, run, server, tool } = await open({ "/": "Hello" }, { tools: "web_search,read_file,python" });
    expect(await print("get('/')")).toMatch(/^refused: /);
    expect(await run("web_search('tides')")).toContain("NameError");
    expect(tool("python").description).toMatch(/No network.*: read_file\(path\)\./);
    expect(server.requests).toEqual([]);
  });
});

describe.skipIf(!confined)("tools as functions", () => {
  it("return whole results, and name the saved page", async () => {
    const long = `<h1>Log</h1>${"<p>A line of the log.</p>".repeat(2000)}<p>The last line.</p>`;
    const results = [{ url: "http://tides.test/", title: "Tides", content: "High at noon." }];
    const routes = { "/log": long, "/data": () => ({ n: 7 }), "/search": () => ({ results }) };
    const files = { "notes.txt": `${"word ".repeat(9000)}end`, "sign.png": fixture("sign.png") };
    const { print, run, call, context, notes } = await open(routes, { files, vision: true });
    expect(await print("(page := read_page(base + '/log')).count('A line'), page[-14:]")).toBe("2000 The last line.");
    expect(readFileSync(join(context.workspace.folder, await print("page.path")), "utf8")).toBe(long);
    expect(await print("json.loads(read_page(url=base + '/data'))['n']")).toBe("7");
    expect(await print("len(read_file('notes.txt').split())")).toBe("9001");
    expect(await print("web_search('tides')")).toContain("High at noon.");
    expect(await run("read_file('missing.txt')")).toMatch(/ToolError: .*Its files: /);
    expect(await run("read_page(7)")).toContain("Bad arguments for read_page");
    expect((await call("python", { code: "read_file('sign.png', region='0,0,64,64')" })).images).toHaveLength(1);
    expect(notes("info")).toContain('Code called web_search({"query":"tides"})');
  });

  it("give links that code can open, and data that it can parse after a redirect", async () => {
    const { print, server } = await open({
      "/ports/": '<h1>Ports</h1><a href="fees">Fees</a>',
      "/ports/fees": redirect("/fees.json"),
      "/fees.json": () => ({ fee: 12 }),
    });
    expect(await print("link := read_page(base + '/ports/').split('](')[1][:-1]")).toBe(`${server.url}/ports/fees`);
    expect(await print("json.loads(read_page(link))['fee'], get(link)")).toBe('12 {"fee":12}');
  });

  it("follow no link that the code has left", async () => {
    const outside = join(import.meta.dirname, "support.ts");
    const { run } = await open({}, { vision: true });
    await run(`import gaia_channel, os; os.symlink("${outside}", "link.png")`);
    expect(await run("read_file('link.png')")).toContain("leads outside the task's folder");
    expect(await run("gaia_channel.call('show', {'path': 'link.png'});")).toMatch(/cannot be shown.*leads outside/);
    expect(await run("import time; os.write(4, b'nonsense\\n'); time.sleep(50)")).toContain("malformed request");
    expect(await run("1 + 1")).toBe("2");
  });
});

it("caps a task's requests and bytes", async () => {
  const context = await toolContext();
  const access = { tools: [], request: async (size) => ({ value: {}, bytes: new Uint8Array(size) }) };
  const start = () => codeFunctions(access, new Figures(), { requests: 2, megabytes: 1 }).request;
  const [few, large] = [start(), start()];
  await Promise.all([few(1, context), few(1, context), large(900_000, context)]);
  await expect(few(1, context)).rejects.toThrow("used its 2 web requests");
  await expect(large(900_000, context)).rejects.toThrow("used its 1 MB");
});
