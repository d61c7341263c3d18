import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { extractAnswer } from "../../../src/core/answers/extract.js";
import { formatAnswer, requestedForm, withoutFormatRequest } from "../../../src/core/answers/format.js";
import { promptFor } from "../../../src/green/benchmarks/gaia/prompt.js";

const seeded = { seed: 165, numRuns: 500 };

describe("extractAnswer", () => {
  it.each([
    "42",
    "So: <ANSWER> 42 </Answer>. Done.",
    "<answer>41</answer> No, <answer>42</answer>",
    "<answer>\n```text\n42\n```\n</answer>",
    "<answer>**42**</answer>",
    "<answer>42",
    "<answer>41 <answer>42</answer>",
    "<answer>FINAL ANSWER: 42</answer>",
    "FINAL ANSWER: <answer>42</answer>",
    "<answer>41</answer>\nFINAL ANSWER: 42",
    "FINAL ANSWER: 41\n<answer>42</answer>",
    "Work.\r\nfinal answer: 42\r\nThanks!",
    "**FINAL ANSWER:** 42",
    "**Final Answer**: 42",
    "**FINAL ANSWER: 42**",
    "**FINAL ANSWER: 42**.",
    "**FINAL ANSWER:** **42**",
    "*Final answer:* `42`",
    "`FINAL ANSWER: 42`",
    "```\nFINAL ANSWER: 42\n```",
    "FINAL ANSWER:\n\n```\n42\n```",
    "## Final Answer\r\n42",
    "The final answer is: $\\boxed{42}$",
    "<answer>42</answer> as asked, in <answer></answer> tags.",
    "<answer>42</answer>, between <answer> and </answer>.",
    "<answer>42</answer>\nI used the <answer> tag.",
    "FINAL ANSWER: 42\nThe template was FINAL ANSWER: [YOUR FINAL ANSWER]",
    "FINAL ANSWER: 42\nThe form is <answer>...</answer>",
    "<think>FINAL ANSWER: 41</think>42",
    "Maybe <answer>41</answer></think>\n42",
    "<answer>42</answer><think>or <answer>41</answer>",
    "<think>It must be <answer>42</answer>",
    "Not \\boxed{41}, but\n$$\\boxed{\\text{42}}$$\nas shown.",
    "FINAL ANSWER: 42\nA check gives \\boxed{41}",
    "FINAL ANSWER: 42\n- from the ledger\n- and the chart",
    "## Final Answer\n42\nThat is the sum of both.",
  ])("finds 42 in %j", (reply) => expect(extractAnswer(reply)).toBe("42"));

  it.each([
    ["<answer>a\nb</answer>", "a\nb"],
    ["<answer>and</answer>", "and"],
    ["So \\boxed{\\frac{3}{4}} of it.", "\\frac{3}{4}"],
    ["Cut off: \\boxed{4", "Cut off: \\boxed{4"],
    [
      "FINAL ANSWER:\n1. Halden\n\n2. Ansel\n   (the port)\n\nI hope that helps.",
      "1. Halden\n\n2. Ansel\n   (the port)",
    ],
    ["FINAL ANSWER: These two:\n* Halden\n* Ansel", "These two:\n* Halden\n* Ansel"],
    ["FINAL ANSWER: Halden,\nAnsel\nThanks", "Halden,\nAnsel"],
    ["FINAL ANSWER:\n```\nGrey Heron\nTern\n```", "Grey Heron\nTern"],
    ["<answer>answer</answer>", "answer"],
    ["FINAL ANSWER: 2*3*4", "2*3*4"],
    ["FINAL ANSWER: __init__", "__init__"],
    ["FINAL ANSWER: x < y, St. Ives", "x < y, St. Ives"],
    ["I have no final answer yet.", "I have no final answer yet."],
    ["<answer></answer>", ""],
    ["<think>Hm.", ""],
  ])("takes from %j just %j", (reply, answer) => expect(extractAnswer(reply)).toBe(answer));

  it("gives back what formatAnswer wrote, whatever came before it", () => {
    const answer = fc.stringMatching(/^[A-Za-z0-9$(é-]([A-Za-z0-9,.;:%/ -]{0,20}[A-Za-z0-9)])?$/);
    const noise = fc.array(
      fc.oneof(fc.string(), fc.constantFrom("<answer>", "</answer>", "FINAL ANSWER:", "\n", "**")),
    );
    const holds = (text, before, form) => {
      fc.pre(!text.includes("  "));
      expect(extractAnswer(`${before.join("")}\n${formatAnswer(text, form)}`)).toBe(text);
    };
    fc.assert(fc.property(answer, noise, fc.constantFrom("tag", "line"), holds), seeded);
  });

  it.each(["<answer>", "FINAL ANSWER:", "<think>", "*", " ", "\n", "`", "}", "# ", "\\boxed{"])(
    "gets through two megabytes of %j",
    (unit) => {
      const flood = unit.repeat(2e6 / unit.length);
      expect(extractAnswer(`FINAL ANSWER: \\boxed{${flood}x\n</think><answer>42</answer>`)).toBe("42");
      expect(extractAnswer(`<answer>${flood}x</answer>FINAL ANSWER: ${flood}x<think></think><answer>42</answer>`)).toBe(
        "42",
      );
    },
  );
});

describe("the requested form", () => {
  it.each([
    ["What is 6 * 7?", "bare"],
    ["Give only the final answer.", "bare"],
    ["Give your final answer: a number and nothing else.", "bare"],
    ["Put your final answer in <answer></answer> tags.", "tag"],
    ["Finish with: FINAL ANSWER: [YOUR FINAL ANSWER].", "line"],
    ['End with "Final answer: X".', "line"],
    ["What does <answer> mean in XML?\nEnd with FINAL ANSWER: X", "line"],
    ['A sign says "FINAL ANSWER: no". Reply in <answer> tags.', "tag"],
  ])("of %j is %s", (prompt, form) => expect(requestedForm(prompt)).toBe(form));

  it("of our own prompt is the tag, and the question can be had back", () => {
    const lines = fc.array(fc.oneof(fc.string(), fc.constantFrom("", "Answer format: a list", "FINAL ANSWER: x")));
    const holds = (parts) => {
      const question = `${parts.join("\n")}?`;
      const prompt = promptFor({ id: "t", question, fileName: null });
      expect([requestedForm(prompt), withoutFormatRequest(prompt)]).toEqual(["tag", question]);
      expect(withoutFormatRequest(question)).toBe(question);
    };
    fc.assert(fc.property(lines, holds), seeded);
  });

  it("keeps an answer of several lines whole on a FINAL ANSWER line", () => {
    expect(formatAnswer("a,\nb", "line")).toBe("FINAL ANSWER: a, b");
  });
});
