/** A run's attempts so far. It is part of the published types, which must not lead to a bundled package. */
export interface Tally {
  done: number;
  total: number;
  correct: number;
  errors: number;
}
