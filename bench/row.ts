export interface Options {
  /** A real model's endpoint, for the rows that need one. */
  baseUrl?: string | undefined;
  /** A run folder from which to compute the `cache` row. */
  run?: string | undefined;
  /** A long PDF for the `filing` row. */
  pdf?: string | undefined;
  taskIds?: string | undefined;
  tools: string;
  /** Seconds a task, on a real model. */
  timeout: number;
  /** Holds this benchmark's datasets, runs and logs. */
  folder: string;
}

export interface Finding {
  measure: string;
  ours: string;
  beside: string;
  target: string;
  result: string;
  holds: boolean;
}

export type Row = (options: Options) => Promise<Finding[]>;

export const times = (ratio: number): string => `${ratio.toFixed(2)}×`;
export const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;
