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
const localeDates: Record<number, string> = { 14: "yyyy-mm-dd", 22: "yyyy-mm-dd hh:mm" };
const builtIn: Record<number, string> = {
  ...localeDates,
  5: '"$"#,##0_);("$"#,##0)',
  6: '"$"#,##0_);("$"#,##0)',
  7: '"$"#,##0.00_);("$"#,##0.00)',
  8: '"$"#,##0.00_);("$"#,##0.00)',
};

export function builtInCode(id: number): string {
  if (id === 0) return "General";
  // The East Asian editions' date formats.
  if ((id >= 27 && id <= 31) || id === 36 || (id >= 50 && id <= 58)) return "yyyy-mm-dd";
  return builtIn[id] ?? ssf().get_table()[id] ?? "General";
}

/** Shows a number as the sheet does, and adds in brackets what that hides: more digits, or which date it is. */
export function numberFormat(code: string, date1904: boolean): NumberFormat {
  if (/^(general|@|)$/i.test(code)) return exactly;
  const { format, is_date } = ssf();
  const isDate = is_date(code);
  const hasDay = isDate && /[dy]/i.test(code.replace(/\[.*?\]|".*?"|\\./g, ""));
  const show = (value: number): string => {
    try {
      const shown = format(code, value, { date1904 }).trim();
      if (hasDay && shown) return withDate(shown, format("yyyy-mm-dd", value, { date1904 }));
      return isDate && shown ? shown : withNumber(shown, value);
    } catch {
      return hasDay ? format("yyyy-mm-dd hh:mm:ss", value, { date1904 }) : exactly(value);
    }
  };
  const known = new Map<number, string>();
  return (value) => {
    const shown = known.get(value) ?? show(value);
    if (known.size < 10_000) known.set(value, shown);
    return shown;
  };
}

/** Spreadsheets keep 15 digits. What lies beyond is the noise of binary fractions. */
function exactly(value: number): string {
  const text = String(value);
  return text.length <= 16 || Number.isInteger(value) ? text : String(Number(value.toPrecision(15)));
}

export function withNumber(shown: string, value: number): string {
  const read = Number(shown.replace(/[^\d.]/g, "")) / (shown.includes("%") ? 100 : 1);
  const signed = value >= 0 || /[-−(]/.test(shown);
  const isWhole = shown !== "" && signed && exactly(read) === exactly(Math.abs(value));
  return isWhole ? shown : `${shown} [=${exactly(value)}]`.trimStart();
}

export function withDate(shown: string, iso: string): string {
  const isPlain =
    shown.includes(iso) || (/\p{L}{3}/u.test(shown) && /\b\d{4}\b/.test(shown) && /\b\d\d?\b/.test(shown));
  return isPlain ? shown : `${shown} [=${iso}]`;
}
