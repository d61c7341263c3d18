import { GaiaError } from "../../core/contract/errors.js";

/** Seconds from the start of a recording. A moment has no `end`. */
export interface TimeSpan {
  start: number;
  end?: number;
}

/** Reads `1:23`, `1:02:03.5` or `83`, or two of those with a dash between them. */
export function parseTimeSpan(text: string): TimeSpan {
  const parts = text.split(/[-–—]|\bto\b/).map((part) => part.trim());
  const [start = NaN, end] = parts.map(parseTime);
  if (parts.length > 2 || Number.isNaN(start) || Number.isNaN(end)) {
    throw new GaiaError('Write time as "1:23" for one moment, or as "1:20-1:30" for a stretch.');
  }
  if (end !== undefined && end < start) throw new GaiaError(`The time "${text}" ends before it starts.`);
  return end === undefined || end === start ? { start } : { start, end };
}

function parseTime(text: string): number {
  const digits = /^((?:\d+:){0,2}\d+(?:\.\d+)?) ?s?$/.exec(text)?.[1];
  return digits ? secondsIn(digits) : NaN;
}

/** Of a clock's reading, such as `1:02:03.5`. */
export function secondsIn(clock: string): number {
  return clock.split(":").reduce((total, part) => total * 60 + Number(part), 0);
}

/** As `parseTimeSpan` reads it, with up to `decimals` places of a second. */
export function formatTime(seconds: number, decimals = 0): string {
  const units = decimals === 0 ? Math.floor(seconds) : Math.round(seconds * 10 ** decimals);
  const whole = Math.floor(units / 10 ** decimals);
  const fraction = ((units % 10 ** decimals) / 10 ** decimals).toString().slice(1);
  const two = (part: number): string => String(part).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours > 0 ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}${fraction}`;
}

/** `seconds` is zero where the file does not say how long it is. */
export function checkWithin({ start }: TimeSpan, seconds: number, name: string): void {
  if (seconds > 0 && start > seconds) {
    throw new GaiaError(`There is no ${formatTime(start, 2)}: ${name} ends at ${formatTime(seconds, 2)}.`);
  }
}
