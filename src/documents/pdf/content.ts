import { OPS, type PDFPageProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import { type Artwork, addPath, emptyArtwork } from "./artwork.js";
import { type Box, boxAround, IDENTITY, type Matrix, multiply, transformed } from "./geometry.js";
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

/** The parts of PDF's graphics state that place text and shapes. */
interface State {
  page: Matrix;
  line: Matrix;
  text: Matrix;
  font: Font;
  fontSize: number;
  charSpacing: number;
  wordSpacing: number;
  stretch: number;
  leading: number;
  rise: number;
  /** Such as `#ffffff`. */
  fill: string;
  /** A mask shapes what is drawn, and is not itself on the page. */
  inMask: boolean;
}

interface Canvas {
  state: State;
  saved: State[];
  fonts: Map<string, Font>;
  words: WordBuilder;
  artwork: Artwork;
  view: Box;
}

/** Wider spacing than this, in ems, moves from cell to cell. Narrower spacing only spreads a word's letters. */
const MAX_LETTER_SPACING = 0.4;

/**
 * pdf.js's own text content joins numbers that stand close and forgets where each stood, and it knows nothing of
 * ruled lines or pictures. Its list of drawing operations has them all.
 */
export async function readContent(page: PDFPageProxy): Promise<PageContent> {
  const { fnArray, argsArray } = await page.getOperatorList({ annotationMode: 0 });
  const [left = 0, bottom = 0, right = 0, top = 0] = page.view;
  const canvas: Canvas = {
    state: initialState(),
    saved: [],
    fonts: await fontsOf(page, fnArray, argsArray),
    words: new WordBuilder(),
    artwork: emptyArtwork(),
    view: { left, bottom, right, top },
  };
  for (const [at, code] of fnArray.entries()) {
    const operation = operations[code];
    if (operation) Reflect.apply(operation, undefined, [canvas, ...(argsArray[at] ?? [])]);
    if (code === OPS.transform && isRemovedImage(fnArray, argsArray, at)) addPicture(canvas);
  }
  return { words: canvas.words.finish(), artwork: canvas.artwork, view: canvas.view };
}

function initialState(): State {
  const spacing = { charSpacing: 0, wordSpacing: 0, stretch: 1, leading: 0, rise: 0 };
  return { page: IDENTITY, line: IDENTITY, text: IDENTITY, font: {}, fontSize: 0, fill: "", inMask: false, ...spacing };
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

const setting =
  (key: "charSpacing" | "wordSpacing" | "leading" | "rise") =>
  ({ state }: Canvas, value: number): void => {
    state[key] = value;
  };

const operations: Record<number, (canvas: Canvas, ...args: never[]) => void> = {
  [OPS.save]: save,
  [OPS.restore]: restore,
  [OPS.transform]: (canvas, ...matrix: Matrix) => transform(canvas, matrix),
  [OPS.paintFormXObjectBegin]: (canvas, matrix: Matrix | null) => {
    save(canvas);
    if (matrix) transform(canvas, matrix);
  },
  [OPS.paintFormXObjectEnd]: restore,
  [OPS.beginGroup]: (canvas, group: { smask?: unknown }) => {
    save(canvas);
    canvas.state.inMask ||= Boolean(group.smask);
  },
  [OPS.endGroup]: restore,
  [OPS.constructPath]: ({ state, artwork }, paint: number, [path]: [Float32Array | null]) => {
    if (path && !state.inMask) addPath(artwork, paint, path, state.page, state.fill);
  },
  [OPS.setFillRGBColor]: ({ state }, colour: string) => {
    state.fill = colour;
  },
  [OPS.beginText]: (canvas) => startLine(canvas, IDENTITY),
  [OPS.setTextMatrix]: startLine,
  [OPS.moveText]: moveLine,
  [OPS.setLeadingMoveText]: (canvas, x: number, y: number) => {
    canvas.state.leading = -y;
    moveLine(canvas, x, y);
  },
  [OPS.nextLine]: (canvas) => moveLine(canvas, 0, -canvas.state.leading),
  [OPS.setFont]: setFont,
  [OPS.setGState]: (canvas, entries: [string, [string, number]][]) => {
    for (const [key, value] of entries) if (key === "Font") setFont(canvas, ...value);
  },
  [OPS.setCharSpacing]: setting("charSpacing"),
  [OPS.setWordSpacing]: setting("wordSpacing"),
  [OPS.setLeading]: setting("leading"),
  [OPS.setTextRise]: setting("rise"),
  [OPS.setHScale]: ({ state }, percent: number) => {
    state.stretch = percent / 100;
  },
  [OPS.showText]: showText,
};

function save({ saved, state }: Canvas): void {
  saved.push({ ...state });
}

function restore(canvas: Canvas): void {
  canvas.state = canvas.saved.pop() ?? canvas.state;
}

function transform({ state }: Canvas, matrix: Matrix): void {
  state.page = multiply(matrix, state.page);
}

function startLine({ state }: Canvas, matrix: Matrix): void {
  state.line = state.text = matrix;
}

function moveLine(canvas: Canvas, x: number, y: number): void {
  startLine(canvas, multiply([1, 0, 0, 1, x, y], canvas.state.line));
}

function setFont({ state, fonts }: Canvas, id: string, size: number): void {
  state.font = fonts.get(id) ?? {};
  state.fontSize = size;
}

function showText({ state, words, view }: Canvas, glyphs: (FontGlyph | number)[]): void {
  const { font, fontSize, charSpacing } = state;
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

/** A Type 3 font may draw at any scale, so its nominal size can be far from what is seen. */
function emOf({ isType3Font, bbox = [], fontMatrix = IDENTITY }: Font): number {
  const height = isType3Font ? Math.abs(((bbox[3] ?? 0) - (bbox[1] ?? 0)) * fontMatrix[3]) : 0;
  return height > 2 || (height > 0 && height < 0.4) ? height : 1;
}

const unpainted = new Set([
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
  while (unpainted.has(codes[next] ?? OPS.restore) || isClipPath(next)) next++;
  return [OPS.restore, OPS.transform, OPS.paintFormXObjectEnd, undefined].includes(codes[next]);
}

/** An image fills the unit square. */
function addPicture({ state, artwork }: Canvas): void {
  if (!state.inMask) artwork.pictures.push(boxAround([transformed(0, 0, state.page), transformed(1, 1, state.page)]));
}
