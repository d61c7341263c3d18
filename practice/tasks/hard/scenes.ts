/** What the pictures and videos show. `practice/files/hard/make.ts` draws them from this. */
import { dice } from "../../task.js";
import { times } from "./tables.js";

const roll = dice(4_118_207);

export interface Label {
  x: number;
  y: number;
  text: string;
}

function labelGrid(columns: number, rows: number, cell: number, textOf: () => string): Label[] {
  return times(columns * rows, (at) => ({
    x: (at % columns) * cell + roll.between(cell * 0.3, cell * 0.6),
    y: Math.floor(at / columns) * cell + roll.between(cell * 0.3, cell * 0.7),
    text: textOf(),
  }));
}

export interface Scene {
  width: number;
  height: number;
  labels: Label[];
  /** The label that the question is about. */
  target: Label;
}

function scene(columns: number, rows: number, cell: number, target: number, textOf: () => string): Scene {
  const labels = labelGrid(columns, rows, cell, textOf);
  return { width: columns * cell, height: rows * cell, labels, target: labels[target] as Label };
}

export const chart = scene(16, 10, 400, 107, () => `Depth ${roll.between(1000, 9999)}`);
export const quay = scene(14, 9, 400, 38, () => `Lot ${roll.between(10_000, 99_999)}`);
export const estatePlan = scene(10, 14, 400, 83, () => `Plot ${roll.between(1000, 9999)}`);
export const buoyField = scene(12, 7, 320, 55, () => `Buoy ${roll.between(1000, 9999)}`);
export const BUOY_SECOND = 17;

/** One for each second. */
export const gaugeReadings = times(150, () => roll.between(1000, 9999));
export const GAUGE_SECOND = 83;
export const boardTickets = times(180, () => roll.between(1000, 9999));
export const BELL_SECOND = 127;
/** A boat is in view for one second in every three. */
export const regatta = times(40, (at) => ({ second: at * 3 + 1, sail: roll.between(1000, 9999), isRed: at === 15 }));

export const RECEIPT_NUMBER = 582_914;
export const STRIP_ORDER = [5, 2, 7, 0, 3, 6, 1, 4];
export const TRACK_NUMBER = "7294";
