import { renderToString } from "preact-render-to-string";
import type { PageData } from "../data.js";
import { Page, titleOf } from "./page.js";

/** For `../document.ts`, in Node. */
export function render(page: PageData): { title: string; body: string } {
  return { title: renderToString(<title>{titleOf(page)}</title>), body: renderToString(<Page first={page} />) };
}
