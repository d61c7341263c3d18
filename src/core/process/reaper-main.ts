// The reaper's process. Its argument is its parent's scratch root, and each line of its input lists the trees to end.
// That input closes however the parent ends.
import { createInterface } from "node:readline";
import { removeFolder } from "./scratch.js";
import { endTree, type ProcessTree } from "./tree.js";

// A service manager sends this to every process, and the parent may still be at work.
process.on("SIGTERM", () => {});

let trees: ProcessTree[] = [];
for await (const line of createInterface({ input: process.stdin })) {
  // The parent may have been killed in the middle of a line.
  if (line.endsWith("]")) trees = JSON.parse(line);
}
await Promise.all(trees.map(endTree));
for (const folder of process.argv.slice(2)) await removeFolder(folder);
