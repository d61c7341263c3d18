import type { Model } from "../contract/model.js";
import { RetryingModel, type RetryOptions } from "./trouble/retries.js";

export type { RetryOptions };

export function withRetries(model: Model, options: RetryOptions): Model {
  return new RetryingModel(model, options);
}
