/**
 * Our readers beside Python's markitdown on the same files, and the first page of two large files.
 * Usage: npm run build && npx tsx bench/documents/run.ts
 * It needs python3. The first run installs markitdown and writes the files, under the system's temporary folder.
 */
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { pythonWith } from "../python.js";
import { type FirstPage, type Timing, timeFirstPage, timeOurs, timeView } from "./ours.js";

type Fact = string[];

const markitdown = "markitdown[pdf,docx,pptx,xlsx,xls]==0.1.10";
const warmUps = 3;
const rounds = 5;

const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));
const run = (program: string, ...args: (string | number)[]): string =>
  execFileSync(program, args.map(String), {
    encoding: "utf8",
    maxBuffer: 1 << 28,
    stdio: ["ignore", "pipe", "inherit"],
  });

function prepareFiles(python: string): string {
  const version = createHash("sha256")
    .update(readFileSync(here("corpus.py")))
    .digest("hex")
    .slice(0, 12);
  const folder = join(tmpdir(), `gaia-bench-documents-${version}`);
  if (!existsSync(join(folder, "facts.json"))) run(python, here("corpus.py"), folder);
  return folder;
}

function keptFacts(text: string, facts: Fact[]): Set<Fact> {
  const lines = text.split("\n");
  const isOn = (line: string, fact: Fact): boolean => {
    let at = 0;
    return fact.every((value) => {
      at = line.indexOf(value, at);
      return at >= 0;
    });
  };
  return new Set(facts.filter((fact) => lines.some((line) => isOn(line, fact))));
}

/** A check that does not depend on which facts were planted. */
function wordsOnlyIn(text: string, other: string): string[] {
  const words = (from: string): Set<string> => new Set(from.toLowerCase().match(/[\p{L}\p{N}]+/gu));
  const known = words(other);
  return [...words(text)].filter((word) => !known.has(word));
}

const figure = (value: number | null, digits = 1): string => value?.toFixed(digits) ?? "not measured";

function compare(facts: Record<string, Fact[]>, ours: Timing, theirs: Timing): boolean {
  console.log(
    "| File | Ours (ms) | markitdown (ms) | Ratio | Facts | Ours keeps | It keeps | Only it keeps | Words only it has |",
  );
  console.log(`|${"---|".repeat(9)}`);
  const total = { ours: 0, theirs: 0, lost: 0 };
  for (const [name, planted] of Object.entries(facts)) {
    const [ourTime, theirTime] = [(ours.seconds[name] ?? 0) * 1000, (theirs.seconds[name] ?? 0) * 1000];
    const [ourText, theirText] = [ours.texts[name] ?? "", theirs.texts[name] ?? ""];
    const [ourFacts, theirFacts] = [keptFacts(ourText, planted), keptFacts(theirText, planted)];
    const lost = [...theirFacts].filter((fact) => !ourFacts.has(fact)).length;
    const words = wordsOnlyIn(theirText, ourText);
    const times = [ourTime, theirTime, theirTime / ourTime].map((value) => figure(value));
    const shown = words.length > 6 ? `${words.slice(0, 6).join(", ")} … (${words.length})` : words.join(", ");
    console.log(`| ${[name, ...times, planted.length, ourFacts.size, theirFacts.size, lost, shown].join(" | ")} |`);
    total.ours += ourTime;
    total.theirs += theirTime;
    total.lost += lost;
  }
  const ratio = total.theirs / total.ours;
  console.log(
    `\nWhole set: ${figure(total.ours, 0)} ms against ${figure(total.theirs, 0)} ms, ${figure(ratio)}× as fast (target 5×).`,
  );
  console.log(
    `CPU for the set: ${figure(ours.cpu, 2)} s against ${figure(theirs.cpu, 2)} s. Facts lost: ${total.lost} (target 0).\n`,
  );
  return ratio >= 5 && total.lost === 0;
}

function firstPages(folder: string): boolean {
  console.log(
    "| File | First page, cold (s) | Its CPU (s) | Then a search (s) | Peak memory (MB) |\n|---|---|---|---|---|",
  );
  const met = Object.entries({ "large.xlsx": "100,000 rows of 10 cells", "large.pdf": "500 pages" }).map(
    ([name, size]) => {
      const page: FirstPage = JSON.parse(
        run(process.execPath, ...process.execArgv, here("run.ts"), join(folder, name)),
      );
      const figures = [
        figure(page.seconds, 2),
        figure(page.cpu, 2),
        figure(page.searchSeconds, 2),
        figure(page.megabytes, 0),
      ];
      console.log(`| ${name}, ${size} | ${figures.join(" | ")} |`);
      return page.seconds < 5 && (page.megabytes ?? 0) < 1024;
    },
  );
  console.log("\nTargets: a first page in under 5 s and 1,024 MB.");
  return met.every(Boolean);
}

async function main(): Promise<void> {
  const python = pythonWith("documents", [markitdown, "openpyxl", "python-docx", "python-pptx", "reportlab"]);
  const folder = prepareFiles(python);
  const facts: Record<string, Fact[]> = JSON.parse(readFileSync(join(folder, "facts.json"), "utf8"));
  const paths = Object.keys(facts).map((name) => join(folder, name));
  console.log(
    `${availableParallelism()} cores of ${cpus()[0]?.model}, load ${figure(loadavg()[0] ?? 0)}, Node ${process.version}, ${markitdown}.`,
  );
  console.log(`Medians of ${rounds} passes, after ${warmUps} to warm up.\n`);
  const theirs: Timing = JSON.parse(run(python, here("theirs.py"), warmUps, rounds, ...paths));
  const met = [compare(facts, await timeOurs(paths, warmUps, rounds), theirs), firstPages(folder)].every(Boolean);
  console.log(met ? "Every target is met." : "A target is missed.");
  process.exitCode = met ? 0 : 1;
}

const [largeFile, view, expected = ""] = process.argv.slice(2);
if (largeFile && view) console.log(JSON.stringify(await timeView(largeFile, JSON.parse(view), expected)));
else if (largeFile) console.log(JSON.stringify(await timeFirstPage(largeFile)));
else await main();
// The attempts are not closed, so their clocks still run.
process.exit();
