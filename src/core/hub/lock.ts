import { codeOf } from "../contract/errors.js";
import type { OnProgress } from "../contract/progress.js";
import { sleep } from "../process/waiting.js";

/**
 * Keeps two processes from making the same file of the cache. The lock of one that was killed goes stale in ten seconds.
 * It only saves work: `work` must do no harm if the lock is lost, as while a laptop sleeps.
 */
export async function withLock(
  path: string,
  { notice, onProgress, signal }: { notice: string; onProgress?: OnProgress; signal?: AbortSignal },
  work: () => Promise<void>,
): Promise<void> {
  const { lock } = (await import("proper-lockfile")).default;
  for (let tries = 0; ; tries++) {
    const release = await lock(path, { realpath: false, onCompromised: () => {} }).catch((error: unknown) => {
      if (codeOf(error) !== "ELOCKED") throw error;
    });
    if (release) return work().finally(() => release().catch(() => {}));
    if (tries === 10) onProgress?.({ type: "notice", text: notice });
    await sleep(200, signal);
  }
}
