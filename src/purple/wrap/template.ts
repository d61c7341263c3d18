import { createHash } from "node:crypto";
import { constants, createReadStream } from "node:fs";
import { cp, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, messageOf, UsageError } from "../../core/contract/errors.js";

const MAX_FILLED_BYTES = 1_000_000;

/** Links are followed, so that nothing written to the copy reaches the original. */
export function copyFolder(from: string, to: string): Promise<void> {
  return cp(from, to, { recursive: true, dereference: true, mode: constants.COPYFILE_FICLONE });
}

/** Copies the template, so that every task starts alike whatever happens to it later, and gives a hash of it. */
export async function freezeTemplate(template: string, copy: string): Promise<string> {
  try {
    if (!(await stat(template)).isDirectory()) throw new Error("it is not a folder.");
    await copyFolder(template, copy);
  } catch (error) {
    const reason = codeOf(error) === "ENOENT" ? "it does not exist, or holds a link to nothing." : messageOf(error);
    throw new UsageError(`Cannot copy --state-template ${template}: ${reason}`);
  }
  const hash = createHash("sha256");
  for (const name of (await readdir(copy, { recursive: true })).sort()) {
    hash.update(`\0${name}\0`);
    const path = join(copy, name);
    if ((await stat(path)).isFile()) for await (const chunk of createReadStream(path)) hash.update(chunk);
  }
  return hash.digest("hex").slice(0, 16);
}

/** A file of the template that holds placeholders. Its text is its bytes as Latin-1, so that all others stay as they are. */
export interface TemplateFile {
  name: string;
  text: string;
  mode: number;
}

/**
 * Takes the files that point an agent at the meter or our tools out of the frozen template, to be filled in for each
 * task. The real key counts as `{api_key}`.
 */
export async function takePlaceholderFiles(template: string, key: string | undefined): Promise<TemplateFile[]> {
  const files: TemplateFile[] = [];
  for (const name of await readdir(template, { recursive: true })) {
    const path = join(template, name);
    const stats = await stat(path);
    if (!stats.isFile() || stats.size > MAX_FILLED_BYTES) continue;
    const content = await readFile(path, "latin1");
    const text = key ? content.replaceAll(key, "{api_key}") : content;
    // A longer text would corrupt a binary file.
    if (!/\{(base_url|api_key|mcp_url)\}/.test(text) || text.includes("\0")) continue;
    files.push({ name, text, mode: stats.mode });
    await rm(path);
  }
  return files;
}
