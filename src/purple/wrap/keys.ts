import type { Environment } from "../../core/settings/environment.js";

const KEY_NAME = /(KEYS?|TOKEN|SECRETS?|PASS(WORD|WD|PHRASE)?|CREDENTIALS?|AUTH(ORIZATION)?|[_-]PAT)([_-]|$)/i;

const KEY_SHAPES = [
  /(?<![\w-])(?:(?:sk|pk|rk|gsk|hf|gh[pousr]|github_pat|xai|tvly|pplx|xox[abp])[-_]|AIza|AKIA|eyJ)[\w.-]{12,}/g,
  /(?<![\w/-])(?=[a-z]*\d)[a-z\d]{32,}(?![\w/-])/gi,
  /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{12,}/g,
  /(?<=[?&][\w-]{0,20}(?:key|token|secret|password)=)[^&\s]+/gi,
  /(?<=:\/\/[^/@:\s]{0,200}:)[^/@\s]+(?=@)/g,
];

/** Whether a variable or a flag of this name holds a key. */
export function namesKey(name: string): boolean {
  return KEY_NAME.test(name);
}

/**
 * The keys among a command's variables and arguments, known by their name or their shape. They come as settings under
 * names that `redactor` takes for keys, so that every log and trace is cleaned of them in the usual way.
 */
export function keysIn(variables: Record<string, string>, words: readonly string[]): Environment {
  const named = Object.entries(variables).flatMap(([name, value]) => (namesKey(name) ? [value] : []));
  const shaped = [...Object.values(variables), ...words].flatMap((text) =>
    KEY_SHAPES.flatMap((shape) => text.match(shape) ?? []),
  );
  const keys = [...named.filter(canBeKey), ...words.flatMap((_, at) => namedKeyAt(words, at) ?? []), ...shaped];
  return Object.fromEntries(keys.map((key, at) => [`WRAPPED_${at}_KEY`, key]));
}

/** The key that ends this word, as in `--token KEY`, `--token=KEY` or `env API_KEY=KEY`. */
export function namedKeyAt(words: readonly string[], at: number): string | undefined {
  const word = words[at] ?? "";
  const [, ownName = "", value = ""] = /^([\w-]+)=(.*)$/s.exec(word) ?? [];
  const flag = /^--[\w-]+$/.exec(words[at - 1] ?? "")?.[0] ?? "";
  const key = namesKey(flag) && canBeKey(word) ? word : namesKey(ownName) ? value : "";
  return canBeKey(key) ? key : undefined;
}

function canBeKey(value: string): boolean {
  return !/^(--|\{\w+\}|$)/.test(value);
}
