import { OPS, type PDFPageProxy, Util } from "pdfjs-dist/legacy/build/pdf.mjs";
import { type Artwork, addPath } from "./artwork.js";
import { type Box, boxAround, type Matrix, type Point, transformed } from "./geometry.js";
import { type Word, WordBuilder } from "./words.js";

/** All that a page draws, in points, with y growing up the page. */
export interface PageContent {
  words: Word[];
  artwork: Artwork;
  view: Box;
}

interface Font {
  name?: string;
  bold?: boolean;
  vertical?: boolean;
  isType3Font?: boolean;
  fontMatrix?: Matrix;
  bbox?: number[];
}

interface FontGlyph {
  unicode: string;
  width: number;
  isSpace: boolean;
  vmetric?: number[];
}

const IDENTITY: Matrix = [1, 0, 0, 1, 0, 0];

/** The parts of PDF's graphics state that place text and shapes, as a page starts with them. */
class State {
  page = IDENTITY;
  line = IDENTITY;
  text = IDENTITY;
  fontId = "";
  fontSize = 0;
  charSpacing = 0;
  wordSpacing = 0;
  stretch = 1;
  leading = 0;
  rise = 0;
  /** Such as `#ffffff`. */
  fill = "";
  /** A mask shapes what is drawn, and is not itself on the page. */
  inMask = false;
}

const SAVING = new Set([OPS.save, OPS.paintFormXObjectBegin, OPS.beginGroup]);
const RESTORING = new Set([OPS.restore, OPS.paintFormXObjectEnd, OPS.endGroup]);
/** pdf.js's codes for the steps of a path, and how many numbers follow each. */
const [MOVE, LINE, CLOSE] = [0, 1, 4];
const STEP_LENGTHS = [2, 2, 6, 4, 0];
/** Wider spacing than this, in ems, moves from cell to cell. Narrower spacing only spreads a word's letters. */
const MAX_LETTER_SPACING = 0.4;

/**
 * pdf.js's own text content joins numbers that stand close and forgets where each stood, and it knows nothing of
 * ruled lines or pictures. Its list of drawing operations has them all.
 */
export async function readContent(page: PDFPageProxy): Promise<PageContent> {
  const { fnArray, argsArray } = await page.getOperatorList({ annotationMode: 0 });
  const [left = 0, bottom = 0, right = 0, top = 0] = page.view;
  const view = { left, bottom, right, top };
  const fonts = await fontsOf(page, fnArray, argsArray);
  const words = new WordBuilder();
  const artwork: Artwork = { rules: [], boxes: [], shapes: [], pictures: [] };
  const saved: State[] = [];
  let state = new State();
  for (const [at, code] of fnArray.entries()) {
    const args = argsArray[at] ?? [];
    if (SAVING.has(code)) saved.push({ ...state });
    if (RESTORING.has(code)) state = saved.pop() ?? state;
    Object.assign(state, STATE_CHANGES[code]?.(state, ...(args as never[])));
    if (code === OPS.showText) showText(args[0], fonts.get(state.fontId) ?? {}, state, view, words);
    if (state.inMask) continue;
    if (code === OPS.constructPath && args[0] !== OPS.endPath && args[1][0])
      addPath(artwork, args[0], outlinesOf(args[1][0], state.page), state.fill);
    // An image fills the unit square.
    if (code === OPS.transform && isRemovedImage(fnArray, argsArray, at))
      artwork.pictures.push(boxAround([transformed(0, 0, state.page), transformed(1, 1, state.page)]));
  }
  return { words: words.finish(), artwork, view };
}

async function fontsOf(page: PDFPageProxy, codes: number[], args: unknown[][]): Promise<Map<string, Font>> {
  const ids = new Set(codes.flatMap((code, at) => (code === OPS.dependency ? (args[at] as string[]) : [])));
  const fonts = new Map<string, Font>();
  for (const id of [...ids].filter((name) => /^g_d\d+_f/.test(name))) {
    const { name, bold, vertical, isType3Font, fontMatrix, bbox } = await new Promise<Font>((resolve) =>
      page.commonObjs.get(id, resolve),
    );
    fonts.set(id, { bold: bold || /bold|black|cmbx/i.test(name ?? ""), vertical, isType3Font, fontMatrix, bbox });
  }
  return fonts;
}

const STATE_CHANGES: Record<number, (state: State, ...args: never[]) => Partial<State>> = {
  [OPS.transform]: ({ page }, ...matrix: Matrix) => ({ page: multiply(matrix, page) }),
  [OPS.paintFormXObjectBegin]: ({ page }, matrix: Matrix | null) => ({ page: matrix ? multiply(matrix, page) : page }),
  [OPS.beginGroup]: ({ inMask }, group: { smask?: unknown }) => ({ inMask: inMask || Boolean(group.smask) }),
  [OPS.setFillRGBColor]: (_, fill: string) => ({ fill }),
  [OPS.beginText]: () => ({ line: IDENTITY, text: IDENTITY }),
  [OPS.setTextMatrix]: (_, matrix: Matrix) => ({ line: matrix, text: matrix }),
  [OPS.moveText]: movedLine,
  [OPS.setLeadingMoveText]: (state, x: number, y: number) => ({ ...movedLine(state, x, y), leading: -y }),
  [OPS.nextLine]: (state) => movedLine(state, 0, -state.leading),
  [OPS.setFont]: (_, fontId: string, fontSize: number) => ({ fontId, fontSize }),
  [OPS.setGState]: (_, entries: [string, [string, number]][]) => {
    const font = new Map(entries).get("Font");
    return font ? { fontId: font[0], fontSize: font[1] } : {};
  },
  [OPS.setCharSpacing]: (_, charSpacing: number) => ({ charSpacing }),
  [OPS.setWordSpacing]: (_, wordSpacing: number) => ({ wordSpacing }),
  [OPS.setLeading]: (_, leading: number) => ({ leading }),
  [OPS.setTextRise]: (_, rise: number) => ({ rise }),
  [OPS.setHScale]: (_, percent: number) => ({ stretch: percent / 100 }),
};

/** The transform that applies `first` and then `second`. */
function multiply(first: Matrix, second: Matrix): Matrix {
  return Util.transform(second, first) as Matrix;
}

function movedLine({ line }: State, x: number, y: number): Partial<State> {
  const moved = multiply([1, 0, 0, 1, x, y], line);
  return { line: moved, text: moved };
}

function showText(glyphs: (FontGlyph | number)[], font: Font, state: State, view: Box, words: WordBuilder): void {
  const { fontSize, charSpacing } = state;
  // One unit of advance, in the text's own space and then on the page.
  const [stepX, stepY] = font.vertical ? [0, -1] : [state.stretch, 0];
  const matrix = multiply(state.text, state.page);
  const [dx, dy] = [stepX * matrix[0] + stepY * matrix[2], stepX * matrix[1] + stepY * matrix[3]];
  const [startX, startY] = transformed(0, state.rise, matrix);
  const scale = Math.hypot(dx, dy) * Math.sign(fontSize);
  const size = Math.abs(fontSize) * Math.hypot(matrix[2], matrix[3]) * emOf(font) || 1;
  const style = { angle: Math.atan2(dy * fontSize, dx * fontSize), size, isBold: Boolean(font.bold) };
  const unit = fontSize * (font.fontMatrix?.[0] ?? 0.001);
  const isSpread = glyphs.length > 3 && charSpacing > 0 && charSpacing * scale < size * MAX_LETTER_SPACING;
  let advance = 0;
  for (const glyph of glyphs) {
    if (typeof glyph === "number") {
      advance += ((font.vertical ? glyph : -glyph) * fontSize) / 1000;
      continue;
    }
    const width = unit * (font.vertical ? -(glyph.vmetric?.[0] ?? -1000) : glyph.width);
    const [x, y] = [startX + advance * dx, startY + advance * dy];
    const isShown = !state.inMask && x + size > view.left && x < view.right && y + size > view.bottom && y < view.top;
    if (isShown) words.add(glyph.unicode, x, y, width * scale, isSpread ? charSpacing * scale : 0, style);
    advance += width + (charSpacing + (glyph.isSpace ? state.wordSpacing : 0)) * (font.vertical ? -1 : 1);
  }
  state.text = multiply([1, 0, 0, 1, advance * stepX, advance * stepY], state.text);
}

/** A curve counts as straight lines through its control points. */
function outlinesOf(path: Float32Array, matrix: Matrix): Point[][] {
  const outlines: Point[][] = [];
  for (let at = 0; at < path.length; at++) {
    const step = path[at] ?? LINE;
    if (step === MOVE) outlines.push([]);
    const points = outlines.at(-1);
    if (step === CLOSE && points?.[0]) points.push(points[0]);
    for (const end = at + (STEP_LENGTHS[step] ?? 0); at < end; at += 2)
      points?.push(transformed(path[at + 1] ?? 0, path[at + 2] ?? 0, matrix));
  }
  return outlines;
}

/** A Type 3 font may draw at any scale, so its nominal size can be far from what is seen. */
function emOf({ isType3Font, bbox = [], fontMatrix = IDENTITY }: Font): number {
  const height = isType3Font ? Math.abs(((bbox[3] ?? 0) - (bbox[1] ?? 0)) * fontMatrix[3]) : 0;
  return height > 2 || (height > 0 && height < 0.4) ? height : 1;
}

const UNPAINTED = new Set([
  OPS.save,
  OPS.clip,
  OPS.eoClip,
  OPS.setFillRGBColor,
  OPS.setGState,
  OPS.beginMarkedContent,
  OPS.beginMarkedContentProps,
  OPS.endMarkedContent,
]);

/** Images are left out of the list, since decoding them is slow. What remains is a transform that nothing uses. */
function isRemovedImage(codes: number[], args: unknown[][], transformAt: number): boolean {
  const isClipPath = (at: number): boolean => codes[at] === OPS.constructPath && args[at]?.[0] === OPS.endPath;
  let next = transformAt + 1;
  while (UNPAINTED.has(codes[next] ?? OPS.restore) || isClipPath(next)) next++;
  return [OPS.restore, OPS.transform, OPS.paintFormXObjectEnd, undefined].includes(codes[next]);
}
