import { parquetWriteBuffer } from "hyparquet-writer";
import { describe, expect, it } from "vitest";
import { official } from "../../../../src/core/answers/scorers.js";
import { checkDataset, downloadGaia, gaiaIsAvailable, loadGaia } from "../../../../src/green/benchmarks/gaia/index.js";
import { graderOf } from "../../../../src/green/scoring/scorer.js";
import { fakeHub } from "../../../core/hub/fake-hub.js";
import { gaia } from "../../../support/cli.js";
import { tempFolder } from "../../../support/files.js";
import { deadUrl } from "../../../support/http.js";
import { greenOf } from "../../../support/settings.js";

const rows = ["1", "1", "2"].map((Level, at) => ({
  task_id: `0000000${at}-invented`,
  Question: `Question ${at}?`,
  Level,
  "Final answer": `${at}`,
  file_name: `0000000${at}-invented.txt`,
  "Annotator Metadata": { Steps: "1. Look." },
}));

function parquet(table) {
  const text = (name) => ({ name, type: "BYTE_ARRAY", converted_type: "UTF8", repetition_type: "OPTIONAL" });
  const names = Object.keys(table[0]);
  const struct = { name: "Annotator Metadata", repetition_type: "OPTIONAL", num_children: 1 };
  const schema = [{ name: "root", num_children: names.length }, ...names.slice(0, -1).map(text), struct, text("Steps")];
  const columnData = names.map((name) => ({ name, data: table.map((row) => row[name]) }));
  return Buffer.from(parquetWriteBuffer({ columnData, schema }));
}

const forms = {
  "metadata.parquet": parquet(rows),
  "metadata.jsonl": rows.map((row) => JSON.stringify({ ...row, Level: Number(row.Level) })).join("\n"),
};

async function setUp(form = "metadata.parquet") {
  const files = {
    [`2023/validation/${form}`]: forms[form],
    ...Object.fromEntries(rows.map((row) => [`2023/validation/${row.file_name}`, `File ${row["Final answer"]}`])),
    "2023/test/metadata.parquet": parquet([{ ...rows[0], "Final answer": "?", file_name: "" }]),
  };
  const server = await fakeHub(files, { tokens: { hf_good: true, hf_undecided: false } });
  return { server, env: { HF_ENDPOINT: server.url, HF_HOME: tempFolder(), HF_TOKEN: "hf_good" } };
}

const load = (env, options) =>
  loadGaia({
    dataset: "gaia",
    split: "validation",
    level: 1,
    grade: graderOf(official),
    ...options,
    settings: greenOf(options?.env ?? env),
  });

describe("GAIA from the Hub", () => {
  it.each(Object.keys(forms))("reads %s, and fetches only the selection's files", async (form) => {
    const { server, env } = await setUp(form);
    const benchmark = await load(env);
    expect(benchmark).toMatchObject({ name: "gaia", revision: server.state.revision, split: "validation" });
    expect(benchmark.tasks.map(({ level, gold, steps }) => [level, gold, steps])).toEqual([
      [1, "0", "1. Look."],
      [1, "1", "1. Look."],
    ]);
    await benchmark.prepare([benchmark.tasks[1]]);
    expect(server.downloads()).toEqual([`2023/validation/${form}`, `2023/validation/${rows[1].file_name}`]);
  });

  it("never scores the test split", async () => {
    const benchmark = await load((await setUp()).env, { split: "test" });
    expect(await (await benchmark.open(benchmark.tasks[0])).judge({ reply: "" })).toEqual({
      predicted: "",
      correct: null,
    });
  });

  it("needs neither network nor token after `gaia download`, and its folder works as a path", async () => {
    const { env } = await setUp();
    const offline = { HF_HOME: env.HF_HOME, HF_ENDPOINT: await deadUrl() };
    expect(await gaiaIsAvailable(greenOf(offline), "validation")).toBe(false);
    const { stdout } = await gaia(["download", "--level", "1", "--json"], { env: { ...env, HF_HUB_OFFLINE: "0" } });
    expect(JSON.parse(stdout)).toMatchObject({ level: 1, tasks: 2, attachments: 2 });
    expect([
      await gaiaIsAvailable(greenOf(offline), "validation"),
      await gaiaIsAvailable(greenOf(offline), "test"),
    ]).toEqual([true, false]);
    for (const dataset of ["gaia", JSON.parse(stdout).folder]) {
      const benchmark = await load(offline, { dataset });
      await benchmark.prepare(benchmark.tasks);
      expect(String((await benchmark.open(benchmark.tasks[1])).question.files[0].bytes)).toBe("File 1");
    }
  });

  it("stays at the cached revision until a download, which fetches no unchanged file", async () => {
    const { server, env } = await setUp();
    await downloadGaia({ split: "validation", level: null, settings: greenOf(env) });
    server.state.revision = "b".repeat(40);
    expect((await load(env)).revision).toBe("a".repeat(40));
    await downloadGaia({ split: "validation", level: null, settings: greenOf(env) });
    expect((await load(env)).revision).toBe("b".repeat(40));
    expect(server.downloads()).toHaveLength(4);
  });

  it.each([
    [{ HF_TOKEN: undefined }, /no Hugging Face token.*set HF_TOKEN/],
    [{ HF_TOKEN: "hf_revoked" }, /rejected the token/],
    [{ HF_TOKEN: "hf_undecided" }, /Accept GAIA's terms.*fine-grained/],
    [{ HF_HUB_OFFLINE: "1" }, /HF_HUB_OFFLINE.*gaia download/],
  ])("names the remedy for %j", async (change, message) => {
    await expect(load({ ...(await setUp()).env, ...change })).rejects.toThrow(message);
  });

  it("names the remedy for no network", async () => {
    const env = { HF_ENDPOINT: await deadUrl(), HF_HOME: tempFolder(), HF_TOKEN: "hf_good" };
    await expect(load(env)).rejects.toThrow(/Check the network.*gaia download/);
  });

  it("names an attachment that the repository lacks", async () => {
    const { server, env } = await setUp();
    delete server.state.files[`2023/validation/${rows[0].file_name}`];
    const benchmark = await load(env);
    await expect(benchmark.prepare(benchmark.tasks)).rejects.toThrow(`${rows[0].file_name} of task`);
  });

  it.each([
    ["hf_good", "ok"],
    ["hf_undecided", "fail"],
    [undefined, "warn"],
  ])("gives the doctor's verdict on the token %s as %s, and caches nothing", async (HF_TOKEN, state) => {
    const { env } = await setUp();
    const [check] = await checkDataset(greenOf({ ...env, HF_TOKEN }));
    expect([check.state, check.remedy === undefined]).toEqual([state, state === "ok"]);
    expect(await gaiaIsAvailable(greenOf({ HF_HOME: env.HF_HOME }), "validation")).toBe(false);
  });
});
