import { z } from "zod";

/** Compiling a schema takes as long as parsing with it about this often. */
const USES_BEFORE_COMPILING = 20;

/** Parses with a schema that every step or task meets. Undefined for a value that does not fit. */
export function fastParser<T>(schema: z.ZodType<T>): (value: unknown) => T | undefined {
  let [current, uses] = [schema, 0];
  return (value) => {
    if (++uses === USES_BEFORE_COMPILING) current = z.compile(schema);
    return current.safeParse(value).data;
  };
}

/** Undefined when absent or malformed. */
export function lenient<T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> {
  return schema.optional().catch(undefined);
}

/** Null when absent or malformed. Most such fields are absent, and `catch` alone would make an error for each. */
export function orNull<T extends z.ZodType>(schema: T): z.ZodType<z.output<T> | null> {
  return schema.nullable().default(null).catch(null);
}

export const count = orNull(z.number().int().nonnegative());
export const dollars = orNull(z.number().nonnegative());
export const optionalText = z.string().nullish().catch(undefined);
