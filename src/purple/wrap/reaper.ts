import { fork } from "node:child_process";
import { GaiaError } from "../../core/contract/errors.js";
import { packagePath } from "../../core/process/package.js";
import type { Tree } from "./tree.js";

/** What must not outlive this process. */
export interface Charge extends Tree {
  folders: string[];
}

export interface Reaper {
  /** Replaces an earlier charge with the same mark. */
  watch(charge: Charge): void;
  forget(mark: string): void;
  /** Ends whatever is still watched. */
  close(): Promise<void>;
}

/** One process for all tasks, so that no task's clock pays for starting it. */
export async function startReaper(env: Record<string, string>): Promise<Reaper> {
  const child = fork(packagePath("dist/purple/wrap/reaper-child.js"), {
    env,
    execArgv: [],
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    // A kill of this process's group must leave it to clean up.
    detached: true,
  });
  const exited = new Promise<false>((resolve) => {
    for (const event of ["exit", "error"]) child.on(event, () => resolve(false));
  });
  if (!(await Promise.race([exited, new Promise((resolve) => child.once("message", resolve))])))
    throw new GaiaError("Cannot start the process that cleans up after the command. Is the machine out of memory?");

  const charges = new Map<string, Charge>();
  const tell = (): void => void child.send([...charges.values()], () => {});
  return {
    watch(charge): void {
      charges.set(charge.mark, charge);
      tell();
    },
    forget(mark): void {
      charges.delete(mark);
      tell();
    },
    async close(): Promise<void> {
      if (child.connected) child.disconnect();
      await exited;
    },
  };
}
