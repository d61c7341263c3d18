import { execFile } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { packagePath } from "../../src/core/process/package.js";
import { tempFolder } from "../support/files.js";
import { deadUrl } from "../support/http.js";
import { calls, questionIn, scriptedModel } from "../support/model.js";
import { programs, tools } from "./tools.js";

const textOf = (...path) => readFileSync(join(...path), "utf8");

/** The shell commands of the tutorial from this heading on. */
function tutorialFrom(heading) {
  const page = textOf(packagePath("docs/tutorial.md"));
  return [...page.slice(page.indexOf(heading)).matchAll(/```sh\n(.*?)```/gs)].map(([, commands]) => commands);
}

describe.skipIf(!tools)("a project of gaia init, outside the checkout", () => {
  it("installs from the packed package, and follows the tutorial", { timeout: 600_000 }, async () => {
    const golds = textOf(packagePath("assets/project/tasks.csv")).trim().split("\n").slice(1);
    const goldOf = (text) => golds.find((line) => text.includes(line.split(",")[2].replaceAll('"', "").slice(0, 20)));
    const model = await scriptedModel((body) => {
      const isBroken = body.messages[0].content === "broken";
      if (body.messages.length === 2) return calls(["python_calculator", { expression: "6*7" }]);
      return `<answer>${isBroken ? "no" : (goldOf(questionIn(body))?.split(",").at(-1) ?? "none")}</answer>`;
    });
    const top = tempFolder();
    const cwd = join(top, "my-agent");
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(npm_(?!config_(registry|cache))|GAIA|HF_)/i.test(name),
    );
    const env = {
      ...Object.fromEntries(inherited),
      ...model.env,
      OPENAI_API_KEY: "none",
      GAIA_PRICES: "1,1",
      HF_HUB_OFFLINE: "1",
      HF_HOME: join(top, "hf"),
    };
    const sh = (script, { folder = cwd, status = 0 } = {}) =>
      new Promise((resolve) =>
        execFile("bash", ["-ec", script], { cwd: folder, env }, (...ended) => resolve(ended)),
      ).then(([error, stdout, stderr]) => {
        expect(error?.code ?? 0, `${script}\n${stdout}\n${stderr}`).toBe(status);
        return stdout;
      });

    const [start, ...steps] = tutorialFrom("## 6.");
    expect(await sh(start.replace("PATH/TO/CLONE", packagePath("")), { folder: top })).toContain("100.0%");
    cpSync(packagePath("examples/strategy.config.ts"), join(cwd, "twice.config.ts"));
    const outputs = [];
    for (const step of steps) outputs.push(await sh(step));
    expect(outputs.join("\n")).toMatch(/sample of 6/);
    expect(JSON.parse(textOf(cwd, "runs/again/summary.json"))).toMatchObject({ score: 1, strategy: "solo" });

    // Its own scenario, and the one in the package.
    for (const scenario of ["scenario.toml", "node_modules/gaia-agentbeats/scenario.toml"]) {
      const ports = { 9001: new URL(await deadUrl()).port, 9002: new URL(await deadUrl()).port };
      writeFileSync(
        join(cwd, "free.toml"),
        textOf(cwd, scenario).replace(/900[12]/g, (port) => ports[port]),
      );
      expect(await sh("GAIA_SITE_PORT=0 npx gaia run free.toml")).toMatch(/(8 of 8|of 3) correct/);
    }
    expect(await sh("npx --no-install gaia green --help")).toContain("serve the evaluator");

    // The workflow passes an unchanged agent, and fails a broken one.
    await sh(`${join(programs, "actionlint")} -shellcheck ${join(programs, "shellcheck")} .github/workflows/gate.yml`);
    const gate = parse(textOf(cwd, ".github/workflows/gate.yml")).jobs.gate.steps.at(-1).run;
    await sh(`mkdir base; cp gaia.config.ts base; ${gate}`);
    writeFileSync(
      join(cwd, "gaia.config.ts"),
      textOf(cwd, "gaia.config.ts").replace("defineConfig({", 'defineConfig({ prompt: "broken",'),
    );
    await sh(`rm -r runs/base runs/new; ${gate}`, { status: 4 });

    // The published types fit the config and the examples, and refuse a mistake.
    cpSync(packagePath("examples"), join(cwd, "examples"), { recursive: true });
    writeFileSync(
      join(cwd, "wrong.ts"),
      'import { createAgent } from "gaia-agentbeats";\n// @ts-expect-error\nawait createAgent({ temperature: "warm" });',
    );
    const types = `--typeRoots ${packagePath("node_modules/@types")} --types node`;
    const tsc = `${packagePath("node_modules/.bin/tsc")} --noEmit --strict --module nodenext --checkJs ${types}`;
    await sh(`${tsc} *.ts examples/*.ts examples/served-agent.mjs`);

    // The image's own command.
    const entry = JSON.parse(/^ENTRYPOINT (.*)$/m.exec(textOf(cwd, "Dockerfile"))[1]).slice(3);
    const served = `${entry.join(" ").replaceAll("/app", cwd)} --port ${new URL(await deadUrl()).port}`;
    const card = `curl -s --retry 30 --retry-connrefused --retry-delay 1 http://127.0.0.1:${served.split(" ").at(-1)}/.well-known/agent-card.json`;
    expect(await sh(`cd /; ${served} >/dev/null 2>&1 & trap "kill $!" EXIT; ${card}`)).toContain("checked");
  });
});
