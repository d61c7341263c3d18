import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { GaiaError, messageOf } from "../contract/errors.js";
import { packagePath } from "./package.js";
import { scratchRoot } from "./scratch.js";
import { endTree, type ProcessTree } from "./tree.js";
import { lazy } from "./waiting.js";

/** Sees to it that neither the watched trees nor the scratch folders outlive this process, even after `kill -9`. */
export interface Reaper {
  /** Replaces an earlier tree with the same marker. */
  watch(tree: ProcessTree): void;
  /** Ends the tree now, and stops watching it. */
  end(marker: string): Promise<void>;
}

/** The one reaper of this process, which is started on first use. */
export const getReaper = lazy(() =>
  startReaper().catch((error: unknown) => {
    throw new GaiaError(`Cannot start the process that cleans up after this one: ${messageOf(error)}`);
  }),
);

async function startReaper(): Promise<Reaper> {
  const child = spawn(process.execPath, [packagePath("dist/core/process/reaper-main.js"), await scratchRoot()], {
    env: {},
    stdio: ["pipe", "ignore", "ignore"],
    // A kill of this process's group must leave it to clean up.
    detached: true,
    windowsHide: true,
  });
  await once(child, "spawn");
  child.unref();
  (child.stdin as Socket).on("error", () => {}).unref();

  const trees = new Map<string, ProcessTree>();
  const send = (): void => void child.stdin.write(`${JSON.stringify([...trees.values()])}\n`);
  return {
    watch(tree): void {
      trees.set(tree.marker, tree);
      send();
    },
    async end(marker): Promise<void> {
      const tree = trees.get(marker);
      if (!tree) return;
      await endTree(tree);
      trees.delete(marker);
      send();
    },
  };
}
