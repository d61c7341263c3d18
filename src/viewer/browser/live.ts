import { all, element, messageOf } from "./dom.js";
import { get, urlOf } from "./sources.js";

const CHANGING_MS = 1_500;
/** A stopped run may be resumed or diagnosed. */
const SETTLED_MS = 6_000;

/** Fetches the page again and again, and replaces the `data-live` parts that changed. Call it before changing any. */
export function keepLive(onUpdate: (changed: Set<HTMLElement>) => Promise<void> | void): void {
  const known = new Map(all("[data-live]").map((part) => [part.dataset.live, part.outerHTML]));
  const problem = element("p", "warnings offline");
  let isPressed = false;
  for (const type of ["pointerdown", "pointerup", "pointercancel", "pointermove"] as const) {
    document.addEventListener(type, ({ buttons }) => {
      isPressed = buttons !== 0;
    });
  }

  function apply(page: Document): Set<HTMLElement> {
    const shown = new Map(all("[data-live]").map((part) => [part.dataset.live, part]));
    const changed = new Set<HTMLElement>();
    for (const part of all("[data-live]", page)) {
      const [old, markup] = [shown.get(part.dataset.live), part.outerHTML];
      // A click that is under way, or an open menu, would be lost.
      if (!old || isPressed || known.get(part.dataset.live) === markup || old.matches("select:focus")) continue;
      known.set(part.dataset.live, markup);
      const focused = all("button, a, input", old).indexOf(document.activeElement as HTMLElement);
      old.replaceWith(part);
      all("button, a, input", part)[focused]?.focus({ preventScroll: true });
      changed.add(part);
    }
    return changed;
  }

  async function poll(): Promise<void> {
    let delay = CHANGING_MS;
    try {
      if (document.hidden) return;
      const page = new DOMParser().parseFromString(await (await get(urlOf(""))).text(), "text/html");
      delay = delayFor(page);
      await onUpdate(apply(page));
      problem.remove();
    } catch (error) {
      problem.textContent = `Not updating. ${messageOf(error)}`;
      document.body.append(problem);
    } finally {
      setTimeout(poll, delay);
    }
  }

  setTimeout(poll, delayFor(document));
}

function delayFor(page: Document): number {
  return page.querySelector("[data-changing]") ? CHANGING_MS : SETTLED_MS;
}
