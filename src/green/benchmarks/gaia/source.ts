import type { BenchmarkTask, Split } from "../../../core/contract/benchmark.js";

/** A split's files, on this machine or on the Hub. */
export interface Source {
  name: string;
  revision: string;
  split: Split;
  folder: string;
  /** Of every level that the metadata holds. */
  tasks: BenchmarkTask[];
  /** The attachment's path on this machine, fetched if need be. Undefined when the dataset lacks it. */
  attachment(fileName: string): Promise<string | undefined>;
}
