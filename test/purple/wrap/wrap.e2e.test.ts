import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { rowsIn } from "../../support/agents.js";
import { gaia, startGaia } from "../../support/cli.js";
import { dataset } from "../../support/dataset.js";
import { tempFolder } from "../../support/files.js";

describe("gaia wrap", () => {
  it("is scored like any agent, is recorded, and gives no key away", async () => {
    const keys = ["passed-through-0123", "sk-shaped0123456789abcdef", "on-the-command-line-1", "url-password-1"];
    const cwd = tempFolder();
    const script = `
      const told = [process.env.MY_APIKEY, process.env.PLAIN, process.argv[3], process.env.DB].join(" ");
      const index = /Question (\\d)/.exec(require("fs").readFileSync(0, "utf8"))[1];
      console.error(told);
      console.log(told, "<answer>gold-" + index + "</answer>");
      process.exitCode = Number(index);`;
    writeFileSync(join(cwd, "agent.cjs"), script);
    const variables = ["MY_APIKEY", `PLAIN=${keys[1]}`, `DB=db://me:${keys[3]}@localhost`, "MODE=quick"];
    const flags = [
      "--port",
      0,
      "--name",
      "Rival",
      "--model",
      "m",
      "--concurrency",
      1,
      ...variables.flatMap((each) => ["--env", each]),
    ];
    const wrap = startGaia(["wrap", ...flags, "--", "node", "agent.cjs", "--token", keys[2]], {
      cwd,
      env: { MY_APIKEY: keys[0] },
    });
    const [url] = await wrap.printed(/http:\/\/127[\d.:]+/);
    const dir = join(cwd, "run");
    const { stdout } = await gaia(["launch", "--dataset", dataset(2), "--agent", url, "--out", dir, "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({
      score: 1,
      errors: 1,
      strategy: "wrap",
      model: "m",
      confined: true,
      tasks_with_leaks: null,
    });
    const { agent, settings } = JSON.parse(readFileSync(join(dir, "environment.json"), "utf8"));
    expect([agent.card.name, settings.concurrency]).toEqual(["Rival", 1]);
    expect(agent.profile.facts).toMatchObject({
      sandbox: "bubblewrap",
      leak_guard: false,
      command: "node agent.cjs --token '[redacted]'",
      "env.MODE": "quick",
      model: "m",
      slots: 1,
    });
    expect(
      rowsIn(dir)
        .map((row) => row.reply ?? row.error)
        .join(),
    ).toContain("status 1: [redacted] [redacted] [redacted] db:");
    const stored = readdirSync(dir, { recursive: true })
      .map((name) => join(dir, name))
      .filter((path) => statSync(path).isFile());
    const everything = [wrap.stderr, ...stored.map((path) => readFileSync(path, "utf8"))].join();
    expect(keys.filter((key) => everything.includes(key))).toEqual([]);
    expect((await gaia(["compare", dir, dir])).stdout).toContain("had no leak guard");
  });
});
