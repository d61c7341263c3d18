import type { Environment } from "./environment.js";
import { headers } from "./values.js";

export type Redact = (text: string) => string;

/** The value of every key, token and password among these variables. */
export function secretsIn(env: Environment): string[] {
  const named = Object.entries(env).flatMap(([name, value = ""]) =>
    /(^|_)(KEY|TOKEN|SECRET|PASSWORD)$/i.test(name) ? [value] : passwordIn(value),
  );
  const sent = Object.values(headers.safeParse(env.GAIA_EXTRA_HEADERS).data ?? {});
  // A placeholder such as `none` or `ollama` is no secret, and replacing it would damage answers.
  return [...named, ...sent.map((value) => value.replace(/^(Bearer|Basic) /i, ""))].filter(
    (secret) => secret.length >= 8 && !/^[a-z]{1,12}$/i.test(secret),
  );
}

/** Replaces each secret. Servers do echo them in errors. */
export function redactor({ secrets }: { secrets: readonly string[] }): Redact {
  const longestFirst = secrets.toSorted((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((clean, secret) => clean.replaceAll(secret, "[redacted]"), text);
}

function passwordIn(value: string): string[] {
  return /^\w+:\/\/[^/@:]*:([^/@]+)@/.exec(value)?.slice(1) ?? [];
}

/** Applies `redact` to every string inside a JSON value. */
export function redactDeep<T>(value: T, redact: Redact): T {
  return JSON.parse(JSON.stringify(value, (_, inner: unknown) => (typeof inner === "string" ? redact(inner) : inner)));
}

/** A URL that is safe to show and store: no user, password or query. */
export function publicUrl(url: string): string {
  const { protocol, host, pathname } = new URL(url);
  return `${protocol}//${host}${pathname === "/" ? "" : pathname}`;
}
