import { isDeepStrictEqual } from "node:util";
import { reusable } from "../../../core/model/adapters/encode.js";
import { isRecord } from "../../../core/model/repair/json.js";
import type { Json } from "./json.js";

/** The request with the previous one's own objects for the messages and tools that it repeats, so each is encoded once. */
export function reusingParts(body: Json, previous: Json): Json {
  const fields = Object.entries(body).map(([name, value]) => {
    if (!Array.isArray(value)) return [name, value];
    const known: unknown[] = Array.isArray(previous[name]) ? previous[name] : [];
    const parts = value.map((part: unknown, at) => {
      if (!isRecord(part)) return part;
      return isDeepStrictEqual(part, known[at]) ? known[at] : reusable(part);
    });
    return [name, parts];
  });
  return Object.fromEntries(fields);
}
