/** Stands for each character of a link's address. */
export const MASK = "\uFDD0";
/** Combining accents, and the vowel marks of Hebrew and Arabic, as a character class. */
export const ACCENTS = String.raw`[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]`;

/** What Unicode does not decompose, and punctuation that keyboards lack. */
const PLAIN: Record<string, string> = {
  ...{ ø: "o", Ø: "O", ł: "l", Ł: "L", đ: "d", Đ: "D", ð: "d", ħ: "h", ı: "i" },
  ...{ "’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "‑": "-", "‐": "-", "−": "-" },
};

/** The text without accents, character for character. */
export function fold(text: string): string {
  return text.replace(/[\u00c0-\u052f\u1e00-\u2212]/g, (letter) => {
    const decomposed = letter.normalize("NFD");
    return PLAIN[letter] ?? (/^.[\u0300-\u036f]+$/.test(decomposed) ? decomposed.charAt(0) : letter);
  });
}

/** The text as `find` sees it. It keeps its length, so that an offset in it is one in the text. */
export function searchable(text: string): string {
  return fold(text).replace(/(?<=\])\((?:[^\s()]|\([^\s()]*\)){1,2000}\)/g, (address) => MASK.repeat(address.length));
}

/** English words that a search does without. */
export const FILLER_WORDS = "a an and are as at by for from in is of on or the to was were with".split(" ");

const ENDINGS = "ations?|ions?|ments?|ies|ied|ing|ed|es|ly|s|e|y";

/** A pattern for an English word with any common ending: policy and policies, depreciated and depreciation. */
export function formsOf(word: string): string {
  const stem = new RegExp(`^([a-z]{3,30}?)(?:${ENDINGS})?$`)
    .exec(word)?.[1]
    ?.replace(/(?<=...)at$|(?<=..([bdglmnprt]))\1$/, "");
  return stem ? `${stem}(?:${stem.at(-1)}|at)?(?:${ENDINGS})?` : word;
}
