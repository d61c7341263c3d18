/** Both days count, as YYYY-MM-DD. */
export interface DateRange {
  from: string;
  to: string;
}

export interface SearchOptions {
  /** The provider's own page, from 1. */
  page?: number;
  range?: DateRange;
}

/** Google's way to ask for a range, which Serper and Firecrawl pass on. */
export function googleRange(range: DateRange | undefined): string | undefined {
  const american = (day: string): string => day.replace(/(\d{4})-0?(\d\d?)-0?(\d\d?)/, "$2/$3/$1");
  return range && `cdr:1,cd_min:${american(range.from)},cd_max:${american(range.to)}`;
}

/** A query string without the parameters that have no value. */
export function parametersOf(values: Record<string, string | number | false | undefined>): URLSearchParams {
  return new URLSearchParams(
    Object.entries(values).flatMap(([name, value]): [string, string][] => (value ? [[name, String(value)]] : [])),
  );
}
