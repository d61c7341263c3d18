import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";

export interface LabelledPage {
  url: string;
  bytes: Buffer;
  /** Strings of the main content. */
  mustKeep: string[];
  boilerplate: string[];
}

const labelsSchema = z.record(
  z.string(),
  z.object({ file: z.string(), with: z.array(z.string()), without: z.array(z.string()) }),
);

/** Every `step`th page of trafilatura's evaluation set. `folder` is `tests/` in a clone of adbar/trafilatura. */
export function labelledPages(folder: string | undefined, step: number): LabelledPage[] {
  if (!folder) throw new Error("Give the tests/ folder of a clone of adbar/trafilatura, and optionally a step.");
  const labels = labelsSchema.parse(JSON.parse(readFileSync(join(folder, "evaldata.json"), "utf8")));
  return Object.entries(labels)
    .filter((_, at) => at % step === 0)
    .flatMap(([url, { file, with: mustKeep, without: boilerplate }]) => {
      const path = ["eval", "cache"].map((inner) => join(folder, inner, file)).find(existsSync);
      return path ? [{ url, bytes: readFileSync(path), mustKeep, boilerplate }] : [];
    });
}

export function percent(part: number, whole: number): string {
  return `${((100 * part) / whole).toFixed(1)}% (${part} of ${whole})`;
}
