import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { MAX_STEPS, PYTHON_PACKAGES, type Replay, replayOf, replaySettings, showsAnswer } from "../practice/replay.js";
import { tasks } from "../practice/tasks/80-hard.js";
import { withAttempt } from "../src/core/attempt/context.js";
import type { Emit } from "../src/core/contract/trace.js";
import { listen } from "../src/core/net/listen.js";
import { readPurpleSettings } from "../src/core/settings/settings.js";
import { servePracticeWeb } from "../src/green/benchmarks/practice-web/index.js";
import { createExecutor } from "../src/purple/service/executor.js";
import { readExecutorConfig } from "../src/purple/service/executor-config.js";
import { pythonWith } from "./python.js";
import type { Finding, Row } from "./row.js";

/** For the two chains, a third of what release 0.2.0 took. */
const MAX_TOKENS: Record<string, number> = {
  "hard-herring-total": 15_000,
  "hard-strongbox": Math.floor(494_000 / 3),
  "hard-brig-log": Math.floor(332_000 / 3),
};

/** OpenAI's o200k tokenizer. It is large, so it is installed under the temporary folder and not with the project. */
function tokenCounter(): (text: string) => number {
  const folder = join(tmpdir(), "gaia-bench-tokenizer");
  if (!existsSync(join(folder, "node_modules/gpt-tokenizer"))) {
    execFileSync("npm", ["install", "--prefix", folder, "--no-audit", "gpt-tokenizer@3"], { stdio: ["ignore", 2, 2] });
  }
  return createRequire(join(folder, "index.js"))("gpt-tokenizer/encoding/o200k_base").countTokens;
}

/** The prompt tokens that each hard practice task takes with its reference calls, the default prompt and all tools. */
export const hard: Row = async () => {
  const countTokens = tokenCounter();
  const bin = dirname(pythonWith("hard", PYTHON_PACKAGES));
  let replay: Replay | undefined;
  const site = await servePracticeWeb();
  const model = await listen((request, response) => replay?.serve(request, response) ?? response.writeHead(404).end());
  const settings = readPurpleSettings({
    ...replaySettings(model.url, site.url),
    PATH: `${bin}${delimiter}${process.env.PATH}`,
    GAIA_CONTEXT_WINDOW: "200000",
  });
  const executor = await createExecutor(await readExecutorConfig(settings));
  const findings: Finding[] = [];
  try {
    for (const task of tasks()) {
      replay = replayOf(task, site.url, countTokens);
      let lastResult = "";
      const question = { text: task.question, files: replay.files, limits: { maxSteps: MAX_STEPS } };
      const emit: Emit = (event) => {
        if (event.type === "tool") lastResult = event.output;
      };
      await withAttempt({ emit }, (context) => executor.solver(question, context));
      findings.push(findingOf(task.key, replay.prompts, showsAnswer(lastResult, task)));
    }
  } finally {
    await Promise.all([executor.close(), model.close(), site.close()]);
  }
  return findings;
};

function findingOf(key: string, prompts: number[], isShown: boolean): Finding {
  const total = prompts.reduce((sum, tokens) => sum + tokens, 0);
  const limit = MAX_TOKENS[key] ?? Infinity;
  const figure = (tokens: number): string => tokens.toLocaleString("en");
  return {
    measure: `Prompt tokens, ${key}`,
    ours: `${figure(total)} in ${prompts.length} requests, the largest ${figure(Math.max(...prompts))}`,
    beside: "",
    target: limit < Infinity ? `under ${figure(limit)}, answer shown` : "answer shown",
    result: isShown ? "shown" : "not shown",
    holds: isShown && total < limit,
  };
}
