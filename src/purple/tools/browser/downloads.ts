import { readFile, stat } from "node:fs/promises";
import { parse } from "node:path";
import type { Download } from "playwright-core";
import { GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { WebSettings } from "../../../core/settings/web.js";
import { checkFileSize, sizeText } from "../../../documents/limits.js";
import type { Pool } from "../../../documents/parser/pool.js";
import { downloadName, judgeFile, judgeText } from "../guards/download.js";
import type { LeakGuard } from "../guards/leak-guard.js";
import { writeNew } from "../workspace.js";

/** What an attempt's pages and downloads are held to. */
export interface BrowserRules {
  web: WebSettings;
  leaks: LeakGuard;
  /** All that the model has typed, which a page may repeat. */
  typed: string[];
  /** Without it, a file is refused. `pool` reads a file's text for the leak guard, where that is on. */
  downloads?: { folder: string; pool?: Pool };
}

const DOWNLOAD_TIMEOUT_MS = 60_000;

/** Saves a download that passes the leak guard, and says what became of it. */
export async function saveDownload(download: Download, rules: Required<BrowserRules>): Promise<string> {
  const { leaks, typed, downloads } = rules;
  const name = await downloadName({ name: download.suggestedFilename(), mediaType: "" });
  const url = /^https?:/.test(download.url()) ? download.url() : download.page().url();
  const timer = setTimeout(() => void download.cancel().catch(() => {}), DOWNLOAD_TIMEOUT_MS);
  try {
    leaks.checkUrl(url);
    const failure = await download.failure();
    if (failure) throw new GaiaError(`It broke off, or took over ${DOWNLOAD_TIMEOUT_MS / 1000} s (${failure}).`);
    const path = await download.path();
    checkFileSize(name, (await stat(path)).size);
    const bytes = await readFile(path);
    if (downloads.pool) {
      const judge = (text: string): void => leaks.checkPage(url, text, typed);
      judge(download.suggestedFilename());
      await judgeFile(bytes, judge, AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS));
      const parsed = await downloads.pool("parse", [{ name, bytes }]).catch(() => undefined);
      await judgeText(parsed?.markdown ?? "", judge);
    }
    const { name: stem, ext } = parse(name);
    const saved = await writeNew(downloads.folder, (copy) => (copy === 1 ? name : `${stem}-${copy}${ext}`), bytes);
    return `Downloaded ${saved} (${sizeText(bytes.length)}) to the task's folder. Read it with read_file.`;
  } catch (error) {
    return `A download was not saved. ${messageOf(error)}`;
  } finally {
    clearTimeout(timer);
    await download.cancel().catch(() => {});
    await download.delete().catch(() => {});
  }
}
