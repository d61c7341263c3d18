import { createHash } from "node:crypto";

/**
 * A hash of the tasks and not of their file's bytes, so that a copy with other line endings is the same dataset. The
 * hash of the attachments' `checksums` follows a `+`.
 */
export function revisionOf(tasks: object[], checksums: string[] = []): string {
  return checksums.length > 0 ? `${hashOf(tasks)}+${hashOf(checksums).slice(0, 16)}` : hashOf(tasks);
}

/** A stored revision may lack the attachments' part, and then says nothing about them. */
export function isSameRevision(one: string | null, other: string | null): boolean {
  return one === other || one?.split("+")[0] === other || other?.split("+")[0] === one;
}

function hashOf(value: object): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 40);
}
