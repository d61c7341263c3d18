import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { packagePath } from "../../../../src/core/process/package.js";
import { diagnoseRun } from "../../../../src/green/analysis/diagnosis.js";
import { timelineOf } from "../../../../src/green/analysis/timeline.js";
import { writeTrajectories } from "../../../../src/green/interchange/export/atif.js";
import { chatExample } from "../../../../src/green/interchange/export/openai.js";
import { openTelemetry } from "../../../../src/green/interchange/export/telemetry.js";
import { readRun } from "../../../../src/green/store/reader.js";
import { readTrace } from "../../../../src/green/store/traces.js";
import { gaia } from "../../../support/cli.js";
import { tempFolder } from "../../../support/files.js";
import { serve } from "../../../support/http.js";
import { greenOf } from "../../../support/settings.js";
import { row, storeRun } from "../../store/fixtures.js";
import { LAST_WORDS, PNG, tracedRun } from "./support.js";

const released = () => readRun(packagePath("test/fixtures/release-1/finished"));
const schemaScript = ['{"tool":"chart","input":{"port":"a"}}', '{"tool":"answer","input":"Bergen"}'];
const outline = (run) =>
  timelineOf(readTrace(run, run.rows[0])).map(
    ({ type, kind, images = [] }) => (kind ?? type) + "*".repeat(images.length),
  );

describe("our agent's trace", () => {
  it("holds the system prompt, tools, images and nudges, each where the model saw it", async () => {
    const { run } = await tracedRun();
    const steps = ["model", "message*", "model", "message*", "model", "message", "model"];
    expect(outline(run)).toEqual(["system", "tools", "prompt", ...steps]);
    expect(timelineOf(readTrace(run, run.rows[0])).at(-2).text).toMatch(/^Call a tool, or/);
    expect(readdirSync(join(run.dir, "images"))).toHaveLength(1);
    expect(diagnoseRun(run)[0].cause).toBe("gold-in-reply");
  });

  it("holds the worked examples that a model without native tool calls is shown", async () => {
    const { run } = await tracedRun(schemaScript, { GAIA_TOOL_CALLS: "schema" });
    expect(outline(run)).toEqual(["system", "earlier", "prompt", "model", "message*", "model"]);
  });
});

describe("the OpenAI export", () => {
  it.each([
    ["native", undefined, LAST_WORDS],
    ["schema", schemaScript, schemaScript[1]],
  ])("has the last request exactly as it was sent with %s tool calls, and its reply", async (how, script, content) => {
    const { run, bodies } = await tracedRun(script, { GAIA_TOOL_CALLS: how });
    const { messages, tools = [] } = bodies.at(-1);
    expect(chatExample(run, run.rows[0])).toEqual({
      messages: [...messages, { role: "assistant", content }],
      tools,
      metadata: { task_id: "a", repeat_index: 0, is_correct: false, as_sent: true },
    });
  });

  it("rebuilds the messages of a released run, and says so", () => {
    const run = released();
    const examples = run.rows.map((each) => chatExample(run, each));
    expect(examples.map(({ metadata }) => metadata.as_sent)).not.toContain(true);
    expect(examples.map(({ messages }) => messages.map(({ role }) => role).join())).toContain(
      "user,assistant,tool,assistant",
    );
  });

  it("goes to stdout with --only correct, and warns that the text is gated", async () => {
    const { dir } = await storeRun([row("a", false), row("b", true)]);
    const { stdout, stderr } = await gaia(["export", dir, "--format", "openai", "--only", "correct"]);
    expect(JSON.parse(stdout).messages.map(({ content }) => content)).toEqual(["Question b?", "<answer>Oslo</answer>"]);
    expect(stderr).toMatch(/gated/);
  });

  it("does not call a user's own tasks gated", async () => {
    const { dir } = await storeRun([row("a", true)], { dataset: { name: "local", revision: null, tasks_in_level: 1 } });
    const { stderr } = await gaia(["export", dir, "--format", "openai"]);
    expect(stderr).toContain("Exported 1 attempt");
    expect(stderr).not.toMatch(/gated/);
  });
});

describe("the ATIF export", () => {
  it("has each step with its calls, results and images", async () => {
    const { run } = await tracedRun();
    const dir = tempFolder();
    writeTrajectories(run, run.rows, dir);
    const { agent, steps, extra } = JSON.parse(readFileSync(join(dir, "a.0.json"), "utf8"));
    expect(steps.map(({ source }) => source).join(" ")).toBe("system user agent user agent user agent user agent");
    expect([agent.tool_definitions[0].function.name, extra.is_correct]).toEqual(["chart", false]);
    expect(steps[2].observation.results[0].source_call_id).toBe(steps[2].tool_calls[0].tool_call_id);
    expect(readFileSync(join(dir, steps[3].message[1].source.path))).toEqual(PNG);
    expect(() => writeTrajectories(run, run.rows, run.dir)).toThrow(/part of a run/);
  });
});

describe("OpenTelemetry", () => {
  async function spansOf(env, status = 200) {
    const [{ run }, collector] = [await tracedRun(), await serve((_, response) => response.writeHead(status).end())];
    const warnings = [];
    const telemetry = openTelemetry(collector.url, greenOf(env), (text) => warnings.push(text));
    telemetry.send(run, run.rows[0]);
    await telemetry.close();
    return { warnings, request: collector.requests[0] };
  }

  it("gets an attempt, its model calls and its tool calls, and no text", async () => {
    const { request } = await spansOf({ OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20abc,x-team=a=b" });
    expect([request.url, request.headers.authorization, request.headers["x-team"]]).toEqual([
      "/v1/traces",
      "Bearer abc",
      "a=b",
    ]);
    const count = (name) => request.body.split(name).length - 1;
    expect(["invoke_agent executor", "chat model-a", "execute_tool chart"].map(count)).toEqual([1, 4, 2]);
    expect(request.body).not.toMatch(/Question|Bergen|Oslo|Tides|nothing|oops/);
  });

  it("gets the text when that is asked for", async () => {
    const { request } = await spansOf({ OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true" });
    for (const text of ["Question a?", "Tides at b", "I prefer Bergen"]) expect(request.body).toContain(text);
  });

  it("warns once of a collector that refuses", async () => {
    expect((await spansOf({}, 401)).warnings).toEqual([expect.stringContaining("OTEL_EXPORTER_OTLP_ENDPOINT")]);
  });
});
