import type { Prices } from "../../contract/prices.js";
import { headerValue, prices, url, type ValueType } from "../values.js";

/** `all` also covers the services that run someone else's agent: `gaia wrap` and `serveSolver`. */
export type Owner = "green" | "purple" | "both" | "all";

/** One setting. Its key in the table is its name in typed settings and, with a flag, that flag in camel case. */
export interface Row {
  variable: string;
  /** Older names of the variable. */
  aliases?: readonly string[];
  flag?: string;
  type: ValueType<unknown>;
  /** As a user would write it. */
  default?: string;
  /** Shown in `.env.example` where there is no default. */
  example?: string;
  /** In lower case and without a full stop, as in `--help`. */
  help: string;
  owner: Owner;
  /** Made absolute, so that a run resumes from any folder. */
  path?: true;
  secret?: true;
  /** Stands uncommented in `.env.example`. */
  common?: true;
  /**
   * It can change a score, so a run records it and a resume takes the run's value. Where the environment has another
   * value by then, `restore` overrides it and `require` refuses to resume.
   */
  recorded?: "restore" | "require";
}

export type Rows = Record<string, Row>;

/** Rows that all have one owner. */
export function ownedBy<const O extends Owner, const T extends Record<string, Omit<Row, "owner">>>(
  owner: O,
  rows: T,
): { [Name in keyof T]: T[Name] & { owner: O } } {
  const entries = Object.entries(rows).map(([name, row]) => [name, { ...row, owner }]);
  return Object.fromEntries(entries);
}

type RowOf<T> = Omit<Row, "owner" | "type" | "flag" | "default"> & { type: ValueType<T> };

export function apiKey(variable: string, help: string): RowOf<string> {
  return { variable, type: headerValue, help, secret: true };
}

/** How to reach another model than the main one: `judge` gives GAIA_JUDGE_BASE_URL and GAIA_JUDGE_API_KEY. */
export function endpointRows<const Use extends string>(
  use: Use,
  recorded: Row["recorded"],
  help = "its endpoint, if not the main model's",
): Record<`${Use}BaseUrl` | `${Use}Key`, RowOf<string>> {
  const prefix = `GAIA_${use.toUpperCase()}`;
  const entries: unknown[][] = [
    [`${use}BaseUrl`, { variable: `${prefix}_BASE_URL`, type: url, help, recorded }],
    [`${use}Key`, apiKey(`${prefix}_API_KEY`, "that endpoint's key")],
  ];
  return Object.fromEntries(entries);
}

export function pricesRow(variable: string): RowOf<Prices> {
  return {
    variable,
    type: prices,
    example: "0.15,0.6",
    help: "its dollars per million prompt and completion tokens, if not known",
  };
}
