import { GaiaError } from "../../../core/contract/errors.js";
import { oneLine } from "../../../core/text/terminal-text.js";
import type { Control, Enrol } from "./outline.js";

/**
 * The refs that a model sees. A control keeps its ref when its page reloads, so that two clicks planned on one
 * snapshot both work. No ref is given to a second control, so that a stale one fails instead of hitting that.
 */
export class Refs {
  readonly #byIdentity = new Map<string, string>();
  #current = new Map<string, Control>();

  startSnapshot(url: string): Enrol {
    const current = new Map<string, Control>();
    const seen = new Map<string, number>();
    this.#current = current;
    return (control) => {
      const kind = kindOf(control, url);
      seen.set(kind, (seen.get(kind) ?? 0) + 1);
      const identity = kind + seen.get(kind);
      const ref = this.#byIdentity.get(identity) ?? `e${this.#byIdentity.size + 1}`;
      this.#byIdentity.set(identity, ref);
      current.set(ref, control);
      return ref;
    };
  }

  /** The control that a ref means, or a name that only one has. Undefined for words that name no control. */
  find(given: string): Control | undefined {
    const number = /^\W*(?:ref\W*e?|e)(\d+)\W*$|\[(?:ref=)?e(\d+)\]/i.exec(given);
    if (number) {
      const ref = `e${number[1] ?? number[2]}`;
      const control = this.#current.get(ref);
      if (!control) throw new GaiaError(`${ref} is not on the current page. Use a ref from the latest result.`);
      return control;
    }
    const wanted = (/"(.+)"/.exec(given)?.[1] ?? given).trim().toLowerCase();
    const partial = [...this.#current].filter(([, { name }]) => name.toLowerCase().includes(wanted));
    const exact = partial.filter(([, { name }]) => name.toLowerCase() === wanted);
    // The "2" of a pager or a calendar is not a part of "2019" or "Cart (2)".
    const matches = exact.length > 0 || !/\p{L}/u.test(wanted) ? exact : partial;
    if (matches.length <= 1) return matches[0]?.[1];
    const choices = matches.slice(0, 6).map(([ref, { role, name }]) => `${role} "${oneLine(name, 60)}" [${ref}]`);
    throw new GaiaError(`Several controls match. Give one's ref: ${choices.join(", ")}.`);
  }
}

/** A link to another page is the same link wherever it stands, and whatever its counter says, as in "Cart (2)". */
function kindOf({ role, name, url }: Control, pageUrl: string): string {
  const leadsAway = url !== undefined && !/^(#|javascript:)/i.test(url) && URL.canParse(url, pageUrl);
  if (leadsAway) return JSON.stringify([new URL(url, pageUrl).href, name.replace(/\(\d+\)/, "")]);
  return JSON.stringify([pageUrl.split(/[?#]/)[0], role, name]);
}
