// JavaScript that runs inside a page. It is text, since this project is compiled without the DOM's types.

/** Playwright sends a function to the page as its source, and calls it with the located element and one argument. */
function script<Argument, Result>(body: string): (element: unknown, argument: Argument) => Result {
  return new Function("element", "argument", body) as (element: unknown, argument: Argument) => Result;
}

/**
 * Runs before a page's own scripts, and tells whether the page is about to change: a short timer is pending, as in a
 * search box that waits for a pause in typing, or its content has just changed, or a transition or a download is starting.
 * A timer that timers keep setting is a clock or a poll, and does not count. Nor does an interval, unless the user's
 * action has just started it.
 */
export const WATCH_ACTIVITY = `(() => {
  const pending = new Set();
  const later = setTimeout;
  let depth = 0;
  let changedAt = -Infinity;
  window.setTimeout = new Proxy(setTimeout, {
    apply(native, self, [callback, delay, ...rest]) {
      if (typeof callback !== "function") return native.call(window, callback, delay, ...rest);
      const level = depth + 1;
      const id = native.call(window, function (...args) {
        pending.delete(id);
        depth = level;
        try { return callback.apply(this, args); } finally { depth = 0; }
      }, delay, ...rest);
      if (level <= 2 && !(delay > 2000)) pending.add(id);
      return id;
    },
  });
  window.setInterval = new Proxy(setInterval, {
    apply(native, self, args) {
      const id = native.apply(window, args);
      if (/^(click|input|change|submit|key|mouse|pointer)/.test(window.event?.type) && args[1] <= 1000) {
        pending.add(id);
        later(() => pending.delete(id), 2000);
      }
      return id;
    },
  });
  for (const name of ["clearTimeout", "clearInterval"]) {
    window[name] = new Proxy(window[name], { apply: (native, self, [id]) => (pending.delete(id), native.call(window, id)) });
  }
  new MutationObserver(() => { if (document.readyState !== "loading") changedAt = performance.now(); })
    .observe(document, { subtree: true, childList: true, characterData: true });
  window.navigation?.addEventListener("navigate", ({ downloadRequest }) => {
    if (downloadRequest !== null) changedAt = performance.now() + 2500;
  });
  const isBrief = ({ playState, effect }) => playState === "running" && effect?.getComputedTiming().endTime <= 2000;
  const isBusy = () => pending.size > 0 || performance.now() - changedAt < 150 || document.getAnimations().some(isBrief);
  Object.defineProperty(window, Symbol.for("isBusy"), { value: isBusy });
})()`;

/** Frames of other origins cannot be asked. They are mostly advertisements. */
export const IS_BUSY = `[window, ...Array.from({ length: window.length }, (_, at) => window[at])].some((frame) => {
  try { return frame[Symbol.for("isBusy")](); } catch { return false; }
})`;

export const MAIN_TEXT = `(() => {
  const textOf = (root) => [...root.querySelectorAll("*")].map(({ shadowRoot }) => shadowRoot?.textContent ?? "").join("");
  const main = document.querySelector("main, [role=main]") ?? document.body;
  return document.querySelector("[aria-busy=true]") || !main ? "" : (main.innerText + textOf(main)).trim().replace(/\\n\\s+/g, "\\n");
})()`;

/** Open shadow roots are written as declarative ones, which `page.content()` would leave out. */
export const HTML = `(() => {
  const shadowRoots = [];
  for (const roots = [document]; roots.length > 0; ) {
    for (const { shadowRoot } of roots.pop().querySelectorAll("*")) {
      if (shadowRoot) shadowRoots.push(shadowRoot), roots.push(shadowRoot);
    }
  }
  const root = document.documentElement;
  return "<!doctype html><html>" + (root.getHTML?.({ shadowRoots }) ?? root.innerHTML) + "</html>";
})()`;

/** In pixels from the top left corner of the window. */
export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface ScrollState {
  /** It is a pane within the page that scrolls, and not the page. */
  isPane: boolean;
  top: number;
  /** The height that shows at one time, and the height of all. */
  shown: number;
  height: number;
  hasMoreSideways: boolean;
}

/** What the accessibility tree does not tell of a document. */
export interface DocumentFacts {
  baseUrl: string;
  images: { box: Box; url: string }[];
  canvases: Box[];
  /** Labels that stand in for a checkbox or a radio button that is hidden. */
  toggles: { box: Box; text: string; role: string; checked: boolean }[];
  /** Rich text fields, whose content the tree leaves out. */
  editors: { box: Box; text: string }[];
  /** Panes that scroll by themselves, other than the main one, each by its first words. */
  panes: string[];
  scroll: ScrollState;
}

const HELPERS = `
  const all = (root = document) =>
    [...root.querySelectorAll("*")].flatMap((node) => (node.shadowRoot ? [node, ...all(node.shadowRoot)] : node));
  const page = document.scrollingElement ?? document.documentElement;
  const hasMore = (node, sideways) =>
    sideways ? node.scrollWidth > node.clientWidth + 4 : node.scrollHeight > node.clientHeight + 4;
  const scrolls = (node, sideways) =>
    node !== page && node.clientHeight > 0 && hasMore(node, sideways) &&
    (node !== document.body || getComputedStyle(document.documentElement).overflowY !== "visible") &&
    /auto|scroll/.test(getComputedStyle(node)[sideways ? "overflowX" : "overflowY"]);
  const area = (node) => node.clientWidth * node.clientHeight;
  const panes = (sideways) => all().filter((node) => scrolls(node, sideways) && !node.matches("textarea, select"));
  const mainScroller = (sideways) => {
    const [largest] = panes(sideways).sort((a, b) => area(b) - area(a));
    const reach = (node) => (sideways ? node.scrollWidth - node.clientWidth : node.scrollHeight - node.clientHeight);
    return largest && reach(page) < 100 && reach(largest) > reach(page) ? largest : page;
  };
  const stateOf = (node) => ({
    isPane: node !== page,
    top: Math.round(node.scrollTop),
    shown: node.clientHeight,
    height: node.scrollHeight,
    hasMoreSideways: node.scrollLeft + node.clientWidth < node.scrollWidth - 20,
  });
`;

export const readFacts = script<undefined, DocumentFacts>(`${HELPERS}
  const boxOf = (node) => {
    const { x, y, width, height } = node.getBoundingClientRect();
    return { x, y, width, height };
  };
  const isShown = (node, side) => node.checkVisibility() && Math.min(boxOf(node).width, boxOf(node).height) > side;
  const nodes = all();
  const named = (name) => nodes.filter(({ localName }) => localName === name);
  const main = mainScroller();
  return {
    baseUrl: document.baseURI,
    images: named("img").map((image) => ({ box: boxOf(image), url: image.currentSrc || image.src })),
    canvases: named("canvas").filter((canvas) => isShown(canvas, 30)).map(boxOf),
    toggles: named("label")
      .filter(({ control }) => /^(checkbox|radio)$/.test(control?.type) && !isShown(control, 0))
      .map((label) => ({ box: boxOf(label), text: label.innerText, role: label.control.type, checked: label.control.checked })),
    editors: nodes
      .filter((node) => node.isContentEditable && node.role === "textbox")
      .map((node) => ({ box: boxOf(node), text: node.innerText })),
    panes: panes()
      .filter((pane) => pane !== main && pane.scrollTop + pane.clientHeight < pane.scrollHeight - 4)
      .map((pane) => (pane.innerText ?? "").trim().split("\\n")[0].slice(0, 200)),
    scroll: stateOf(main),
  };
`);

export const DIRECTIONS = ["down", "up", "top", "bottom", "left", "right"] as const;
export type Direction = (typeof DIRECTIONS)[number];

/** Scrolls what holds the element, or the main part of the page for its root. A number is a distance from the top. */
export const scrollBy = script<Direction | number, ScrollState & { moved: boolean }>(`${HELPERS}
  const sideways = argument === "left" || argument === "right";
  let node = element;
  while (node && !scrolls(node, sideways)) node = node.parentElement ?? node.getRootNode().host;
  node ??= element === document.documentElement ? mainScroller(sideways) : page;
  const { scrollTop: top, scrollLeft: left } = node;
  const [tall, wide] = [node.clientHeight * 0.9, node.clientWidth * 0.9];
  const targets = {
    down: { top: top + tall }, up: { top: top - tall }, top: { top: 0 }, bottom: { top: node.scrollHeight },
    left: { left: left - wide }, right: { left: left + wide },
  };
  node.scrollTo({ ...(targets[argument] ?? { top: argument }), behavior: "instant" });
  return { ...stateOf(node), moved: node.scrollTop !== top || node.scrollLeft !== left };
`);

/** The label to click in place of a field that lies hidden under it, or of a block that holds nothing else. Or null. */
export const coveringLabel = script<undefined, unknown>(`
  const inner = element.querySelector("label");
  if (inner?.control && inner.innerText.trim() === element.innerText.trim()) return inner;
  if (!/^(checkbox|radio)$/.test(element.type)) return null;
  element.scrollIntoView({ block: "nearest", behavior: "instant" });
  const { x, y, width, height } = element.getBoundingClientRect();
  if (element.getRootNode().elementFromPoint(x + width / 2, y + height / 2) === element) return null;
  return [...(element.labels ?? [])].find((label) => label.checkVisibility() && label.getBoundingClientRect().width > 0) ?? null;
`);

/** A field such as a date or a slider takes a whole value, and its keys depend on the locale. */
export const takesKeys = script<undefined, boolean>(
  "return !/^(date|time|datetime-local|month|week|color|range)$/.test(element.type);",
);
