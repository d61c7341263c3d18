import { removeFolder } from "../../core/process/scratch.js";
import type { Charge } from "./reaper.js";
import { killTree } from "./tree.js";

// The entry point of the process that outlives `gaia wrap`. Its channel closes however that ends, even by SIGKILL.

let charges: Charge[] = [];

async function reap(): Promise<void> {
  for (const charge of charges) killTree(charge);
  await Promise.allSettled(charges.flatMap(({ folders }) => folders).map(removeFolder));
  process.exit(0);
}

process.on("message", (current: Charge[]) => {
  charges = current;
});
for (const event of ["disconnect", "SIGTERM"]) process.on(event, reap);
process.send?.("ready", () => {});
