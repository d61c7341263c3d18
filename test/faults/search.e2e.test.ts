import { describe, expect, it } from "vitest";
import { calls, httpError, scriptedModel } from "../support/model.js";
import { lasting } from "./in-process.js";
import { arena, taskIn } from "./support.js";

/** A model that is right whenever all of its searches are served, on a search service that `trouble` may fail. */
async function searchTrial({ tasks, searches, trouble = () => undefined }, ...flags) {
  const mind = (body) => {
    const results = body.messages.filter(({ role }) => role === "tool");
    if (results.length < searches && body.tool_choice !== "none")
      return calls(["web_search", { query: `task ${taskIn(body)} clue ${results.length}` }]);
    const served = results.filter(({ content }) => content.includes("A clue")).length;
    return `<answer>${served === searches ? `gold-${taskIn(body)}` : "unknown"}</answer>`;
  };
  const found = { results: [{ title: "A clue", url: "https://example.org/clue", content: "Warm." }] };
  const search = (request, response) => (trouble() ?? (() => found))(request, response);
  const routes = new Proxy({}, { get: (_, url) => (String(url).startsWith("/search") ? search : undefined) });
  const model = await scriptedModel(mind, routes);
  const { status, stdout, stderr } = await arena(tasks, { ...model.env, GAIA_TOOLS: "web_search" }).launch(...flags)
    .ended;
  return { status, stderr, ...JSON.parse(stdout) };
}

describe("a run's score", () => {
  it("does not suffer from our own pacing of searches", { timeout: 300_000 }, async () => {
    const result = await searchTrial({ tasks: 32, searches: 12 }, "--concurrency", 32, "--timeout", 20);
    expect(result).toMatchObject({ status: 0, score: 32 });
  });

  it.each([429, 503])("does not suffer from 25 s of %i, from the first search on", async (status) => {
    const isDown = lasting(25);
    const trouble = () => (isDown(true) ? httpError(status, "Not now.") : undefined);
    expect(await searchTrial({ tasks: 4, searches: 2, trouble }, "--timeout", 10)).toMatchObject({
      status: 0,
      score: 4,
    });
  });

  it("is not given when search blocks us for good, and the run says what to set", async () => {
    const result = await searchTrial({ tasks: 4, searches: 1, trouble: () => httpError(403, "Robot.") });
    expect(result).toMatchObject({
      accuracy: null,
      task_results: [],
      stderr: expect.stringContaining("SERPER_API_KEY"),
    });
    expect(result.status).not.toBe(0);
  });
});
