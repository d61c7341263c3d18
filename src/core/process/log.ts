import { type Logger, pino } from "pino";
import type { Environment } from "../settings/environment.js";
import { redactor } from "../settings/secrets.js";
import { choiceSetting } from "../settings/values.js";

export type Log = Logger;

export interface LogSink {
  write(line: string): unknown;
}

/** JSON lines, with every key of the environment taken out. */
export function createLog(name: string, env: Environment, sink: LogSink = process.stderr): Log {
  const level = choiceSetting(env, "GAIA_LOG_LEVEL", ["debug", "info", "warn", "error", "silent"]) ?? "info";
  const redact = redactor(env);
  return pino({ name, level, base: {} }, { write: (line) => sink.write(redact(line)) });
}
