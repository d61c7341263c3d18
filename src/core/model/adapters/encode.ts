import type { Message } from "../../contract/model.js";
import { isRecord } from "../../text/json.js";
import type { Dialect } from "./adapter.js";

// Each request repeats the whole history. Writing its JSON anew would cost more with every step, so a message's
// wire form and its bytes are made once.

const bytesOf = new WeakMap<object, Buffer | undefined>();

/** Remembers what `make` gives for an object, for as long as that lives. */
export function oncePerObject<Key extends object, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const made = new WeakMap<Key, Value>();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key) as Value;
  };
}

/** Remembers what `write` gives for a message. Nobody may change that afterwards. */
export function oncePerMessage<Part extends object>(
  write: (message: Message, dialect: Dialect) => Part[],
): (message: Message, dialect: Dialect) => readonly Part[] {
  const written = new WeakMap<Message, { key: string; parts: Part[] }>();
  return (message, dialect) => {
    const key = `${dialect.family}${dialect.without.join()}`;
    const known = written.get(message);
    if (known?.key === key) return known.parts;
    const parts = write(message, dialect).map(reusable);
    written.set(message, { key, parts });
    return parts;
  };
}

/** Marks a part of a body that later requests will hold unchanged. */
export function reusable<Part extends object>(part: Part): Part {
  if (!bytesOf.has(part)) bytesOf.set(part, undefined);
  return part;
}

/** JSON in UTF-8. */
export function encodeJson(body: object): Buffer {
  const pieces: Buffer[] = [];
  let pending = "";
  const add = (value: unknown): void => {
    if (typeof value === "object" && value !== null && bytesOf.has(value)) {
      const bytes = bytesOf.get(value) ?? Buffer.from(jsonOf(value));
      bytesOf.set(value, bytes);
      pieces.push(pending === "," ? COMMA : Buffer.from(pending), bytes);
      pending = "";
    } else if (Array.isArray(value)) {
      pending += "[";
      for (const [index, item] of value.entries()) {
        if (index > 0) pending += ",";
        add(item ?? null);
      }
      pending += "]";
    } else if (isRecord(value)) {
      pending += "{";
      const fields = Object.entries(value).filter(([, field]) => field !== undefined);
      for (const [index, [name, field]] of fields.entries()) {
        pending += `${index > 0 ? "," : ""}${jsonOf(name)}:`;
        add(field);
      }
      pending += "}";
    } else pending += jsonOf(value);
  };
  add(body);
  return Buffer.concat([...pieces, Buffer.from(pending)]);
}

const COMMA = Buffer.from(",");

/** JSON.stringify escapes only half of a surrogate pair, such as an emoji that was cut, and endpoints refuse it. */
export function jsonOf(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json?.includes("\\ud")) return json;
  return JSON.stringify(value, (_, inner: unknown) => (typeof inner === "string" ? inner.toWellFormed() : inner));
}
