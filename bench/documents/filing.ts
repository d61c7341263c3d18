import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { measure } from "../measure.js";
import { median } from "../median.js";
import { pythonWith } from "../python.js";
import { type Finding, type Row, times } from "../row.js";
import type { ColdRead } from "./ours.js";

const ROUNDS = 3;
const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

const CASES = [
  { name: "two pages", view: { pages: "71-72" }, expected: "PDF page 72", most: 2 },
  { name: "a search", view: { find: "operating activities" }, expected: "pages=", most: 5 },
];

/** A long filing, read cold through read_file, beside pdftotext on the whole file. */
export const filing: Row = async ({ folder, pdf }) => {
  const path = pdf ?? madeFiling(folder);
  const findings: Finding[] = [];
  for (const { name, view, expected, most } of CASES) {
    const [ours, theirs]: [ColdRead[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      theirs.push((await measure({ program: "pdftotext", args: ["-layout", path, "/dev/null"], cwd: folder })).seconds);
      const args = [...process.execArgv, here("run.ts"), path, JSON.stringify(view), expected];
      const { stdout, stderr, status } = spawnSync(process.execPath, args, { encoding: "utf8" });
      if (status !== 0) throw new Error(stderr);
      ours.push(JSON.parse(stdout));
    }
    const [seconds, cpu] = [median(ours.map(({ seconds }) => seconds)), median(ours.map(({ cpu }) => cpu ?? NaN))];
    const ratio = seconds / median(theirs);
    findings.push({
      measure: `A long filing, cold: ${name}`,
      ours: `${seconds.toFixed(2)} s (${cpu.toFixed(1)} s of CPU)`,
      beside: `pdftotext -layout, whole file: ${median(theirs).toFixed(2)} s`,
      target: `at most ${most}× its time`,
      result: times(ratio),
      holds: ratio <= most,
    });
  }
  return findings;
};

/** 200 pages of invented prose and tables, for when no real filing is given. */
function madeFiling(folder: string): string {
  const path = join(folder, "filing.pdf");
  const { status } = spawnSync(pythonWith("filing", ["reportlab"]), [here("filing.py"), path], { stdio: "inherit" });
  if (status !== 0 || !existsSync(path)) throw new Error("The filing could not be written.");
  return path;
}
