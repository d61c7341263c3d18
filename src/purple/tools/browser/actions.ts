// What a person does to a page.
import type { Keyboard, Locator, Page } from "playwright-core";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import { type Control, MAX_OPTIONS } from "./outline.js";
import { coveringLabel, DIRECTIONS, scrollBy, takesKeys } from "./page-scripts.js";
import type { Position } from "./screenshot.js";
import { rootOf } from "./snapshot.js";
import { checkUrl, type Tabs } from "./tabs.js";

/** The forms that an action has: on an element, at a place in the window, and on the page as a whole. */
export interface Action {
  on(element: Locator, control: Control | undefined, ref: string): Promise<void>;
  at?(page: Page, position: Position): Promise<void>;
  anywhere?(page: Page): Promise<void>;
}

const CONTROL_TIMEOUT_MS = 10_000;
/** The start of a longer text is pasted, since each key takes a round trip. */
const MAX_TYPED_CHARS = 100;
const WHEEL_PIXELS = 120;
const MAX_KEYS = 50;
const KEY_NAMES = `Enter Escape Tab Space Backspace Delete Home End PageUp PageDown Control Shift Alt Meta ArrowUp
  ArrowDown ArrowLeft ArrowRight`.split(/\s+/);
const KEY_ALIASES: Record<string, string> = {
  esc: "Escape",
  return: "Enter",
  ctrl: "Control",
  cmd: "Meta",
  del: "Delete",
};

export const actions = { click, hover, type, select, press, scroll };

function click(_text: string, { rules }: Tabs): Action {
  return {
    at: ({ mouse }, { x, y }) => mouse.click(x, y),
    async on(element, control) {
      if (control?.url?.match(/^(?!https?:|javascript:|blob:|data:)[a-z][a-z+.-]*:/i)) checkUrl(control.url, rules);
      const label = (await element.evaluateHandle(coveringLabel, undefined)).asElement();
      // The real click also waits for the page that it leads to, which deserves longer.
      await (label ?? element).click({ trial: true, timeout: CONTROL_TIMEOUT_MS });
      // The middle of a label may be a link, as in "I accept the terms".
      await (label ? label.dispatchEvent("click") : element.click());
    },
  };
}

function hover(): Action {
  return {
    at: ({ mouse }, { x, y }) => mouse.move(x, y),
    on: (element) => element.hover({ timeout: CONTROL_TIMEOUT_MS }),
  };
}

/** Replaces a field's text. A final line break presses Enter. */
function type(text: string, { rules }: Tabs): Action {
  const value = text.replace(/(\r?\n|\\n)$/, "");
  rules.typed.push(value);
  return {
    async at({ mouse, keyboard }, { x, y }) {
      await mouse.click(x, y);
      await keyboard.press("ControlOrMeta+a");
      await keyboard.type(value === text ? value : `${value}\n`);
    },
    async on(element, control, ref) {
      if (control?.options.length) return select(value).on(element, control, ref);
      if (/^(link|button)$/.test(control?.role ?? "")) throw new GaiaError(`${ref} takes no text. Click it instead.`);
      // Suggestions and masks listen for keys, so they are pressed one by one.
      const characters = [...value];
      const keysFrom = (await element.evaluate(takesKeys, undefined))
        ? Math.max(characters.length - MAX_TYPED_CHARS, characters.lastIndexOf("\n") + 1)
        : characters.length;
      await element.fill(characters.slice(0, keysFrom).join(""), { timeout: CONTROL_TIMEOUT_MS });
      await element.pressSequentially(characters.slice(keysFrom).join(""));
      if (value !== text) await element.page().keyboard.press("Enter");
    },
  };
}

function select(text: string): Action {
  const word = text.trim().toLowerCase();
  return {
    async on(element, control, ref) {
      if (!control?.options.length) throw new GaiaError(`${ref} is no drop-down list. Use click or type on it.`);
      const partial = control.options.filter((option) => option.toLowerCase().includes(word));
      const label = partial.length === 1 ? partial[0] : partial.find((option) => option.toLowerCase() === word);
      const choices = (partial.length > 0 ? partial : control.options).slice(0, MAX_OPTIONS);
      if (label === undefined) throw new GaiaError(`Put one of these options in text: ${choices.join(" | ")}`);
      await element.selectOption({ label }, { timeout: CONTROL_TIMEOUT_MS });
    },
  };
}

function press(text: string): Action {
  return {
    anywhere: ({ keyboard }) => pressKeys(keyboard, text),
    on: (element) => element.focus().then(() => pressKeys(element.page().keyboard, text)),
  };
}

/** Scrolls the pane or frame that holds the target, or else the page. */
function scroll(text: string, tabs: Tabs): Action {
  const direction = DIRECTIONS.find((known) => known === (text.trim().toLowerCase() || "down"));
  if (!direction) throw new GaiaError(`For scroll, text is one of ${DIRECTIONS.join(", ")}.`);
  const on = async (element: Locator): Promise<void> => {
    if (!(await element.evaluate(scrollBy, direction)).moved) tabs.note(`It scrolls no further (${direction}).`);
  };
  return {
    on,
    anywhere: (page) => on(rootOf(page)),
    async at(page, { x, y }) {
      const element = await page.evaluateHandle(`document.elementFromPoint(${x}, ${y})`);
      if ((await element.evaluate(scrollBy, direction)).moved) return;
      // Maps and slide shows listen to the wheel, and have nothing that scrolls.
      const distance = /up|top|left/.test(direction) ? -WHEEL_PIXELS : WHEEL_PIXELS;
      await page.mouse.move(x, y);
      await (/left|right/.test(direction) ? page.mouse.wheel(distance, 0) : page.mouse.wheel(0, distance));
      tabs.note(`Nothing there scrolls further (${direction}), so the mouse wheel was turned over it.`);
    },
  };
}

/** Playwright knows a key in one spelling only. */
function keyNamed(given: string): string {
  const name = given.toLowerCase();
  const isMeant = (key: string): boolean =>
    key === KEY_ALIASES[name] || [name, `arrow${name}`].includes(key.toLowerCase());
  return KEY_NAMES.find(isMeant) ?? given;
}

async function pressKeys(keyboard: Keyboard, text: string): Promise<void> {
  const advice = 'Put keys in text, such as "Escape", "Control+a" or "ArrowDown Enter". For words, use action "type".';
  const spelled = { " ": "Space", "\n": "Enter" }[text] ?? text;
  const keys = spelled.replace(/(?<=\w{2}) *\+ */g, "+").match(/\S+/g) ?? [];
  if (keys.length === 0 || keys.length > MAX_KEYS) throw new GaiaError(`press takes 1 to ${MAX_KEYS} keys. ${advice}`);
  for (const key of keys) {
    const parts = key.split(/\+(?=.)/).map(keyNamed);
    await keyboard.press(parts.join("+")).catch(async (error: unknown) => {
      if (!messageOf(error).includes("Unknown key")) throw error;
      for (const held of parts.slice(0, -1)) await keyboard.up(held).catch(() => {});
      throw new GaiaError(`"${key.slice(0, 40)}" is not a key. ${advice}`);
    });
  }
}
