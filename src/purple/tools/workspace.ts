import { writeFile } from "node:fs/promises";
import { join, parse } from "node:path";
import { codeOf } from "../../core/contract/errors.js";
import { Failure } from "../../core/contract/failure.js";
import type { Attachment } from "../../core/contract/solver.js";
import type { Workspace } from "../../core/contract/tool.js";
import { lazyScratchFolder } from "../../core/process/scratch.js";

export interface OpenWorkspace extends Workspace {
  /** The attachments' names in the folder, in the order given. */
  names: string[];
  close(): Promise<void>;
}

export async function openWorkspace(files: readonly Attachment[]): Promise<OpenWorkspace> {
  const scratch = await lazyScratchFolder("task").catch(explain);
  const { keep, close } = keeper();
  const workspace: OpenWorkspace = {
    get folder(): string {
      return scratch.path();
    },
    names: [],
    keep,
    close: () => close().then(scratch.remove),
  };
  try {
    for (const file of files) {
      const name = freeName(file.name, workspace.names);
      await writeFile(join(workspace.folder, name), file.bytes);
      workspace.names.push(name);
    }
  } catch (error) {
    await workspace.close();
    explain(error);
  }
  return workspace;
}

/** The same folder and caches, with sessions of its own: whatever must be closed, such as Python or a browser. */
export function withOwnSessions(shared: OpenWorkspace): OpenWorkspace {
  const own = keeper();
  return { ...shared, keep: (key, create, close) => (close ? own : shared).keep(key, create, close), close: own.close };
}

/** Takes the first free name. It never writes over a file, or through a link that the model's code has left. */
export async function writeNew(
  folder: string,
  nameOf: (copy: number) => string,
  data: string | Uint8Array,
): Promise<string> {
  for (let copy = 1; ; copy++) {
    try {
      await writeFile(join(folder, nameOf(copy)), data, { flag: "wx" });
      return nameOf(copy);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
  }
}

function keeper(): Pick<OpenWorkspace, "keep" | "close"> {
  const kept = new Map<object, Promise<unknown>>();
  const closers: (() => Promise<void>)[] = [];
  return {
    keep<T>(key: object, create: () => Promise<T>, close?: (value: T) => Promise<void> | void): Promise<T> {
      const known = kept.get(key);
      if (known) return known as Promise<T>;
      const value = create();
      kept.set(key, value);
      value.catch(() => kept.delete(key));
      if (close) closers.push(() => value.then(close));
      return value;
    },
    close: async () => void (await Promise.allSettled(closers.map((close) => close()))),
  };
}

/** A full disk would meet later tasks too. */
function explain(error: unknown): never {
  const code = codeOf(error) ?? "";
  if (!["ENOSPC", "EDQUOT", "EFBIG"].includes(code)) throw error;
  throw new Failure("fatal", `The executor has no room for a task's files (${code}). Free some space, or set TMPDIR.`);
}

/** A caller chooses the name, so only its last part is used, short enough for any file system. */
function freeName(given: string, taken: readonly string[]): string {
  const last = (given.split(/[/\\]/).pop() ?? "").replace(/\p{Cc}/gu, "");
  const { name, ext } = parse(/^\.*$/.test(last) ? "attachment" : last);
  const stem = Buffer.from(name).subarray(0, 200).toString();
  const ending = ext.slice(0, 12);
  let candidate = stem + ending;
  for (let copy = 2; taken.includes(candidate); copy++) candidate = `${stem}-${copy}${ending}`;
  return candidate;
}
