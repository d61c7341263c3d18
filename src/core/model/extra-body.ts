import { isRecord, type Json } from "../text/json.js";

/** The user's fields win, objects are merged, and null takes a field out. */
export function merged(body: Json, extra: Json): Json {
  const all = { ...body };
  for (const [field, value] of Object.entries(extra)) {
    const ours = body[field];
    all[field] = isRecord(ours) && isRecord(value) ? merged(ours, value) : (value ?? undefined);
  }
  return all;
}
