import { isRecord } from "../repair/json.js";

// For traffic that is passed on as it is, and so is read without insisting on any shape.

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
