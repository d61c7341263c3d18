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
