import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { attempt } from "es-toolkit";
import type { z } from "zod";
import { GaiaError, messageOf } from "../../core/contract/errors.js";
import { decodeText } from "../../core/text/decode.js";

export const descriptionFiles = ["config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja"];

export function notConvertible(reason: string): GaiaError {
  return new GaiaError(`This model cannot be converted: ${reason}. Use a GGUF build of it.`);
}

export async function readText(folder: string, name: string): Promise<string | undefined> {
  const path = join(folder, name);
  return existsSync(path) ? decodeText(await readFile(path)) : undefined;
}

export async function readJson<T>(folder: string, name: string, schema: z.ZodType<T>): Promise<T> {
  const text = await readText(folder, name);
  if (text === undefined) throw notConvertible(`it has no ${name}`);
  const [fault, json] = attempt((): unknown => JSON.parse(text));
  if (fault) throw new GaiaError(`${join(folder, name)} is not valid JSON: ${messageOf(fault)}`);
  const { data, error } = schema.safeParse(json);
  if (!error) return data;
  throw notConvertible(`in ${name}, ${error.issues[0]?.path.join(".")}: ${error.issues[0]?.message}`);
}
