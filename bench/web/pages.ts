// What read_page shows of real pages, served from this machine: npx tsx bench/web/pages.ts FOLDER [STEP]

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { openAttempt } from "../../src/core/attempt/context.js";
import type { ModelInfo } from "../../src/core/contract/profile.js";
import { readPurpleSettings } from "../../src/core/settings/settings.js";
import { decodeText } from "../../src/core/text/decode.js";
import { readPage } from "../../src/purple/tools/web/read-page.js";
import { openWorkspace } from "../../src/purple/tools/workspace.js";
import { median } from "../median.js";
import { type LabelledPage, labelledPages, percent } from "./corpus.js";
import { isLost, linksOf } from "./links.js";

/** What a model with a window of 64,000 tokens or more gets in one result. */
const MAX_CHARS = 24_000;

/** Labels quote a page's plain text. */
function plain(markdown: string): string {
  return markdown
    .replace(/\]\((?:[^\s()]|\([^\s()]*\))*\)|<\/?(u|ins|mark|sup|sub)>|[*[\]`\u00ad]/g, "")
    .replace(/\s+/g, " ");
}

// A stub that forwards its reader would send the benchmark to the real site.
const pages = labelledPages(process.argv[2], Number(process.argv[3] ?? 1)).filter(
  ({ bytes }) => bytes.length > 8192 || !/refresh/i.test(bytes.toString("latin1")),
);
const server = createServer((request, response) => {
  const page = pages[Number(request.url?.slice(1))];
  response.writeHead(200, { "content-type": "text/html" }).end(page && served(page));
}).listen(0, "127.0.0.1");
await once(server, "listening");
const site = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

/** The page's links to its own site must lead to this one, or none of them would count as within the site. */
function served({ url, bytes }: LabelledPage): Buffer {
  const host = URL.parse(url)
    ?.host.replace(/^www\./, "")
    .replaceAll(".", "\\.");
  const own = new RegExp(`(?<=(?:href|src|action)=["']?)(?:https?:)?//(?:www\\.)?${host}(?=/)`, "gi");
  return Buffer.from(bytes.toString("latin1").replace(own, site), "latin1");
}

const settings = readPurpleSettings({ GAIA_ALLOW_HOSTS: site, GAIA_CHROMIUM: "off" });
const offer = await readPage({ settings, model: { vision: false } as ModelInfo });
if (!("tool" in offer)) throw new Error("read_page is not offered.");

const readings: { first: string; whole: string }[] = [];
for (const at of pages.keys()) {
  const workspace = await openWorkspace([]);
  const question = { text: "", files: [], limits: {} };
  const context = { question, workspace, maxChars: MAX_CHARS, ...openAttempt() };
  const parts: string[] = [];
  do {
    const result = await offer.tool.run({ url: `${site}/${at}`, page: parts.length + 1 }, context);
    parts.push(typeof result === "string" ? result : result.text);
  } while (/\[Page \d+ of \d+\. (?!The end).*\]$/.test(parts.at(-1) ?? ""));
  readings.push({ first: parts[0] ?? "", whole: parts.join("\n") });
  context.close();
  await workspace.close();
}
server.close();

function held(part: "first" | "whole", labels: "mustKeep" | "boilerplate"): string {
  const found = pages.flatMap((page, at) => {
    const text = plain(readings[at]?.[part] ?? "");
    return page[labels].map((label) => text.includes(plain(label)));
  });
  return percent(found.filter(Boolean).length, found.length);
}

const links = pages.map((page, at) => linksOf(decodeText(served(page)), `${site}/${at}`));
const lost = links.map((all, at) => all.filter((link) => isLost(link, readings[at]?.whole ?? "")));

console.table({
  Pages: pages.length,
  "First result, median characters": median(readings.map(({ first }) => first.length)),
  "First result, must-keep strings": held("first", "mustKeep"),
  "First result, boilerplate strings": held("first", "boilerplate"),
  "Whole, median characters": median(readings.map(({ whole }) => whole.length)),
  "Whole, must-keep strings": held("whole", "mustKeep"),
  "Links lost": percent(lost.flat().length, links.flat().length),
  "Pages that lose a link": percent(lost.filter((all) => all.length > 0).length, pages.length),
  "Pages that lose one around an image, card or icon": percent(
    lost.filter((all) => all.some(({ isPictured }) => isPictured)).length,
    pages.length,
  ),
  "Flagged as perhaps incomplete": percent(
    readings.filter(({ first }) => first.includes("[This page may need")).length,
    pages.length,
  ),
});
// The attempts are not closed, so their clocks still run.
process.exit();
