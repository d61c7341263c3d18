import { Redis } from "ioredis";
import { codeOf, GaiaError, messageOf } from "../contract/errors.js";
import { abortable, Scope } from "../process/waiting.js";
import { publicUrl } from "../settings/secrets.js";

const CONNECT_SECONDS = 5;

/** How often each side renews its own lease and looks at the other's. */
export const BEAT_MS = 500;

/** Fails at once if the server cannot be used. Later outages are waited out, and `onOutage` is told of each. */
export async function connectRedis(url: string, signal: AbortSignal, onOutage: (text: string) => void): Promise<Redis> {
  const redis = new Redis(url, {
    lazyConnect: true,
    maxRetriesPerRequest: null,
    retryStrategy: (tries) => Math.min(tries * 200, 2000),
    // A server that vanishes without closing the connection would otherwise be waited for without end.
    socketTimeout: 60_000,
  });
  const where = `Redis at ${publicUrl(url)}`;
  using scope = new Scope(signal).abortAfter(CONNECT_SECONDS, new Error(`no answer in ${CONNECT_SECONDS} s`));
  redis.on("error", (error) => scope.abort(error));
  try {
    await abortable(redis.connect(), scope.signal);
    await abortable(redis.ping(), scope.signal);
  } catch (error) {
    redis.disconnect();
    signal.throwIfAborted();
    throw explain(where, error);
  }
  let isUp = true;
  const changed = (up: boolean, text: string): void => {
    if (up !== isUp) onOutage(text);
    isUp = up;
  };
  redis.on("reconnecting", () => changed(false, `${where} cannot be reached. Waiting for it to come back.`));
  redis.on("ready", () => changed(true, `${where} is back.`));
  return redis;
}

function explain(where: string, error: unknown): GaiaError {
  const said = messageOf(error);
  if (/NOAUTH|WRONGPASS/.test(said)) {
    const problem = said.includes("NOAUTH") ? "needs a password" : "refused the password";
    return new GaiaError(`${where} ${problem}. Give it as --queue redis://:PASSWORD@HOST:PORT, also on a resume.`);
  }
  return new GaiaError(`Cannot reach ${where} (${codeOf(error) ?? said}). Start the server, or mend --queue.`);
}
