import { z } from "zod";
import { argumentsAt } from "./arguments.js";
import { endOfBrackets, leadingValues } from "./json.js";

export interface TextCall {
  name: string;
  arguments: unknown;
}

/** Markup that no answer holds, whichever tool it names and whether or not it can be read. */
const MARKUP = new RegExp(
  [
    String.raw`<\/?[|｜]?(?:DSML[|｜])?(?:\w{1,20}:)?(?:tool|function)[_▁ ]?(?:calls?|use|code)(?![a-z])`,
    String.raw`<(?:[|｜]DSML[|｜]|\w{1,20}:)?(?:invoke|function|tool) name=`,
    String.raw`<function=|<parameter[= ]|<arg_key>|<\|python_tag\|>|<\|START_ACTION\|>|<start_function_call>`,
    String.raw`\[TOOL_(?:CALLS?|REQUEST)\]|\bfunctools\[|(?:<\|channel\|>\w{1,20} ?)?\bto=functions\.`,
    String.raw`<\|channel\|>\w{1,20} to=`,
    "```(?:tool_code|tool_calls?|function_call)",
  ].join("|"),
  "i",
);

/** Each ends where the arguments of the named tool begin. */
const HEADERS = [
  // Qwen, Llama and Seed.
  /<function=["']?([\w.-]+)["']?>?/g,
  // DeepSeek V4, MiniMax and Claude.
  /<(?:[|｜]DSML[|｜]|\w{1,20}:)?(?:invoke|function|tool) name=["']([\w.-]+)["'][^>]{0,80}>/g,
  // gpt-oss.
  /\bto=([\w.-]+)[^{]{0,80}/g,
  // Gemma.
  /\bcall:([\w.-]+)(?=\{)/g,
  // Kimi.
  /<\|tool_call_begin\|>\s*([\w.-]+)(?::\d+)?\s*<\|tool_call_argument_begin\|>/g,
  // DeepSeek V3.
  /<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?([\w.-]+)(?:<｜tool▁sep｜>)?/g,
  // Mistral.
  /\[TOOL_CALLS\]\s*([\w.-]+)(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?/g,
  // GLM.
  /<tool_call>\s*([\w.-]+)(?=\s*(?:<arg_key>|<\/tool_call>|\{))/g,
  // ReAct.
  /^Action: *`?([\w.-]+)`?\s*\nAction Input:/gm,
];

/** No step runs more, so the rest of a reply that repeats itself is not read. */
const MAX_TEXT_CALLS = 32;

/**
 * Calls that the server's parser left in the text, and the prose before them. Undefined when the text holds no call.
 * `calls` is empty when it holds one that cannot be read.
 */
export function findTextCalls(
  text: string,
  tools: readonly string[],
): { prose: string; calls: TextCall[] } | undefined {
  if (!text) return undefined;
  // An answer may be about such markup.
  const masked = text.replace(/<answer>[^\n]{0,300}?<\/answer>/gi, (answer) => " ".repeat(answer.length));
  const markup = masked.search(MARKUP);
  const start = markup >= 0 ? markup : masked === text ? unmarkedStart(text, tools) : -1;
  if (start < 0) return undefined;
  const rest = text.slice(start);
  const readers = [headedCalls, jsonCalls, namedCalls];
  const calls = readers.reduce<TextCall[]>((found, read) => (found.length > 0 ? found : read(rest, tools)), []);
  const prose = text.slice(0, start).replace(/```\w*\s*$/, "");
  return { prose: prose.trim(), calls };
}

/** Without markup, a call is JSON of a call's shape, or a line that begins with a tool's name used as one. */
function unmarkedStart(text: string, tools: readonly string[]): number {
  const names = tools.join("|") || "(?!)";
  const json = String.raw`(?:\[\s*)?\{\s*(?:"(?:id|type)": ?"[\w-]*",\s*){0,2}(?:["']function(?:_call)?["']: ?\{\s*)?["']`;
  const forms = [
    String.raw`${json}(?:name|tool|tool_name|function|action)["']: ?["'](?:functions\.)?(?:${names})["']`,
    String.raw`${json}name["']: ?["'][\w.-]+["'],\s*["'](?:arguments|parameters)["']:`,
    String.raw`${json}(?:tool_calls["']: ?\[|arguments["']: ?\{)`,
    String.raw`^[ \t\[\x60]{0,8}(?:print\()?(?:default_api\.|functions\.)?(?:${names})(?:\(| ?\{\s*["'])`,
    `<(?:${names})>`,
    String.raw`^Action: *\x60?(?:${names})\b`,
  ];
  return text.search(new RegExp(forms.join("|"), "m"));
}

function headedCalls(text: string): TextCall[] {
  for (const header of HEADERS) {
    const matches = [...text.matchAll(header)].slice(0, MAX_TEXT_CALLS);
    const calls = matches.flatMap((match, index) => {
      const given = argumentsAt(text.slice(match.index + match[0].length, matches[index + 1]?.index));
      return given ? [{ name: match[1] ?? "", arguments: given }] : [];
    });
    if (calls.length > 0) return calls;
  }
  return [];
}

const fields = z.record(z.string(), z.unknown()).transform((given, context): TextCall => {
  const name = given.name ?? given.tool ?? given.tool_name ?? given.function ?? given.action;
  const input = given.arguments ?? given.parameters ?? given.args ?? given.input ?? given.action_input;
  if (typeof name === "string") return { name, arguments: input ?? {} };
  context.addIssue("no name");
  return z.NEVER;
});
const jsonCall = z.union([
  fields,
  z.object({ function: fields }).transform((call) => call.function),
  z.object({ function_call: fields }).transform((call) => call.function_call),
]);
const jsonCallList = z.union([
  z.array(jsonCall),
  z.object({ tool_calls: z.array(jsonCall) }).transform(({ tool_calls }) => tool_calls),
  jsonCall.transform((call) => [call]),
]);

/** JSON that holds the name too: Hermes, Llama, Mistral's lists, or a reply that is nothing else. */
function jsonCalls(text: string): TextCall[] {
  const calls: TextCall[] = [];
  let rest = text;
  for (let read = 0; read < MAX_TEXT_CALLS; read++) {
    const start = rest.search(/(\[\s*)?\{/);
    const found = leadingValues(start < 0 ? "" : rest.slice(start));
    if (found.values.length === 0) break;
    calls.push(...found.values.flatMap((value) => jsonCallList.safeParse(value).data ?? []));
    rest = found.rest;
  }
  return calls;
}

/** A known tool written as a function, `name(a=1)`, as `name{…}`, or as an XML element. */
function namedCalls(text: string, tools: readonly string[]): TextCall[] {
  const calls: TextCall[] = [];
  let readTo = 0;
  for (const match of text.matchAll(/(?<![\w-])([\w-]{1,64})(?:(?=\(| ?\{)|>)/g)) {
    const [whole, name = ""] = match;
    const start = match.index + whole.length;
    if (match.index < readTo || !tools.includes(name) || text[match.index - 1] === "/") continue;
    const end = whole.endsWith(">") ? text.indexOf(`</${name}>`, start) : endOfBrackets(text, start);
    if (end === undefined || end < 0) break;
    const given = argumentsAt(text.slice(start, end));
    if (given) calls.push({ name, arguments: given });
    readTo = end;
  }
  return calls.slice(0, MAX_TEXT_CALLS);
}
