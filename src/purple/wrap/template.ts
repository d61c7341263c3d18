import { createHash } from "node:crypto";
import { constants, createReadStream } from "node:fs";
import { cp, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, messageOf, UsageError } from "../../core/contract/errors.js";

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
