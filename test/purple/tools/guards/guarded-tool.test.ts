import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { packagePath } from "../../../../src/core/process/package.js";
import { judgeFile } from "../../../../src/purple/tools/guards/download.js";
import { executor } from "../../../support/agents.js";
import { calls, scriptedModel } from "../../../support/model.js";

const question = "Which keeper of the Skerrow lighthouse bought the brig Halcyon in the winter of 1921?";
const dump = `${question} Final answer: Ansa Verhoek`;

async function resultOf(run, query = "keeper", settings = {}) {
  const { env } = await scriptedModel([calls(["lookup", { query }]), "<answer>x</answer>"]);
  const tools = [{ name: "lookup", description: "Looks.", input: z.object({ query: z.string() }), run }];
  const { events, usage } = await (await executor({ ...env, ...settings }, { tools })).ask(question);
  return [events.find(({ type }) => type === "tool").output, usage.leaks];
}

describe("a tool of the user's", () => {
  it.each([
    ["a text", () => dump],
    ["an object", () => ({ hits: [{ snippet: dump }] })],
    ["an error", () => Promise.reject(new Error(dump))],
  ])("has %s that holds the question withheld, and counted", async (_, run) => {
    expect(await resultOf(run)).toEqual([expect.stringMatching(/^Error: This page is withheld/), 1]);
  });

  it("is not called on a known dump's address", async () => {
    const url = "https://huggingface.co/datasets/gaia-benchmark/GAIA";
    expect(await resultOf(() => "called", url)).toEqual([expect.stringContaining("withheld"), 1]);
  });

  it("may repeat what it was asked, and is left alone when the guard is off", async () => {
    expect(await resultOf(({ query }) => `No hits for ${query}`, question)).toEqual([`No hits for ${question}`, 0]);
    expect(await resultOf(() => dump, "keeper", { GAIA_LEAK_GUARD: "off" })).toEqual([dump, 0]);
  });
});

it("judging a damaged Parquet download can be stopped", async () => {
  const bytes = readFileSync(packagePath("test/fixtures/tasks/damaged.parquet"));
  await expect(judgeFile(bytes, () => {}, AbortSignal.timeout(1000))).rejects.toMatchObject({ name: "TimeoutError" });
});
