import { z } from "zod";
import { notConvertible, readJson, readText } from "./files.js";
import { type Metadata, typed } from "./gguf.js";

const step = z.object({ type: z.string(), pattern: z.object({ Regex: z.string().optional() }).optional() });
const tokenizerFile = z.object({
  added_tokens: z.array(z.object({ id: z.int(), content: z.string(), special: z.boolean() })).default([]),
  pre_tokenizer: step.extend({ pretokenizers: z.array(step).optional() }).nullish(),
  post_processor: z.unknown().optional(),
  model: z.object({
    type: z.literal("BPE"),
    vocab: z.record(z.string(), z.int()),
    merges: z.array(z.union([z.string(), z.array(z.string()).transform((pair) => pair.join(" "))])),
  }),
});
type TokenizerFile = z.infer<typeof tokenizerFile>;

const token = z.union([z.string(), z.object({ content: z.string() }).transform(({ content }) => content)]).nullish();
const settingsFile = z.object({
  bos_token: token,
  eos_token: token,
  add_bos_token: z.boolean().nullish(),
  chat_template: z.string().optional().catch(undefined),
});

const tokenType = { normal: 1, control: 3, userDefined: 4, unused: 5 };
const llama3Split = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

/** llama.cpp's names for the ways to split text before merging. A wrong one would quietly spoil every prompt. */
const splitters = new Map([
  ["ByteLevel", "gpt-2"],
  ["Digits ByteLevel", "smollm"],
  [`${llama3Split} ByteLevel`, "llama-bpe"],
]);

export async function tokenizerMetadata(folder: string, vocabularySize: number): Promise<Metadata> {
  const tokenizer = await readJson(folder, "tokenizer.json", tokenizerFile);
  const settings = await readJson(folder, "tokenizer_config.json", settingsFile);
  const { tokens, types } = vocabulary(tokenizer, vocabularySize);
  const template = (await readText(folder, "chat_template.jinja")) ?? settings.chat_template;
  const idOf = (name: string, text: string | null | undefined): Metadata =>
    text && tokens.includes(text) ? { [`tokenizer.ggml.${name}_token_id`]: typed.count(tokens.indexOf(text)) } : {};
  const addsBos = settings.add_bos_token ?? JSON.stringify(tokenizer.post_processor ?? null).includes("SpecialToken");
  return {
    "tokenizer.ggml.model": typed.text("gpt2"),
    "tokenizer.ggml.pre": typed.text(splitterOf(tokenizer)),
    "tokenizer.ggml.tokens": typed.texts(tokens),
    "tokenizer.ggml.token_type": typed.integers(types),
    "tokenizer.ggml.merges": typed.texts(tokenizer.model.merges),
    "tokenizer.ggml.add_bos_token": typed.flag(addsBos),
    ...idOf("bos", settings.bos_token),
    ...idOf("eos", settings.eos_token),
    ...(template ? { "tokenizer.chat_template": typed.text(template) } : {}),
  };
}

function splitterOf({ pre_tokenizer }: TokenizerFile): string {
  const steps = pre_tokenizer ? (pre_tokenizer.pretokenizers ?? [pre_tokenizer]) : [];
  const name = splitters.get(steps.map(({ type, pattern }) => pattern?.Regex ?? type).join(" "));
  if (name === undefined) throw notConvertible("its tokenizer is not that of GPT-2, SmolLM or Llama 3");
  return name;
}

function vocabulary(tokenizer: TokenizerFile, size: number): { tokens: string[]; types: number[] } {
  const tokens = Array.from({ length: size }, (_, id) => `[PAD${id}]`);
  const types = tokens.map(() => tokenType.unused);
  const place = (id: number, text: string, type: number): void => {
    if (id < 0 || id >= size) throw notConvertible(`its tokenizer has more than the ${size} tokens of config.json`);
    tokens[id] = text;
    types[id] = type;
  };
  for (const [text, id] of Object.entries(tokenizer.model.vocab)) place(id, text, tokenType.normal);
  for (const { id, content, special } of tokenizer.added_tokens) {
    place(id, content, special ? tokenType.control : tokenType.userDefined);
  }
  return { tokens, types };
}
