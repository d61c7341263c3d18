import type { Page } from "playwright-core";
import { GaiaError } from "../../../core/contract/errors.js";
import { type ScrollState, scrollBy } from "./page-scripts.js";
import { rootOf } from "./snapshot.js";
import { type Tabs, VIEWPORT } from "./tabs.js";

export interface Screenshot {
  bytes: Uint8Array;
  width: number;
  height: number;
  /** Where its top edge lies in the document. Undefined for a picture of the window as it is. */
  top?: number;
  part: number;
  parts: number;
}

/** In pixels from the top left corner of the latest screenshot. */
export interface Position {
  x: number;
  y: number;
}

const PART_HEIGHT = 1400;

/** `part` counts slices of the page from the top, from 1. Without it, the picture starts where the page is scrolled to. */
export async function takeScreenshot(page: Page, tabs: Tabs, scroll: ScrollState, part?: number): Promise<Screenshot> {
  const step = scroll.isPane ? scroll.shown : PART_HEIGHT;
  const parts = Math.max(Math.ceil(scroll.height / step), 1);
  if (part && part > parts) throw new GaiaError(`The page ends at page=${parts}.`);
  const top = part ? (part - 1) * step : scroll.top;
  const place = { part: top + step >= scroll.height ? parts : Math.floor(top / step) + 1, parts };
  if (top !== scroll.top) {
    // Images load when they come into view. A page is then scrolled back, so that its fixed header covers nothing.
    await rootOf(page).evaluate(scrollBy, top);
    await tabs.settle();
    if (!scroll.isPane) await rootOf(page).evaluate(scrollBy, scroll.top);
  }
  if (scroll.isPane) return { bytes: await page.screenshot(), ...VIEWPORT, ...place };
  const size = { width: VIEWPORT.width, height: Math.min(step, Math.max(scroll.height, VIEWPORT.height) - top) };
  const clip = { x: Number(await page.evaluate("scrollX")), y: top, ...size };
  return { bytes: await page.screenshot({ fullPage: true, clip }), ...size, top, ...place };
}

/** Brings a point of a screenshot into the window, and gives its place there. */
export async function bringIntoView(page: Page, { x, y }: Position, shot: Screenshot | undefined): Promise<Position> {
  const { width, height } = shot ?? VIEWPORT;
  if (x < 0 || y < 0 || x >= width || y >= height) {
    throw new GaiaError(`x=${x}, y=${y} is outside the screenshot, which is ${width}×${height} pixels.`);
  }
  if (shot?.top === undefined) return { x, y };
  const inWindow = async (): Promise<number> => (shot.top ?? 0) + y - Number(await page.evaluate("scrollY"));
  const now = await inWindow();
  if (now < 0 || now >= VIEWPORT.height) await rootOf(page).evaluate(scrollBy, shot.top + y - VIEWPORT.height / 2);
  return { x, y: await inWindow() };
}
