import { type Logger, pino } from "pino";
import { redactor } from "./settings/secrets.js";
import type { ServiceSettings } from "./settings/settings.js";

export type Log = Logger;

export interface LogSink {
  write(line: string): unknown;
}

/** JSON lines, with every key of the environment taken out. */
export function createLog(
  name: string,
  { logLevel: level, host }: ServiceSettings,
  sink: LogSink = process.stderr,
): Log {
  const redact = redactor(host);
  return pino({ name, level, base: {} }, { write: (line) => sink.write(redact(line)) });
}
