import { Template } from "@huggingface/jinja";
import { attempt } from "es-toolkit";
import { messageOf } from "../../core/contract/errors.js";
import type { LlamaModel, Token } from "../llama.js";
import { type ChatRequest, type Message, RequestError } from "./request.js";

type Prompter = (messages: Message[], variables?: Record<string, unknown> | null) => Token[];

const chatMl =
  "{% for message in messages %}{{ '<|im_start|>' + message.role + '\n' + message.content + '<|im_end|>\n' }}" +
  "{% endfor %}{{ '<|im_start|>assistant\n' }}";
const CONTROL_TOKEN_TYPE = 3;

/** A noncharacter that marks where the prompt is tokenised in two. */
const SPLIT_MARK = "\uffff";

/** Turns messages into tokens through the model's own chat template. */
export function prompterFor(model: LlamaModel): Prompter {
  const { chat_template, ggml } = model.fileInfo.metadata.tokenizer;
  const template = new Template(chat_template ?? chatMl);
  const controls = ggml.tokens.filter((text, id) => ggml.token_type[id] === CONTROL_TOKEN_TYPE && text.length > 1);
  const { bos, bosString, eosString, shouldPrependBosToken } = model.tokens;
  const fixed = { add_generation_prompt: true, bos_token: bosString ?? "", eos_token: eosString ?? "" };

  // A page that spells out `<|im_end|>` must not end its turn: a mark inside keeps it ordinary text.
  const asText = (content: string): string =>
    controls.reduce(
      (text, control) => text.split(control).join(control.slice(0, 1) + SPLIT_MARK + control.slice(1)),
      content.replaceAll(SPLIT_MARK, ""),
    );

  return (messages, variables) => {
    const turns = messages.map(({ role, content }) => ({ role, content: asText(content) }));
    const [error, text] = attempt(() => template.render({ ...variables, ...fixed, messages: turns }));
    if (text === null) throw new RequestError(`The model's chat template refuses these messages: ${messageOf(error)}`);
    const tokens = text.split(SPLIT_MARK).flatMap((part) => model.tokenize(part, true));
    return shouldPrependBosToken && bos !== null && tokens[0] !== bos ? [bos, ...tokens] : tokens;
  };
}

/** How many tokens of `prompt` would be the same whatever the last message said. Always fewer than all. */
export function prefixLength(prompter: Prompter, request: ChatRequest, prompt: Token[]): number {
  const last = request.messages.length - 1;
  const messages = request.messages.map((message, at) => (at === last ? { ...message, content: "" } : message));
  const blank = prompter(messages, request.chat_template_kwargs);
  return prompt.findIndex((token, at) => token !== blank[at] || at === prompt.length - 1);
}
