import type { Environment } from "./environment.js";

export type Redact = (text: string) => string;

/** Replaces the value of every key, token and password in the environment. Servers do echo them in errors. */
export function redactor(env: Environment): Redact {
  const secrets = Object.entries(env)
    .flatMap(([name, value = ""]) => (/(^|_)(KEY|TOKEN|SECRET|PASSWORD)$/i.test(name) ? [value] : passwordIn(value)))
    // A placeholder such as `none` or `ollama` is no secret, and replacing it would damage answers.
    .filter((secret) => secret.length >= 8 && !/^[a-z]{1,12}$/i.test(secret))
    .sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce((clean, secret) => clean.replaceAll(secret, "[redacted]"), text);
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
