import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { packagePath } from "../../../src/core/process/package.js";
import { executor } from "../../support/agents.js";
import { calls, httpError, scriptedModel } from "../../support/model.js";
import { harbourOnly, harbourTools } from "./harbour.js";

const casesIn = (name) => JSON.parse(readFileSync(packagePath(`test/fixtures/endpoints/${name}.json`), "utf8"));
const callsIn = (messages) => messages.flatMap((message) => message.tool_calls ?? []);
const rightCall = { ...calls(["tide_height", { port: "Ferrow" }]).tool_calls[0], id: "tide00001" };
const isJson = (text) => /^\{.*\}$/s.test(text) && Boolean(JSON.parse(text));

/** What strict endpoints demand of a history. */
const rules = {
  "valid-arguments": (messages) => callsIn(messages).every((call) => isJson(call.function.arguments)),
  "unique-ids": (messages) =>
    new Set(callsIn(messages).flatMap(({ id }) => id || [])).size === callsIn(messages).length,
  "nine-character-ids": (messages) => callsIn(messages).every(({ id }) => /^[a-z\d]{9}$/i.test(id)),
  "no-reasoning-content": (messages) => messages.every((message) => !("reasoning_content" in message)),
  "reasoning-content-back": (messages) => messages.every((message) => !message.tool_calls || message.reasoning_content),
  "no-user-after-tool": (messages) => !/tool,user/.test(messages.map(({ role }) => role).join()),
  "well-formed": (messages) => messages.every(({ content }) => String(content).isWellFormed()),
};

/** Plays a case. The model can answer only from a tool's result, and a refusal never says which rule was broken. */
async function play({ steps, final = [], rule, overflow, repeat, lastCall, refusal = "Bad request." }) {
  const [first, last] = [[...steps], [...final]];
  const model = await scriptedModel((body, response) => {
    const { messages } = body;
    if (rule && !rules[rule](messages)) return httpError(400, { error: { message: refusal } })(body, response);
    if (overflow && JSON.stringify(body).length > overflow.chars)
      return httpError(overflow.reply.status, overflow.reply.body)(body, response);
    if (body.tool_choice === "none" && lastCall) return lastCall;
    if (messages.some(({ role, content }) => role === "tool" && /^417\b/.test(content)))
      return last.shift() ?? "<answer>417</answer>";
    const step = (repeat ? steps[0] : first.shift()) ?? { tool_calls: [rightCall] };
    return step.status ? httpError(step.status, step.body, { "retry-after": "0" })(body, response) : step;
  });
  const agent = await executor({ ...model.env, ...harbourOnly }, { tools: harbourTools });
  return { ...(await agent.ask("How high is the tide at Ferrow?")), bodies: model.bodies };
}

describe.each(["text-calls", "answers", "history", "endpoint-faults"])("the %s case", (name) => {
  it.each(casesIn(name))("$id ends right", async (given) => {
    const { reply, endedBy } = await play(given);
    expect([reply, endedBy]).toEqual(["417", given.lastCall ? "repetition" : "answer"]);
  });
});

describe("a call that is left as text is run at once", () => {
  const json = '{"port": "Ferrow"}';
  it.each([
    ["Hermes", `<tool_call>\n{"name": "tide_height", "arguments": ${json}}\n</tool_call>`],
    ["Hermes, unclosed and with its arguments first", `<tool_call>{"arguments": ${json}, "name": "tide_height"}`],
    ["Llama 3", `<|python_tag|>{"type": "function", "name": "tide_height", "parameters": ${json}}<|eom_id|>`],
    ["Llama's function tag", `<function=tide_height>${json}</function>`],
    ["Llama 4", '[tide_height(port="Ferrow")]'],
    ["LFM", "<|tool_call_start|>[highest_tide(ports=['Ferrow', 'Ansel'])]<|tool_call_end|>"],
    ["Mistral's list", `[TOOL_CALLS] [{"name": "tide_height", "arguments": ${json}}]`],
    ["Mistral", `[TOOL_CALLS]tide_height[ARGS]${json}`],
    ["Mistral without its tokens", `tide_height${json}`],
    [
      "DeepSeek V3",
      `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>tide_height\n\`\`\`json\n${json}\n\`\`\`<｜tool▁call▁end｜>`,
    ],
    ["DeepSeek V3.1", `<｜tool▁call▁begin｜>tide_height<｜tool▁sep｜>${json}<｜tool▁call▁end｜>`],
    [
      "Kimi",
      `<|tool_calls_section_begin|><|tool_call_begin|>functions.tide_height:0<|tool_call_argument_begin|>${json}<|tool_call_end|>`,
    ],
    [
      "MiniMax",
      '<minimax:tool_call>\n<invoke name="tide_height">\n<parameter name="port">Ferrow</parameter>\n</invoke>\n</minimax:tool_call>',
    ],
    ["Seed", "<seed:tool_call><function=tide_height><parameter=port>Ferrow</parameter></function></seed:tool_call>"],
    ["Qwen without a closing tag", "<function=tide_height>\n<parameter=port>\nFerrow\n</function>"],
    ["Qwen with one item for a list", "<function=highest_tide><parameter=ports>Ferrow</parameter></function>"],
    ["Gemini", '```tool_code\nprint(default_api.tide_height(port="Ferrow"))\n```'],
    ["Gemma with a list", '<|tool_call>call:highest_tide{ports:[<|"|>Ferrow<|"|>,<|"|>it\'s "A"<|"|>]}<tool_call|>'],
    ["Nemotron", `<TOOLCALL>[{"name": "tide_height", "arguments": ${json}}]</TOOLCALL>`],
    ["Command", `<|START_ACTION|>[{"tool_name": "tide_height", "parameters": ${json}}]<|END_ACTION|>`],
    [
      "gpt-oss after its analysis",
      `<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant to=functions.tide_height<|channel|>commentary json<|message|>${json}`,
    ],
    ["ReAct", `Thought: I need the table.\nAction: tide_height\nAction Input: ${json}`],
    ["an element", "<tide_height>\n<port>Ferrow</port>\n</tide_height>"],
    ["JSON after prose", `I will call it: {"name": "tide_height", "arguments": ${JSON.stringify(json)}}`],
    ["the wire's own JSON", JSON.stringify({ tool_calls: calls(["tide_height", json]).tool_calls })],
    ["a name with a channel", calls(["functions.tide_height<|channel|>commentary", json])],
    ["arguments after empty ones", calls(["tide_height", `{}${json}`])],
    ["arguments encoded twice", calls(["tide_height", JSON.stringify(json)])],
    ...casesIn("text-calls")
      .filter(({ id }) => !/^(empty|broken|answer)-/.test(id))
      .map(({ id, steps }) => [id, steps[0]]),
  ])("%s", async (_, step) => {
    const { reply, bodies } = await play({ steps: [step] });
    expect([reply, bodies.length]).toEqual(["417", 2]);
    expect(bodies[1].messages[2].content ?? "").not.toMatch(/tide_height|highest_tide/);
  });

  it("and so are two in one reply, with code as it was written", async () => {
    const code = 'if a < b:\n    print("<b>{x}</b>")';
    const xml = (port) =>
      `<tool_call>\n<function=tide_height>\n<parameter=port>\n${port}\n</parameter>\n</function>\n</tool_call>`;
    const { bodies } = await play({ steps: [xml(code) + xml("Ferrow")] });
    expect(callsIn(bodies[1].messages).map((call) => JSON.parse(call.function.arguments).port)).toEqual([
      code,
      "Ferrow",
    ]);
  });
});

describe("what is no answer", () => {
  it.each([
    "<tool_call>",
    'Checking. <tool_call>{"name": "tide_height", "arguments": {"port": "Fer',
    "<function=tide_height>\n<parameter=port>\nFer",
    "<|tool_calls_section_begin|>",
    "[TOOL_CALLS]",
    'tide_height("Ferrow")',
    '{"name": "search", "arguments": {"query": "tide"}}',
    "Let me look that up",
  ])("is asked for again: %j", async (step) => {
    const { reply, bodies } = await play({ steps: [step] });
    expect([reply, bodies.length]).toEqual(["417", 3]);
  });

  it("is not submitted by the last call either", async () => {
    const model = await scriptedModel(() => '<tool_call>{"name": "list_ports", "arguments": {}}</tool_call>');
    const agent = await executor({ ...model.env, ...harbourOnly }, { tools: harbourTools });
    expect((await agent.ask("A question?", { limits: { maxSteps: 2 } })).reply).toBe("");
  });

  it.each(["It's 417", "Answer: 417", "**417**", "Die Flut beträgt 417 cm.", "答案是417。", "417\n\nFrom the table"])(
    "gets one more call: %j",
    async (content) => {
      const { reply, bodies } = await play({ steps: [], final: [{ content }] });
      expect([reply, bodies.length]).toEqual(["417", 3]);
    },
  );

  it.each([
    ["417", "417"],
    ["St. Petersburg", "St. Petersburg"],
    ["apples, pears, figs", "apples, pears, figs"],
    ["12:30", "12:30"],
    ["<answer><tool_call></answer>", "<tool_call>"],
    ["[THINK]It is 9.[/THINK]417", "417"],
    ["<|channel|>analysis<|message|>Is it 9?<|end|><|start|>assistant<|channel|>final<|message|>417<|return|>", "417"],
    ["<|begin_of_box|>417<|end_of_box|>", "417"],
  ])("does not include %j", async (content, answer) => {
    const { reply, bodies } = await play({ steps: [], final: [{ content }] });
    expect([reply, bodies.length]).toEqual([answer, 2]);
  });
});

it("an endpoint that refuses a field of its own reply does not get it back", async () => {
  const steps = [{ ...calls(["list_ports", {}]), reasoning_content: "Hm." }];
  const refusal = "messages.2: property 'reasoning_content' is unsupported";
  const { endedBy, bodies } = await play({ steps, rule: "no-reasoning-content", refusal });
  expect([endedBy, bodies.length]).toEqual(["answer", 4]);
});

it("an endpoint that refuses call ids of its own making gets short ones", async () => {
  const refusal = "Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9.";
  const attempt = await play({ steps: [calls(["list_ports", {}])], rule: "nine-character-ids", refusal });
  expect(attempt).toMatchObject({ reply: "417", endedBy: "answer" });
});

it.each([
  [400, "prompt is too long: 9000 tokens > 8000 maximum"],
  [400, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8000"],
  [400, "Range of input length should be [1, 8000]"],
  [413, "Payload"],
  [500, "Requested tokens (9000) exceed context window of 8000"],
  [400, "输入内容超过长度限制"],
])("an overflow worded as %i %j makes room, and the work goes on", async (status, message) => {
  const steps = [1, 2, 3, 4].map((day) => calls(["harbour_log", { day }]));
  const overflow = { chars: 30_000, reply: { status, body: { error: { message } } } };
  expect(await play({ steps, overflow })).toMatchObject({ reply: "417", endedBy: "answer" });
});
