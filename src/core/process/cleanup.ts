import { makeScratchFolder, removeFolder } from "./scratch.js";

interface Closable {
  close(): Promise<unknown>;
}

/**
 * What has been started so far. It is closed in reverse order, and one failure does not keep the rest open.
 * Declared with `await using`, it closes when its block is left.
 */
export class Cleanup {
  readonly #open: Closable[] = [];

  add<T extends Closable>(part: T): T {
    this.#open.unshift(part);
    return part;
  }

  /** A new private folder, which goes with the rest. */
  async scratchFolder(prefix: string): Promise<string> {
    const folder = await makeScratchFolder(prefix);
    this.add({ close: () => removeFolder(folder) });
    return folder;
  }

  readonly close = async (): Promise<void> => {
    for (const part of this.#open.splice(0)) await part.close().catch(() => {});
  };

  /** Once a start has succeeded, all that it opened is its caller's to close. */
  move(): Cleanup {
    const moved = new Cleanup();
    moved.#open.push(...this.#open.splice(0));
    return moved;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
