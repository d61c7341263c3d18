import { readFile } from "node:fs/promises";
import pLimit from "p-limit";
import { UsageError } from "../../core/contract/errors.js";
import { nestedTimeline } from "../../green/analysis/timeline.js";
import { currentTracePath, eventsIn } from "../../green/store/traces.js";
import type { Analysis } from "../analysis.js";
import { type SearchHit, searchPattern, searchTask, type TurnData, turnsMatch } from "../data.js";
import { linesOf } from "../page-data.js";
import { taskData, turnData } from "../task-data.js";

const MAX_QUERY_CHARS = 500;

/** Parsing every trace would take seconds, so their bytes are scanned, and only a line that may match is parsed. */
export async function searchRuns(analyses: Analysis[], query: string, isLeft: () => boolean): Promise<SearchHit[]> {
  if (query.length > MAX_QUERY_CHARS) throw new UsageError(`A search may have at most ${MAX_QUERY_CHARS} characters.`);
  const [pattern, scan] = [searchPattern(query), scanPattern(query)];
  const hits = await pLimit(3).map(linesOf(analyses), async (line) => {
    const data = taskData(analyses, line, null);
    for (const [at, { run }] of analyses.entries()) {
      for (const attempt of data.runs[at] ?? []) {
        if (isLeft()) return [];
        const path = currentTracePath(run, { task_id: line.task.task_id, repeat_index: attempt.repeat });
        const bytes = await readFile(path).catch(() => Buffer.alloc(0));
        const text = line.attempts[at]?.[attempt.repeat]?.row?.reply ?? "";
        attempt.turns = [{ kind: "reply", title: "", text }, ...firstMatch(bytes, scan, pattern)];
      }
    }
    return searchTask(data, pattern) ?? [];
  });
  return hits.flat();
}

/** Matches a trace's bytes, read as Latin-1, wherever the query matches its text, and in some more places. */
function scanPattern(query: string): RegExp {
  const words = query.match(/[a-z\d]+/gi);
  if (words) return new RegExp(words.join(String.raw`(?:[^a-z\d]|(?<=\\)[nrt])+`), "i");
  const bytesOf = (text: string): string => Buffer.from(text).toString("hex").replace(/../g, "\\x$&");
  const letters = [...(/[^\p{ASCII}\s]+/u.exec(query)?.[0] ?? "")];
  const forms = letters.map(
    (letter) => `(?:${[letter, letter.toLowerCase(), letter.toUpperCase()].map(bytesOf).join("|")})`,
  );
  return new RegExp(forms.join("") || ".");
}

/** Line by line, since one string of a whole trace takes longer to allocate than to scan. */
function firstMatch(bytes: Buffer, scan: RegExp, pattern: RegExp): TurnData[] {
  for (const event of eventsIn(bytes, (line) => scan.test(line.toString("latin1")))) {
    const turns = event.type === "context" ? [] : nestedTimeline([event]).map((entry) => turnData(entry, () => false));
    if (turnsMatch(turns, pattern)) return turns;
  }
  return [];
}
