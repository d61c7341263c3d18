const RTL_LETTER = String.raw`[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]`;
const LTR_LETTER = String.raw`(?!${RTL_LETTER})\p{L}`;
const NUMBER = String.raw`[$€£₪]?\p{Nd}+(?:[.,:/٫٬-]\p{Nd}+)*%?`;

export const RIGHT_TO_LEFT = new RegExp(RTL_LETTER, "u");
/** From a left-to-right letter to the last such letter or digit before the next right-to-left letter, or a number. */
const embeddedLtr = new RegExp(
  String.raw`<\/?sup>|\p{Nd}*${LTR_LETTER}(?:(?:(?!${RTL_LETTER}|<).)*(?:${LTR_LETTER}|\p{Nd}))?|${NUMBER}`,
  "gu",
);
const embeddedRtl = new RegExp(`${RTL_LETTER}(?:(?:(?!${LTR_LETTER}).)*${RTL_LETTER})?`, "gu");
const MIRRORED: Record<string, string> = { "(": ")", ")": "(", "[": "]", "]": "[" };

export function reversed(text: string): string {
  return [...text].reverse().join("");
}

export function isMostlyRightToLeft(parts: { text: string }[]): boolean {
  const text = parts.map((part) => part.text).join("");
  if (!RIGHT_TO_LEFT.test(text)) return false;
  const letters = text.match(/\p{L}/gu) ?? [];
  return letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length * 2 > letters.length;
}

/** A line as it is seen from left to right, put in the order in which it is read. */
export function inReadingOrder(seen: string, inRtlText: boolean): string {
  if (!RIGHT_TO_LEFT.test(seen)) return seen;
  return inRtlText || isMostlyRightToLeft([{ text: seen }])
    ? readFromRight(seen)
    : seen.replace(embeddedRtl, readFromRight);
}

function readFromRight(seen: string): string {
  const kept = seen.replace(embeddedLtr, (part) => reversed({ "<sup>": "</sup>", "</sup>": "<sup>" }[part] ?? part));
  const text = reversed(kept);
  // Writers differ in whether a mirrored bracket is stored as it looks or as it is meant.
  const isMirrored = /(?:^|\s)[)\]]\S/.test(text) || /\S[([](?:$|[\s.,])/.test(text);
  return isMirrored ? text.replace(/[()[\]]/g, (bracket) => MIRRORED[bracket] ?? bracket) : text;
}
