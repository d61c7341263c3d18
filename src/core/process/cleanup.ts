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
