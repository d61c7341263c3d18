import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { official } from "../../../../src/core/answers/scorers.js";
import { datasetOf, loadBenchmark } from "../../../../src/green/benchmarks/index.js";
import { graderOf } from "../../../../src/green/scoring/scorer.js";
import { tempFolder } from "../../../support/files.js";
import { greenOf } from "../../../support/settings.js";

export async function load(given, { columns, encoding, signal, env = {}, split = "validation" } = {}) {
  const notices = [];
  const onProgress = ({ text }) => text && notices.push(text);
  const settings = greenOf(env, { columns, encoding });
  const grade = graderOf(official);
  const benchmark = await loadBenchmark({
    dataset: await datasetOf(given),
    split,
    level: null,
    grade,
    settings,
    onProgress,
    signal,
  });
  return { ...benchmark, notices, pairs: benchmark.tasks.map(({ question, gold }) => [question, gold]) };
}

export function saved(name, content) {
  const file = join(tempFolder(), name);
  writeFileSync(file, content);
  return file;
}

export const loadFile = (name, content, options) => load(saved(name, content), options);
