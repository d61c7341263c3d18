import { homedir } from "node:os";
import { resolve } from "node:path";
import { pickBy } from "es-toolkit";
import type { Environment } from "./environment.js";
import { usedSecrets } from "./secrets.js";

export interface ProxySettings {
  http?: string;
  https?: string;
  /** The entries of NO_PROXY. */
  bypass: string[];
}

/** What the machine's own variables say: where programs are, how to reach the network, and what must not be shown. */
export interface Host {
  home: string;
  /** Only those that some child process may see, so never a key. */
  variables: Environment;
  proxy: ProxySettings;
  secrets: string[];
}

const systemNames = /^(PATH|HOME|USER|LANG|LC_\w+|TZ|TMPDIR|TEMP|TMP|SYSTEMROOT|COMSPEC|PATHEXT|USERPROFILE)$/i;

/** The further variables that a child process needs for each purpose. */
const purposes = {
  network: /^((HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE)$/i,
  gpu: /^(LD_LIBRARY_PATH|CUDA_(PATH|VISIBLE_DEVICES)|GGML_VK_VISIBLE_DEVICES|VK_(ICD_FILENAMES|DRIVER_FILES))$/,
  python: /^(PYENV_(ROOT|VERSION)|ASDF_(DIR|DATA_DIR|PYTHON_VERSION)|PYTHONUSERBASE|LD_LIBRARY_PATH)$/,
  npm: /^(npm_config_(registry|userconfig|globalconfig|prefix|cache|cafile|(https_|no)?proxy)|APPDATA)$/i,
  ocr: /^TESSDATA_PREFIX$/,
};
const placeNames = /^(XDG_CACHE_HOME|GAIA_ENV_FILE|PROGRAMFILES(\(X86\))?|LOCALAPPDATA)$/;

export function readHost(env: Environment): Host {
  return {
    home: homeOf(env),
    variables: matching(env, [systemNames, placeNames, ...Object.values(purposes)]),
    proxy: proxySettings(env),
    secrets: usedSecrets(env),
  };
}

/** What a child process may see: no keys. */
export function childEnvironment(host: Host, ...needs: (keyof typeof purposes)[]): Record<string, string> {
  return matching(host.variables, [systemNames, ...needs.map((need) => purposes[need])]);
}

export function homeOf(env: Environment): string {
  return env.HOME ?? env.USERPROFILE ?? homedir();
}

/** No shell expands the `~` of a `.env` file. */
export function absolutePath(path: string, home: string): string {
  return resolve(path.replace(/^~(?=$|[\\/])/, () => home));
}

function matching(env: Environment, patterns: RegExp[]): Record<string, string> {
  const isWanted = (name: string): boolean => patterns.some((pattern) => pattern.test(name));
  return pickBy(env, (value, name) => Boolean(value) && isWanted(name)) as Record<string, string>;
}

function proxySettings(env: Environment): ProxySettings {
  const either = (name: string): string | undefined => (env[name] ?? env[name.toLowerCase()])?.trim();
  const proxy = (name: string): string | undefined => either(name)?.replace(/^(?!.*:\/\/)(?=.)/, "http://");
  const http = proxy("HTTP_PROXY");
  const bypass = (either("NO_PROXY") ?? "").split(/[,\s]+/).filter(Boolean);
  return { http, https: proxy("HTTPS_PROXY") ?? http, bypass };
}
