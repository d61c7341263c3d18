import type { ValueType } from "../values.js";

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
