/** One line of `gaia doctor`. `warn` is a lost ability; `fail` would spoil a run. */
export interface Check {
  name: string;
  state: "ok" | "warn" | "fail";
  detail: string;
  remedy?: string;
}
