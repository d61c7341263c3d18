import type { z } from "zod";

export type Json = Record<string, unknown>;

/** Undefined for text that is not JSON. */
export function strictJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Undefined for text that is not JSON of this shape. */
export function parseJson<T>(schema: z.ZodType<T>, text: string | null | undefined): T | undefined {
  return schema.safeParse(strictJson(text ?? "")).data;
}

export function isRecord(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

// For traffic that is passed on as it is, and so is read without insisting on any shape.

export function recordOf(value: unknown): Json {
  return isRecord(value) ? value : {};
}

export function recordsOf(value: unknown): Json[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

export function stringOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** The object in a model's reply, whatever words or fences stand around it. */
export function parseEmbeddedJson<T>(schema: z.ZodType<T>, text: string): T | undefined {
  return parseJson(schema, text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
}
