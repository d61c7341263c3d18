// What a person does to one element of a page.
import type { Keyboard, Locator, Mouse } from "playwright-core";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { Control } from "./outline.js";
import { coveringLabel, type Direction, takesKeys } from "./page-scripts.js";
import type { Position } from "./snapshot.js";

/** How long a control may take to become usable. */
export const CONTROL_TIMEOUT_MS = 10_000;
/** The start of a longer text is pasted, since each key takes a round trip. */
const MAX_TYPED_CHARS = 100;
const WHEEL_PIXELS = 120;
const MAX_KEYS = 50;
const MAX_LISTED_OPTIONS = 40;
const KEY_NAMES = `Enter Escape Tab Space Backspace Delete Home End PageUp PageDown Control Shift Alt Meta ArrowUp
  ArrowDown ArrowLeft ArrowRight`.split(/\s+/);
const KEY_ALIASES: Record<string, string> = {
  esc: "Escape",
  return: "Enter",
  ctrl: "Control",
  cmd: "Meta",
  del: "Delete",
};

export async function click(target: Locator): Promise<void> {
  const label = (await target.evaluateHandle(coveringLabel, undefined)).asElement();
  // The real click also waits for the page that it leads to, which deserves longer.
  await (label ?? target).click({ trial: true, timeout: CONTROL_TIMEOUT_MS });
  // The middle of a label may be a link, as in "I accept the terms".
  await (label ? label.dispatchEvent("click") : target.click());
}

/** Replaces a field's text. Suggestions and masks listen for keys, so they are pressed one by one. */
export async function replaceText(target: Locator, text: string): Promise<void> {
  const characters = [...text];
  const keysFrom = (await target.evaluate(takesKeys, undefined))
    ? Math.max(characters.length - MAX_TYPED_CHARS, characters.lastIndexOf("\n") + 1)
    : characters.length;
  await target.fill(characters.slice(0, keysFrom).join(""), { timeout: CONTROL_TIMEOUT_MS });
  await target.pressSequentially(characters.slice(keysFrom).join(""));
}

export async function choose(target: Locator, { options }: Control, wanted: string): Promise<void> {
  const word = wanted.trim().toLowerCase();
  const partial = options.filter((option) => option.toLowerCase().includes(word));
  const label = partial.length === 1 ? partial[0] : partial.find((option) => option.toLowerCase() === word);
  if (label === undefined) {
    const choices = (partial.length > 0 ? partial : options).slice(0, MAX_LISTED_OPTIONS).join(" | ");
    throw new GaiaError(`Put one of these options in text: ${choices}`);
  }
  await target.selectOption({ label }, { timeout: CONTROL_TIMEOUT_MS });
}

export async function turnWheel(mouse: Mouse, { x, y }: Position, direction: Direction): Promise<void> {
  const distance = /up|top|left/.test(direction) ? -WHEEL_PIXELS : WHEEL_PIXELS;
  await mouse.move(x, y);
  await (/left|right/.test(direction) ? mouse.wheel(distance, 0) : mouse.wheel(0, distance));
}

/** Playwright knows a key in one spelling only. */
function keyNamed(given: string): string {
  const name = given.toLowerCase();
  const isMeant = (key: string): boolean =>
    key === KEY_ALIASES[name] || [name, `arrow${name}`].includes(key.toLowerCase());
  return KEY_NAMES.find(isMeant) ?? given;
}

/** Keys such as `Escape` or `ctrl+a`, with spaces between them. */
export async function pressKeys(keyboard: Keyboard, text: string): Promise<void> {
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
