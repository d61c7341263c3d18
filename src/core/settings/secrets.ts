import { unescape as percentDecode } from "node:querystring";
import type { Environment } from "./environment.js";
import { rows, table } from "./table/index.js";

export type Redact = (text: string) => string;

const SECRET_NAME = /(^|_)(KEY|TOKEN|SECRET|PASSWORD)$/i;

/** The value of every key, token and password among variables that are handed to some program. */
export function secretsIn(env: Environment): string[] {
  const named = Object.entries(env).flatMap(([name, value = ""]) =>
    SECRET_NAME.test(name) ? [value.trim()] : secretsInUrl(value),
  );
  const sent = [table.extraHeaders, table.otelHeaders].flatMap(({ variable, type }) =>
    Object.values(type.safeParse(env[variable]).data ?? {}),
  );
  // A placeholder such as `none` or `ollama` is no secret, and replacing it would damage answers.
  return [...named, ...sent.map((value) => value.replace(/^(Bearer|Basic) /i, ""))].filter(
    (secret) => secret.length >= 8 && !/^[a-z]{1,12}$/i.test(secret),
  );
}

/** The secrets in our own settings. Those of other variables, which a --config module may use, count if they are tokens. */
export function usedSecrets(env: Environment): string[] {
  const ours = new Set(rows.flatMap(([, { variable, aliases = [] }]) => [variable, ...aliases]));
  const used = Object.entries(env).filter(([name]) => ours.has(name) || /^(https?|all)_proxy$/i.test(name));
  const tokens = secretsIn(env).filter((secret) => secret.length >= 16 && looksRandom(secret));
  return [...new Set([...secretsIn(Object.fromEntries(used)), ...tokens])];
}

/** For an answer that leaves the process. A secret such as `12345678` may well be the right answer, so it stays. */
export function answerRedactor({ secrets }: { secrets: readonly string[] }): Redact {
  return redactor({ secrets: secrets.filter(looksRandom) });
}

function looksRandom(secret: string): boolean {
  return /[a-z]/i.test(secret) && !/\s/.test(secret) && (/\d/.test(secret) || secret.length >= 20);
}

/** Replaces each secret. Servers do echo them in errors. */
export function redactor({ secrets }: { secrets: readonly string[] }): Redact {
  const longestFirst = secrets.toSorted((a, b) => b.length - a.length);
  const shortest = longestFirst.at(-1)?.length ?? Infinity;
  return (text) =>
    text.length < shortest
      ? text
      : longestFirst.reduce((clean, secret) => clean.replaceAll(secret, "[redacted]"), text);
}

function secretsInUrl(value: string): string[] {
  const password = /^\w+:\/\/[^/@:]*:([^/@]+)@/.exec(value)?.slice(1) ?? [];
  const keys = /^\w+:\/\//.test(value)
    ? (value.match(/(?<=[?&][\w-]{0,20}(?:key|token|secret|sig)=)[^&#\s]+/gi) ?? [])
    : [];
  return [...password, ...keys].flatMap((secret) => [secret, percentDecode(secret)]);
}

/** Applies `redact` to every string inside a JSON value, and drops undefined fields. Unchanged parts are not copied. */
export function redactDeep<T>(value: T, redact: Redact): T {
  if (typeof value === "string") return redact(value) as T;
  if (typeof value !== "object" || value === null) return value;
  let copy: Record<string, unknown> | undefined;
  for (const name in value) {
    const field = value[name];
    const clean = redactDeep(field, redact);
    if (clean === field && field !== undefined) continue;
    copy ??= (Array.isArray(value) ? [...value] : { ...value }) as Record<string, unknown>;
    if (field === undefined) delete copy[name];
    else copy[name] = clean;
  }
  return (copy ?? value) as T;
}

/** A URL that is safe to show and store: no user, password or query. */
export function publicUrl(url: string): string {
  const { protocol, host, pathname } = new URL(url);
  return `${protocol}//${host}${pathname === "/" ? "" : pathname}`;
}
