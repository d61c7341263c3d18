import { readFileSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { written } from "../../src/core/settings/flags.js";
import { rows } from "../../src/core/settings/table/index.js";
import { decoyOf } from "../../src/green/audit/decoy.js";
import { createAgent, readDocument } from "../../src/index.js";
import { scriptedModel } from "../support/model.js";

async function agentOf(options) {
  const agent = await createAgent({ env: {}, ...options });
  onTestFinished(agent.close);
  return agent;
}

describe("createAgent", () => {
  it("takes settings with and without a flag, a prompt and a strategy", async () => {
    const { baseUrl, bodies, requests } = await scriptedModel(["<answer>7</answer>"]);
    const agent = await agentOf({
      ...{ baseUrl, model: "mine", openaiKey: "key-12345678", temperature: 0.5, taskMaxSteps: 9 },
      tools: ["python_calculator"],
      prices: { prompt: 1000, completion: 0 },
      prompt: "Be brief.",
      strategy: async (question, { attempt }) => `${(await attempt(question)).answer}0`,
    });
    expect(await agent({ text: "Q?" })).toMatchObject({ reply: "70", usage: { cost: 0.1 } });
    expect(bodies[0]).toMatchObject({ model: "mine", temperature: 0.5, messages: [{ content: "Be brief." }, {}] });
    expect(requests.at(-1).headers.authorization).toBe("Bearer key-12345678");
    expect(agent.profile).toMatchObject({
      strategy: "custom",
      tools: ["python_calculator"],
      facts: { task_max_steps: 9 },
    });
  });

  it("takes a model of the user's own, and no tools", async () => {
    const agent = await agentOf({ model: { reply: ({ tools }) => `<answer>${tools.length}</answer>` }, tools: [] });
    expect((await agent({ text: "Q?" })).reply).toBe("0");
  });

  it.each([
    [{ temprature: 1 }, /no option "temprature"/],
    [{ hubToken: "x" }, /no option "hubToken"/],
    [{ temperature: 9 }, /temperature must be a number/],
    [{ tools: ["typo"] }, /no tool "typo"/],
    [{ tools: [{ name: "half" }] }, /Bad createAgent option/],
    [{}, /No model is set/],
  ])("refuses %j", async (options, message) => {
    await expect(agentOf(options)).rejects.toThrow(message);
  });

  it("reads every setting's typed value as it reads its text", () => {
    const samples = ["1", "on", "a,b", "1,2,3", "a=1,2;b=3,4", '{"a":"b"}', "http://127.0.0.1:1", "127.0.0.1:80"];
    for (const [name, row] of rows.filter(([name, { owner }]) => /purple|both/.test(owner) && name !== "allowHosts")) {
      for (const text of [row.default, row.example, ...samples]) {
        const { data, success } = row.type.safeParse(text);
        if (success) expect(row.type.safeParse(written(name, data)).data, `${name}=${text}`).toEqual(data);
      }
    }
  });
});

describe("readDocument", () => {
  it.each(["xlsx", "docx", "pdf"])("knows a %s file by its bytes", async (ending) => {
    const { bytes } = await decoyOf({ name: `a.${ending}`, bytes: Buffer.from(ending) }, []);
    expect(await readDocument(bytes)).toMatch(/[a-z]{6}[\s\S]*\d{3}/);
  });

  it("takes a name for a text's format, and rejects what it cannot read", async () => {
    expect(await readDocument(Buffer.from("port,tide\nBergen,4\n"), "a.csv")).toContain("| Bergen | 4 |");
    await expect(readDocument(Buffer.from("PK\x03\x04 no zip"), "a.xlsx")).rejects.toThrow(/a\.xlsx/);
  });
});

it.each([
  ["library.md", ["tool.config.ts", "strategy.config.ts", "benchmark.config.ts", "served-agent.mjs"]],
  ["experiments.md", ["agents/gaia.config.mjs", "agents/smol.py"]],
  ["tutorial.md", ["strategy.config.ts"]],
])("docs/%s shows its examples as they are", (page, examples) => {
  const textOf = (path) => readFileSync(packagePath(path), "utf8");
  for (const example of examples) expect(textOf(`docs/${page}`)).toContain(textOf(`examples/${example}`));
});
