interface Closable {
  close(): Promise<void>;
}

/** What has been started so far. It is closed in reverse order, and one failure does not keep the rest open. */
export class Cleanup {
  readonly #open: Closable[] = [];

  add<T extends Closable>(part: T): T {
    this.#open.unshift(part);
    return part;
  }

  async close(): Promise<void> {
    for (const part of this.#open.splice(0)) await part.close().catch(() => {});
  }
}
