import { compact } from "es-toolkit";
import type { Locator, Page } from "playwright-core";
import { sleep } from "../../../core/process/waiting.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import { plainMessage } from "./chromium.js";
import { type AriaNode, textOf } from "./outline.js";
import { type Box, type DocumentFacts, HTML, MAIN_TEXT, readFacts, type ScrollState } from "./page-scripts.js";

/** A page as the browser holds it, before any guard has seen it. */
export interface PageState {
  tree: AriaNode[];
  title: string;
  /** What the outline cannot show, and how to get it. */
  hints: string[];
  scroll: ScrollState;
}

const MAX_FRAMES = 8;
const FRAME_TIMEOUT_MS = 1000;
const MAX_HINTS = 3;
const MAX_ADDRESS_CHARS = 300;
const POLL_MS = 250;
/** How long a page that is blank or says that it is loading may take to show its content. */
const PATIENCE_MS = 6000;
const MAX_WAITING_CHARS = 1500;
const WAITING =
  /^\s*$|^\W*(loading|please wait|fetching|just a moment|checking|verifying|lädt|chargement|cargando)\b/im;

/** It tries twice, since a page can navigate between two of the calls. */
export function readPage(page: Page): Promise<PageState> {
  return readOnce(page).catch((error: unknown) =>
    /Timeout/.test(plainMessage(error)) ? Promise.reject(error) : readOnce(page),
  );
}

/** The page's HTML once it has stopped saying that its content is on the way. */
export async function renderedHtml(page: Page): Promise<string> {
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline && !page.isClosed(); ) {
    // A challenge that is passed navigates away under the call.
    const text = String(await page.evaluate(MAIN_TEXT).catch(() => ""));
    if (text.length > MAX_WAITING_CHARS || !WAITING.test(text)) break;
    await sleep(POLL_MS);
  }
  return String(await page.evaluate(HTML));
}

export function rootOf(page: Page): Locator {
  return page.locator(":root");
}

async function readOnce(page: Page): Promise<PageState> {
  const tree = (await page.ariaSnapshotJSON({ mode: "ai", boxes: true })) as AriaNode[];
  // A page can break our script by replacing what it calls. Its outline is still worth having.
  const facts = await rootOf(page)
    .evaluate(readFacts, undefined)
    .catch((error: unknown) =>
      /^(Type|Range)Error/.test(plainMessage(error)) ? noFacts(page) : Promise.reject(error),
    );
  const hints = hintsOn(facts);
  const frames = addFacts(tree, facts, page.url());
  for (let at = 0; at < Math.min(frames.length, MAX_FRAMES); at++) {
    const { ref = "", children = [] } = frames[at] as AriaNode;
    const root = page.getByRef(ref).contentFrame().locator(":root");
    const inner = await root.evaluate(readFacts, undefined, { timeout: FRAME_TIMEOUT_MS }).catch(() => undefined);
    if (!inner) continue;
    frames.push(...addFacts(children, inner, page.url()));
    if (inner.canvases.length > 0) hints.push('A frame holds a canvas. To see it, use action "screenshot".');
    if (hasMoreBelow(inner.scroll)) hints.push('A frame has more to scroll: use action "scroll" with a ref in it.');
  }
  return { tree, title: await page.title(), hints: [...new Set(hints)], scroll: facts.scroll };
}

function noFacts(page: Page): DocumentFacts {
  const scroll = { isPane: false, top: 0, shown: 1, height: 1, hasMoreSideways: false };
  return { baseUrl: page.url(), images: [], canvases: [], toggles: [], editors: [], panes: [], scroll };
}

/** Gives one document's nodes their addresses and states, and returns its frames. */
function addFacts(nodes: (AriaNode | string)[], facts: DocumentFacts, pageUrl: string): AriaNode[] {
  return nodes.flatMap((node) => {
    if (typeof node === "string") return [];
    if (node.role === "iframe") return node.ref && node.children?.length ? node : [];
    const isHere = ({ box }: { box: Box }): boolean => !!node.box && isSameBox(node.box, box);
    const url = /^(img|image)$/.test(node.role) ? facts.images.find(isHere)?.url : node.url;
    if (url) node.address = shortAddress(url, facts.baseUrl, pageUrl);
    if (node.role === "textbox" && !node.children) node.text ??= facts.editors.find(isHere)?.text;
    const toggle =
      node.role === "generic" && node.ref ? facts.toggles.find((label) => standsFor(node, label)) : undefined;
    if (toggle) Object.assign(node, { role: toggle.role, checked: toggle.checked });
    return toggle ? [] : addFacts(node.children ?? [], facts, pageUrl);
  });
}

/** The tree has one node for a label and the blocks that hold nothing else. */
function standsFor(node: AriaNode, label: { box: Box; text: string }): boolean {
  const isAround = !!node.box && label.box.y >= node.box.y - 4 && label.box.y < node.box.y + node.box.height;
  return isAround && oneLine(textOf(node), 200) === oneLine(label.text, 200);
}

function isSameBox(one: Box, other: Box): boolean {
  return (["x", "y", "width", "height"] as const).every((key) => Math.abs(one[key] - other[key]) <= 1);
}

/** From the root for the page's own site. Nothing for a place on the same page, a script or inline data. */
function shortAddress(given: string, baseUrl: string, pageUrl: string): string | undefined {
  const url = URL.parse(given, baseUrl);
  if (!url || /^#(?![/!])/.test(given) || !/^(https?|mailto|tel|ftp):/.test(url.protocol)) return undefined;
  const isNear = /^http/.test(url.protocol) && url.origin === new URL(pageUrl).origin && !url.pathname.startsWith("//");
  const address = isNear ? url.pathname + url.search + url.hash : url.href;
  return address.length > MAX_ADDRESS_CHARS ? `${address.slice(0, 60)}…` : address;
}

function hasMoreBelow({ top, shown, height }: ScrollState): boolean {
  return top + shown < height - 4;
}

function hintsOn({ scroll, canvases, panes }: DocumentFacts): string[] {
  const ways = compact([hasMoreBelow(scroll) && "down", scroll.hasMoreSideways && "right"]).join(" and ");
  const place = `${scroll.top + scroll.shown} of ${scroll.height} px`;
  const placeOf = ({ y, width, height }: Box): string =>
    `${Math.round(width)}×${Math.round(height)} px, ${Math.round(y + scroll.top)} px down`;
  const places = canvases.slice(0, MAX_HINTS).map(placeOf).join("; ");
  const count = canvases.length === 1 ? "a canvas" : `${canvases.length} canvases`;
  const names = panes.slice(0, MAX_HINTS).map((start) => `"${oneLine(start, 40)}"`);
  return compact([
    ways &&
      `There is more to scroll ${ways} (at ${place}). The outline has all that is loaded; "scroll" may load more.`,
    places && `The outline cannot show ${count} (${places}). To see what is drawn, use action "screenshot".`,
    names[0] && `A pane has more to scroll (${names.join(", ")}): use action "scroll" with a ref or text in it as ref.`,
  ]);
}
