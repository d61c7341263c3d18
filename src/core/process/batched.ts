const BATCH_MS = 100;

export interface BatchedWriter {
  write(text: string): void;
  flush(): void;
}

const unflushed = new Set<() => void>();
process.once("exit", () => {
  for (const flush of unflushed) flush();
});

/** Writes a text at once, and those that follow it closely in one piece. A line for each task would slow a fast run. */
export function batched(write: (text: string) => unknown): BatchedWriter {
  let waiting = "";
  let writtenAt = -Infinity;
  function flush(): void {
    unflushed.delete(flush);
    const text = waiting;
    [waiting, writtenAt] = ["", performance.now()];
    if (text) write(text);
  }
  return {
    flush,
    write(text): void {
      waiting += text;
      if (performance.now() - writtenAt >= BATCH_MS) flush();
      else if (!unflushed.has(flush) && unflushed.add(flush)) setTimeout(flush, BATCH_MS).unref();
    },
  };
}
