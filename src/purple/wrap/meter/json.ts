import { isRecord } from "../../../core/model/repair/json.js";

// The meter passes on whatever an agent sends, so it reads that traffic without insisting on any shape.

export type Json = Record<string, unknown>;

export function recordOf(value: unknown): Json {
  return isRecord(value) ? value : {};
}

export function recordsOf(value: unknown): Json[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

export function stringOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}
