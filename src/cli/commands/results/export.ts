import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { codeOf, UsageError } from "../../../core/contract/errors.js";
import { hasFailed } from "../../../green/analysis/summary.js";
import { plural } from "../../../green/analysis/wording.js";
import { writeTrajectories } from "../../../green/interchange/export/atif.js";
import { chatExample } from "../../../green/interchange/export/openai.js";
import { isFile, readNamedRun } from "../../../green/interchange/sources.js";
import { writeExport } from "../../../green/store/files.js";
import type { AttemptRow, StoredRun } from "../../../green/store/records.js";
import { choiceOption } from "../../flags.js";
import { say } from "../../output.js";

interface ExportFlags {
  format: "openai" | "atif";
  only?: "correct" | "wrong";
  out?: string;
}

const filters = { correct: (row: AttemptRow): boolean => row.is_correct === true, wrong: hasFailed };

export function register(program: Command): void {
  program
    .command("export")
    .description("write a run's traces for other tools")
    .argument("<run>", "a run folder")
    .addOption(
      choiceOption("--format <format>", "chat JSONL, or Harbor's trajectories", [
        "openai",
        "atif",
      ]).makeOptionMandatory(),
    )
    .addOption(choiceOption("--only <attempts>", "leave the other attempts out", Object.keys(filters)))
    .option("--out <path>", "a file for openai (default: stdout), a folder for atif")
    .action(exportRun);
}

async function exportRun(path: string, { format, only, out }: ExportFlags): Promise<void> {
  const run = readNamedRun(path);
  const rows = only ? run.rows.filter(filters[only]) : run.rows;
  if (format === "openai") await writeChats(run, rows, out);
  else if (out === undefined || isFile(out))
    throw new UsageError("--format atif writes a file for each attempt. Name a folder with --out.");
  else writeTrajectories(run, rows, out);
  say(`Exported ${plural(rows.length, "attempt")}${out === undefined ? "" : ` to ${out}`}.`);
  if (!/^(gaia$|hf:gaia-benchmark\/)/i.test(run.environment.dataset.name)) return;
  say(
    "Warning: GAIA's questions and answers are gated. Do not publish an export of them. A model trained on them has no valid GAIA score.",
  );
}

async function writeChats(run: StoredRun, rows: AttemptRow[], out: string | undefined): Promise<void> {
  let rebuilt = 0;
  function* lines(): Generator<string> {
    for (const row of rows) {
      const example = chatExample(run, row);
      rebuilt += Number(!example.metadata.as_sent);
      yield `${JSON.stringify(example)}\n`;
    }
  }
  if (out !== undefined) writeExport(out, lines());
  else {
    await pipeline(Readable.from(lines()), process.stdout, { end: false }).catch((error: unknown) => {
      // A reader such as `head` has seen enough.
      if (codeOf(error) !== "EPIPE") throw error;
    });
  }
  if (rebuilt > 0) {
    say(
      `For ${plural(rebuilt, "attempt")} the trace does not hold the requests, so the messages were rebuilt from the steps, without a system prompt or tools.`,
    );
  }
}
