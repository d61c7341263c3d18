import { hash, randomUUID } from "node:crypto";
import { rename, rm, writeFile } from "node:fs/promises";
import { join, parse } from "node:path";
import { codeOf, messageOf } from "../../../../core/contract/errors.js";
import { downloadName } from "../../guards/download.js";
import { isHtml, type Page } from "./fetch.js";
import { keyOf, type PageRequest } from "./request.js";

const SAVED_REMARK = /^((?:\[.*\]\n)*?)\[Saved as ([^\s/]+) in the task's folder\.\]\n/;

/**
 * The page's own name with a digest of the request, so it is the same in every run, whatever else was read and in
 * whatever order.
 */
export async function savedName(page: Page, request: PageRequest): Promise<string> {
  const { name: stem, ext } = parse(await downloadName({ ...page, name: page.name || "index" }));
  const digest = hash("sha256", keyOf(request)).slice(0, 8);
  return isHtml(page) ? `${/^\.html?$/.test(ext) ? stem : stem + ext}-${digest}.html` : `${stem}-${digest}${ext}`;
}

export async function savePage(folder: string, name: string, bytes: Uint8Array): Promise<string> {
  const draft = join(folder, `.${randomUUID()}.tmp`);
  try {
    // The model's code may have left a link under either name. `wx` refuses one, and `rename` replaces the link itself.
    await writeFile(draft, bytes, { flag: "wx" });
    await rename(draft, join(folder, name));
    return `Saved as ${name} in the task's folder.`;
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    return `It could not be saved as ${name} (${codeOf(error) ?? messageOf(error)}).`;
  }
}

export function withoutSavedRemark(text: string): { rest: string; path: string | undefined } {
  return { rest: text.replace(SAVED_REMARK, "$1"), path: SAVED_REMARK.exec(text)?.[2] };
}
