/** How models open and close their thinking, when a server leaves it in the text. */
const THINKING_TAGS = [
  ["<think>", "</think>"],
  ["<thinking>", "</thinking>"],
  ["<thought>", "</thought>"],
  ["<seed:think>", "</seed:think>"],
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<|channel>thought", "<channel|>"],
  ["<|START_THINKING|>", "<|END_THINKING|>"],
] as const;

/** gpt-oss writes each part of a reply to a channel. A call's header has `to=` in it, and is left for `findTextCalls`. */
const HARMONY_ANALYSIS = /<\|channel\|>analysis<\|message\|>([\s\S]*?)(?:<\|end\|>|$)/g;
const HARMONY_HEADER = /<\|start\|>assistant|<\|channel\|>(?:final|commentary)<\|message\|>/g;

const STOP_TOKENS =
  /<\|(?:im_end|eot_id|eom_id|end|return|endoftext|begin_of_box|end_of_box|START_RESPONSE|END_RESPONSE)\|>|<end_of_turn>|<turn\|>|<｜end▁of▁sentence｜>/g;

const MAY_HAVE_MARKUP = /<(?!\/?answer>)|\[|◁/;

/** Some templates open the block themselves, and a reply that is cut off never closes it. */
export function splitThinking(content: string): { text: string; thinking: string } {
  if (!MAY_HAVE_MARKUP.test(content)) return { text: content.trim(), thinking: "" };
  const thoughts = [...content.matchAll(HARMONY_ANALYSIS)].map((match) => match[1]);
  let text = content.replace(HARMONY_ANALYSIS, "").replace(HARMONY_HEADER, "");
  for (const [open, close] of THINKING_TAGS) {
    const closed = text.lastIndexOf(close);
    const end = closed >= 0 ? closed + close.length : text.trimStart().startsWith(open) ? text.length : 0;
    thoughts.push(text.slice(0, end).replaceAll(open, "").replaceAll(close, ""));
    text = text.slice(end);
  }
  return { text: text.replace(STOP_TOKENS, "").trim(), thinking: thoughts.join("").trim() };
}
