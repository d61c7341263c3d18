import { createRequire } from "node:module";

export type NumberFormat = (value: number) => string;

interface Ssf {
  format(code: string, value: number, options?: { date1904: boolean }): string;
  is_date(code: string): boolean;
  get_table(): Record<number, string>;
}

function ssf(): Ssf {
  return createRequire(import.meta.url)("@e965/xlsx").SSF;
}

/** Excel shows these two in the viewer's own locale, so the file itself says nothing of the order of day and month. */
const LOCALE_DATES: Record<number, string> = { 14: "yyyy-mm-dd", 22: "yyyy-mm-dd hh:mm" };
const BUILT_IN: Record<number, string> = {
  ...LOCALE_DATES,
  5: '"$"#,##0_);("$"#,##0)',
  6: '"$"#,##0_);("$"#,##0)',
  7: '"$"#,##0.00_);("$"#,##0.00)',
  8: '"$"#,##0.00_);("$"#,##0.00)',
};

const DAY_MS = 86_400_000;
/** 31 December 9999. */
const LAST_DAY = 2_958_465;
const MAX_DURATION_DAYS = 3650;

export function builtInCode(id: number): string {
  if (id === 0) return "General";
  // The East Asian editions' date formats.
  if ((id >= 27 && id <= 31) || id === 36 || (id >= 50 && id <= 58)) return "yyyy-mm-dd";
  return BUILT_IN[id] ?? ssf().get_table()[id] ?? "General";
}

/** Shows a number as the sheet does, and adds in brackets what that hides: more digits, the date or the exact time. */
export function numberFormat(code: string, date1904: boolean): NumberFormat {
  if (/^(general|@|)$/i.test(code)) return exactly;
  const { format, is_date } = ssf();
  const isDate = is_date(code);
  const symbols = code.replace(/\[(?![hms]+\]).*?\]|".*?"|\\./gi, "");
  const isDuration = /\[[hms]+\]/i.test(symbols);
  const hasDay = !isDuration && /[dy]|mmm|^m+$/i.test(symbols);
  const showDate = (value: number, write: (rounded: number) => string): string => {
    const milliseconds = Math.round(value * DAY_MS);
    const days = Math.floor(milliseconds / DAY_MS);
    const shown = write(milliseconds / DAY_MS);
    // A sum of times in a format without [h] wraps around at 24 hours. No sum is as large as a date.
    if (hasDay || (!isDuration && days > MAX_DURATION_DAYS)) {
      return withDate(shown, format("yyyy-mm-dd", days, { date1904 }), milliseconds - days * DAY_MS);
    }
    return isDuration && milliseconds % unitOf(symbols) === 0 ? shown : withTime(shown, milliseconds);
  };
  const show = (value: number): string => {
    const write = (number: number): string => {
      try {
        return format(code, number, { date1904 }).trim();
      } catch {
        return isDate ? "" : exactly(number);
      }
    };
    return isDate && value >= 0 && value <= LAST_DAY ? showDate(value, write) : withNumber(write(value), value);
  };
  const known = new Map<number, string>();
  return (value) => {
    const shown = known.get(value) ?? show(value);
    if (known.size < 10_000) known.set(value, shown);
    return shown;
  };
}

/** Spreadsheets keep 15 digits. What lies beyond is the noise of binary fractions. */
export function exactly(value: number): string {
  const text = String(value);
  return text.length <= 16 || Number.isInteger(value) ? text : String(Number(value.toPrecision(15)));
}

export function withNumber(shown: string, value: number): string {
  const read = Number(shown.replace(/[^\d.]/g, "")) / (shown.includes("%") ? 100 : 1);
  const signed = value >= 0 || /[-−(]/.test(shown);
  const isWhole = shown !== "" && signed && exactly(read) === exactly(Math.abs(value));
  return isWhole ? shown : `${shown} [=${exactly(value)}]`.trimStart();
}

/** `time` is in milliseconds since midnight. */
export function withDate(shown: string, iso: string, time = 0): string {
  if (time > 0 && !showsTime(shown, time)) return withExact(shown, `${iso} ${clock(time)}`);
  const isPlain =
    shown.includes(iso) ||
    (/\p{L}{3}/u.test(shown) && /\b\d{4}\b/.test(shown) && /(?<![\d:])\d\d?(?![\d:])/.test(shown));
  return isPlain ? shown : withExact(shown, time > 0 ? `${iso} ${clock(time)}` : iso);
}

export function withTime(shown: string, milliseconds: number): string {
  return showsTime(shown, milliseconds) ? shown : withExact(shown, clock(milliseconds));
}

function withExact(shown: string, exact: string): string {
  return shown ? `${shown} [=${exact}]` : exact;
}

/** Whether the text, read as hours, minutes and seconds, or as minutes and seconds with a fraction, is this time. */
function showsTime(shown: string, milliseconds: number): boolean {
  const [, first, second, third = "0", half] =
    /(\d+):(\d\d?(?:\.\d+)?)(?::(\d\d?(?:\.\d+)?))?\s*([ap])?/i.exec(shown) ?? [];
  const hours = half ? (Number(first) % 12) + (/p/i.test(half) ? 12 : 0) : Number(first);
  const seconds = second?.includes(".")
    ? hours * 60 + Number(second)
    : hours * 3600 + Number(second) * 60 + Number(third);
  return Math.round(seconds * 1000) === milliseconds;
}

/** The smallest step that a format for durations shows, in milliseconds. */
function unitOf(symbols: string): number {
  if (/s/i.test(symbols)) return 1000 / 10 ** Math.min(/\.(0+)/.exec(symbols)?.[1]?.length ?? 0, 3);
  return /m/i.test(symbols) ? 60_000 : 3_600_000;
}

/** Such as `08:05:00` or `26:00:01.250`. */
function clock(milliseconds: number): string {
  const hours = String(Math.floor(milliseconds / 3_600_000)).padStart(2, "0");
  return hours + new Date(milliseconds % 3_600_000).toISOString().slice(13, 23).replace(".000", "");
}
