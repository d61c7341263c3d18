/** What Python's `str.isspace` accepts, but for U+001C to U+001F, which `float` does not skip. JavaScript's `\s` differs. */
const space = /\p{White_Space}/u;
const decimalDigit = /\p{Nd}/u;

/** The value that Python's `float(text)` gives, or undefined where it raises. `Number` and `parseFloat` both differ. */
export function pythonFloat(text: string): number | undefined {
  const ascii = strip(text).replace(/[^\P{Nd}0-9]/gu, asciiDigit);
  const word = /^([+-]?)(?:(inf|infinity)|nan)$/i.exec(ascii);
  if (word) return word[2] ? Number(`${word[1]}Infinity`) : Number.NaN;
  const plain = ascii.replace(/(?<=\d)_(?=\d)/g, "");
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(plain) ? Number(plain) : undefined;
}

/** A pattern such as `\s+$` would take quadratic time on a long run of spaces. */
function strip(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && space.test(text.charAt(start))) start++;
  while (start < end && space.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

/** Unicode keeps each script's digits in a row from zero to nine, and some such rows touch. */
function asciiDigit(digit: string): string {
  const point = digit.codePointAt(0) ?? 0;
  let first = point;
  while (decimalDigit.test(String.fromCodePoint(first - 1))) first--;
  return String((point - first) % 10);
}
