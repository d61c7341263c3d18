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
