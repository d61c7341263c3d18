import { normalizeUnicode } from "pdfjs-dist/legacy/build/pdf.mjs";
import { splitWhere } from "../sequences.js";
import { RIGHT_TO_LEFT, reversed } from "./bidi.js";
import { type Box, overlap, type Placed, turned, turnedBox, widthOf } from "./geometry.js";

/** Glyphs drawn one after another with no space. Distances are in points, as if the page were turned to `angle`. */
export interface Word extends Placed {
  /** From left to right, whatever the script. */
  text: string;
  angle: number;
  isBold: boolean;
  /** When it was drawn. */
  order: number;
  /** A space character came before it, so the gap there is not a move to another cell. */
  followsSpace: boolean;
}

export type Style = Pick<Word, "angle" | "size" | "isBold">;

/** In ems. */
export const WORD_GAP = 0.12;
const ANGLE_STEP = Math.PI / 12;
const DOWNWARD = 18 * ANGLE_STEP;
const EAST_ASIAN =
  /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3001-\u303f\u30fc\ufe10-\ufe4f\uff01-\uff60]$/u;
/** The joined forms of Arabic letters, and radicals that stand for the Chinese characters they look like. */
const SHAPED_FORMS = /[\u2f00-\u2fdf\ufb50-\ufdfb\ufe80-\ufefc]/g;
/** TeX draws an accent, steps back, and draws the letter under it. */
const COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327";
const ACCENTS = new Map([..."`´ˆ˜¯˘˙¨˚˝ˇ¸"].map((accent, at) => [accent, COMBINING[at]]));

export class WordBuilder {
  readonly #words: Word[] = [];
  /** Each glyph by its place. Flattened transparency draws the same text once for each strip that it is clipped to. */
  readonly #drawn = new Map<number, string>();
  #followsSpace = false;
  #last = { text: "", left: 0, spacing: 0 };

  /** `spacing` is room after the glyph that does not end the word. */
  add(glyph: string, x: number, y: number, width: number, spacing: number, style: Style): void {
    const untrimmed = plainText(glyph);
    // A font may name its full stop " .", after the dotted leaders that it was also used for.
    const text = untrimmed.trim();
    if (text === "") {
      this.#followsSpace ||= untrimmed !== "";
      return;
    }
    const place = Math.round(x * 4) * 1e6 + Math.round(y * 4);
    if (this.#drawn.get(place) === text && width > 0.5) return;
    this.#drawn.set(place, text);
    const angle = ((Math.round(style.angle / ANGLE_STEP) + 24) % 24) * ANGLE_STEP;
    const [left, baseline] = turned(x, y, angle);
    const word = this.#words.at(-1);
    const isLevel = word?.angle === angle && Math.abs(word.baseline - baseline) < style.size * 0.3;
    const gap = isLevel ? (left - word.right - this.#last.spacing) / style.size : Infinity;
    // Some writers make bold by drawing each glyph twice.
    if (isLevel && text === this.#last.text && Math.abs(left - this.#last.left) < width * 0.3) return;
    if (isLevel && gap < WORD_GAP && gap > -0.8 && !this.#followsSpace && Math.abs(word.size / style.size - 1) < 0.1) {
      word.text = gap < -0.2 ? underAccent(word.text, text) : word.text + text;
      word.right = Math.max(word.right, left + width);
    } else {
      const [order, followsSpace, { size, isBold }] = [this.#words.length, this.#followsSpace, style];
      this.#words.push({ text, left, right: left + width, baseline, size, angle, isBold, order, followsSpace });
    }
    this.#followsSpace = false;
    this.#last = { text, left, spacing };
  }

  finish(): Word[] {
    return splitWhere(this.#words, (word, above) => !isStackedUnder(word, above)).flatMap((stack) =>
      stack.length < 3 ? stack : stack.map(turnedDownward),
    );
  }
}

export function isWithin(word: Word, area: Box): boolean {
  const box = turnedBox(area, word.angle);
  const middle = word.baseline - word.size * 0.3;
  return middle > box.bottom && middle < box.top && overlap(word, box) > Math.min(widthOf(word), widthOf(box)) / 2;
}

function plainText(glyph: string): string {
  if (glyph.length === 1 && glyph >= " " && glyph <= "~") return glyph;
  // Word's bullets are private characters of a symbol font.
  const text: string = normalizeUnicode(glyph).replace(/[\uf0b7\uf0a7]/g, "•");
  const visible = text
    .replace(SHAPED_FORMS, (form) => form.normalize("NFKC"))
    .replace(/\u00ad/g, "-")
    .replace(/\p{Cf}/gu, "");
  // The letters of a ligature come in reading order, and will be reversed with the rest of their line.
  return RIGHT_TO_LEFT.test(visible) && !/[a-z]/i.test(visible) ? reversed(visible) : visible;
}

function underAccent(word: string, letter: string): string {
  const accent = ACCENTS.get(word.slice(-1));
  return accent ? word.slice(0, -1) + (letter.replace("ı", "i") + accent).normalize() : word + letter;
}

/** Many writers set vertical Chinese and Japanese as upright glyphs, each placed under the last. */
function isStackedUnder(word: Word, above: Word): boolean {
  const step = (word.baseline - above.baseline) / word.size;
  const isUnder = Math.abs(word.left - above.left) < word.size * 0.7 && step > 0.3 && step < 1.7;
  if (!isUnder || word.angle !== 0 || !EAST_ASIAN.test(word.text) || !EAST_ASIAN.test(above.text)) return false;
  // Only punctuation is moved within its square.
  return Math.abs(step - 1) < 0.15 || /\p{P}/u.test(word.text + above.text);
}

function turnedDownward(word: Word, _at: number, [first = word]: Word[]): Word {
  const left = word.baseline - word.size * 0.88;
  const right = left + word.size * 1.15;
  return { ...word, angle: DOWNWARD, left, right, baseline: -(first.left + first.right) / 2 };
}
