import { createSocket } from "node:dgram";
import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { leakMarksFor } from "../../../../src/core/contract/leak-marks.js";
import { webSettings } from "../../../../src/core/settings/web.js";
import { pageRenderer } from "../../../../src/purple/tools/browser/render.js";
import { checkReachable, startGuardProxy } from "../../../../src/purple/tools/guards/proxy.js";
import { until } from "../../../support/cli.js";
import { serve } from "../../../support/http.js";
import { purpleOf } from "../../../support/settings.js";
import { browse, chromium, machine, redirectTo, shareChromium, site } from "./support.js";

shareChromium();

/** A server of the test's own that is not allowed. It counts connections, not only requests. */
async function offLimits() {
  const server = await site({ "/": "<p>Private" });
  server.connections = 0;
  server.server.on("connection", () => server.connections++);
  return server;
}

describe.skipIf(!chromium)("the address guard in the browser", () => {
  it("refuses a private address by literal, name, redirect and link, and every scheme but http", async () => {
    const hidden = await offLimits();
    const web = await site({ "/": `<a href="${hidden.url}">In</a>`, "/hop": redirectTo(hidden.url) });
    const { open, call, context } = await browse([web], { files: { "own.txt": "mine" } });
    for (const url of [hidden.url, `http://localhost:${hidden.port}`, `${web.url}/hop`]) {
      await expect(open(url)).rejects.toThrow("GAIA_ALLOW_HOSTS");
    }
    for (const url of [`file://${context.workspace.folder}/own.txt`, `view-source:${web.url}`, "data:text/html,hi"]) {
      await expect(open(url)).rejects.toThrow("Only http and https");
    }
    await open(web.url);
    await expect(call("click", { ref: "In" })).rejects.toThrow("GAIA_ALLOW_HOSTS");
    await expect(
      pageRenderer(purpleOf({ ...machine, GAIA_ALLOW_HOSTS: web.url }))(`${web.url}/hop`, context),
    ).rejects.toThrow("GAIA_ALLOW_HOSTS");
    expect(hidden.connections).toBe(0);
  });

  it("keeps a page's images, frames, scripts, workers, sockets and popups from a private address", async () => {
    const hidden = await offLimits();
    const udp = createSocket("udp4").bind(0, "127.0.0.1");
    onTestFinished(() => udp.close());
    await once(udp, "listening");
    let datagrams = 0;
    udp.on("message", () => datagrams++);
    const web = await site({
      "/": `<img src="${hidden.url}/i"><iframe src="${hidden.url}/f"></iframe><script src="${hidden.url}/s"></script>
        <script>
          const ended = (target, event) => new Promise((done) => target.addEventListener(event, done));
          const peer = new RTCPeerConnection({ iceServers: [{ urls: "stun:127.0.0.1:${udp.address().port}" }] });
          peer.createDataChannel("");
          const worker = new Worker(URL.createObjectURL(new Blob(['fetch("${hidden.url}/w").catch(() => postMessage(1))'])));
          open("${hidden.url}/popup");
          Promise.allSettled([
            fetch("${hidden.url}/x"),
            fetch("https://127.0.0.1:${hidden.port}/"),
            ended(new WebSocket("ws://127.0.0.1:${hidden.port}/"), "close"),
            ended(worker, "message"),
            peer.setLocalDescription().then(() => new Promise((done) => setTimeout(done, 500))),
          ]).then(() => fetch("/done"));
        </script>`,
    });
    const { open } = await browse([web]);
    await open(web.url).catch(() => {});
    await until(() => web.requests.some(({ url }) => url === "/done"));
    expect({ connections: hidden.connections, datagrams }).toEqual({ connections: 0, datagrams: 0 });
  });

  it("reaches only allowed origins under replay, and counts the rest as misses", async () => {
    const outside = await serve(() => ({}));
    const web = await site({ "/": "<p>Shop", "/hop": redirectTo("http://live.example/") });
    const env = { GAIA_WEB_CACHE: "unused", GAIA_WEB_REPLAY: "1", HTTP_PROXY: outside.url };
    const { open, context } = await browse([web], { env });
    expect(await open(web.url)).toContain("Shop");
    await expect(open("http://live.example/")).rejects.toThrow("replays a stored web");
    await expect(open(`${web.url}/hop`)).rejects.toThrow("replays a stored web");
    expect(context.events).toContainEqual(expect.objectContaining({ kind: "cache_miss" }));
    expect(outside.requests).toEqual([]);
  });
});

describe.skipIf(!chromium)("the leak guard in the browser", () => {
  const id = "0f3a9c52-77d1-4b0e-9a41-5c2e8d6b1f00";
  const question = {
    text: "Which harbour on the northern island received the largest tonnage of salted herring during the second winter after its breakwater was rebuilt?",
    leakMarks: leakMarksFor(id),
  };
  const pages = {
    "/": '<p>Plain</p><img src="/gaia-benchmark/logo.png">',
    "/id": `<p>${id}: Aln`,
    "/framed": `<iframe srcdoc="<p>${question.text} Aln"></iframe>`,
    "/hop": redirectTo("/gaia-benchmark/through"),
    "/gaia-benchmark/through": redirectTo("/clean"),
    "/fetches": '<p id="p"></p><script>fetch("/hop").then((r) => r.text()).then((t) => p.append(t))</script>',
    "/clean": "<p>Aln",
    "/form": `<input aria-label="Search" oninput="p.textContent = 'Results for ' + value"><p id="p">`,
  };

  it("withholds a page with the task's id or its question, from screenshots too", async () => {
    const web = await site(pages);
    const { open, call, context } = await browse([web], { question });
    for (const path of ["/id", "/framed"]) {
      await expect(open(web.url + path)).rejects.toThrow("withheld");
      await expect(call("screenshot")).rejects.toThrow("withheld");
    }
    expect(context.events).toContainEqual(expect.objectContaining({ kind: "leak" }));
    await open(`${web.url}/form`);
    expect(await call("type", { ref: "Search", text: question.text })).toContain("Results for Which harbour");
  });

  it("never requests a known dump, and withholds a page that was redirected through one", async () => {
    const web = await site(pages);
    const { open } = await browse([web], { question });
    await expect(open(`${web.url}/gaia-benchmark/through`)).rejects.toThrow("withheld");
    expect(await open(web.url)).toContain("Plain");
    expect(web.requests.filter(({ url }) => url.includes("gaia-benchmark"))).toEqual([]);
    await expect(open(`${web.url}/hop`)).rejects.toThrow("withheld");
    await expect(open(`${web.url}/fetches`)).rejects.toThrow("withheld");
    expect(await open(`${web.url}/clean`)).toContain("Aln");
  });

  it("shows those pages when it is switched off", async () => {
    const web = await site(pages);
    const { open } = await browse([web], { question, env: { GAIA_LEAK_GUARD: "off" } });
    expect(await open(`${web.url}/id`)).toContain(id);
  });
});

describe("the browser's proxy", () => {
  async function proxyWith(env) {
    const proxy = await startGuardProxy(webSettings(purpleOf(env)));
    onTestFinished(() => proxy.close());
    return proxy;
  }

  async function throughTunnel(proxy, authority) {
    const [, socket] = await once(request(proxy.url, { method: "CONNECT", path: authority }).end(), "connect");
    socket.write("GET / HTTP/1.1\r\nhost: site\r\nconnection: close\r\n\r\n");
    return text(socket);
  }

  it("opens a tunnel to an allowed host and to no other", async () => {
    const [web, hidden] = [await site({ "/": "Through" }), await offLimits()];
    const proxy = await proxyWith({ GAIA_ALLOW_HOSTS: web.url });
    expect(await throughTunnel(proxy, `127.0.0.1:${web.port}`)).toContain("Through");
    await expect(throughTunnel(proxy, `127.0.0.1:${hidden.port}`)).rejects.toThrow();
    expect(proxy.failureFor(hidden.url).message).toContain("private or local");
  });

  it("goes through the user's own proxy, with its login", async () => {
    const web = await site({ "/": "Through" });
    const corporate = await serve(({ url, headers }) => ({ url, login: headers["proxy-authorization"] }));
    corporate.server.on("connect", (_request, client) => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(connect(web.port, "127.0.0.1")).pipe(client);
    });
    // The stand-in proxy answers for this documentation address itself; nothing connects to it.
    const proxy = await proxyWith({
      GAIA_ALLOW_HOSTS: "192.0.2.1",
      HTTP_PROXY: `http://me:p%40ss@127.0.0.1:${corporate.port}`,
    });
    const [reply] = await once(request(proxy.url, { path: "http://192.0.2.1/a" }).end(), "response");
    expect(JSON.parse(await text(reply))).toEqual({ url: "http://192.0.2.1/a", login: `Basic ${btoa("me:p@ss")}` });
    expect(await throughTunnel(proxy, "192.0.2.1:443")).toContain("Through");
  });

  it("lets a public URL pass, except under replay", () => {
    expect(() => checkReachable("https://live.example/", webSettings(purpleOf({})))).not.toThrow();
    const replay = webSettings(purpleOf({ GAIA_WEB_CACHE: "unused", GAIA_WEB_REPLAY: "1" }));
    expect(() => checkReachable("https://live.example/", replay)).toThrow("read_page");
  });
});
