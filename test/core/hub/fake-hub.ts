import { createHash } from "node:crypto";
import { serve } from "../../support/http.js";

const hash = (name, ...parts) => parts.reduce((sum, part) => sum.update(part), createHash(name)).digest("hex");
export const sha256 = (bytes) => hash("sha256", bytes);

/**
 * One repository on a Hub that takes only GET. Anyone may list it, two entries a page. With `tokens` (token to whether
 * the terms were accepted) its files are gated. Parquet and .bin files are large ones, served by another host.
 * `state.intercept(request, response, bytes)` returns true when it has answered a download itself.
 */
export async function fakeHub(files, { tokens = undefined } = {}) {
  const state = { files, revision: "a".repeat(40), intercept: undefined };
  const bytesOf = (path) => Buffer.from(state.files[path]);
  const isLarge = (path) => /\.(parquet|bin)$/.test(path);

  function send(request, response, path) {
    const bytes = bytesOf(path);
    if (state.intercept?.(request, response, bytes)) return;
    const from = Number(/bytes=(\d+)-/.exec(request.headers.range ?? "")?.[1] ?? 0);
    response.writeHead(from > 0 ? 206 : 200).end(bytes.subarray(from));
  }

  function entryOf(path, allowed) {
    const bytes = bytesOf(path);
    const lfs = isLarge(path) ? { oid: allowed ? sha256(bytes) : "*".repeat(64), size: bytes.length } : undefined;
    return { type: "file", path, size: bytes.length, oid: hash("sha1", `blob ${bytes.length}\0`, bytes), lfs };
  }

  const storage = await serve((request, response) => send(request, response, decodeURIComponent(request.url.slice(1))));
  const hub = await serve((request, response) => {
    const url = new URL(request.url, hub.url);
    const accepted = tokens ? tokens[request.headers.authorization?.replace("Bearer ", "")] : true;
    const [, action, path = ""] = /\/(revision|tree|resolve)\/\w+\/?(.*)/.exec(decodeURIComponent(url.pathname));
    if (request.method !== "GET") return response.writeHead(405).end();
    if (action === "revision") return { sha: state.revision };
    if (action === "tree") {
      const paths = Object.keys(state.files).filter((each) => each.startsWith(path));
      const from = Number(url.searchParams.get("cursor"));
      if (from + 2 < paths.length)
        response.setHeader("link", `<${hub.url}${url.pathname}?cursor=${from + 2}>; rel="next"`);
      return paths.slice(from, from + 2).map((each) => entryOf(each, accepted));
    }
    if (!accepted) return response.writeHead(accepted === undefined ? 401 : 403).end();
    if (!(path in state.files)) return response.writeHead(404).end();
    if (isLarge(path)) return response.writeHead(302, { location: `${storage.url}/${encodeURIComponent(path)}` }).end();
    return send(request, response, path);
  });
  const downloads = () => hub.requests.flatMap(({ url }) => /\/resolve\/\w+\/(.*)/.exec(url)?.slice(1) ?? []);
  return { ...hub, storage, state, downloads };
}
