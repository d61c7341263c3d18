import { readFileSync } from "node:fs";
import { parse } from "dotenv";
import { codeOf, GaiaError, messageOf } from "../contract/errors.js";
import { decodeText } from "../text/decode.js";

/** Unparsed variables, none of them empty. Only code that starts a process handles these: see `settings.ts`. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** The process's environment over the `.env` file of the current folder. */
export function loadEnvironment(file: string = process.env.GAIA_ENV_FILE ?? ".env"): Environment {
  return overlay(readEnvFile(file), process.env);
}

/** Later layers win. An empty value is unset, since Compose and the platform pass absent settings that way. */
export function overlay(...layers: Environment[]): Environment {
  const entries = layers.flatMap((layer) => Object.entries(layer));
  // Windows spells PATH as `Path`, and only process.env itself ignores the difference.
  const nameOf = (name: string): string => (process.platform === "win32" ? name.toUpperCase() : name);
  return Object.fromEntries(entries.filter(([, value]) => value?.trim()).map(([name, value]) => [nameOf(name), value]));
}

function readEnvFile(file: string): Environment {
  if (file === "") return {};
  try {
    const settings = Object.entries(parse(decodeText(readFileSync(file))));
    return Object.fromEntries(settings.map(([name, value]) => [name.toUpperCase(), value.trim()]));
  } catch (error) {
    // A Python virtual environment is often a folder named .env.
    if (codeOf(error) === "ENOENT" || codeOf(error) === "EISDIR") return {};
    throw new GaiaError(`Cannot read ${file}: ${messageOf(error)}`);
  }
}

const hubTokens = ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH"];

export function withoutHubToken(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !hubTokens.includes(name.toUpperCase())));
}

/** For the services that run an agent: not even a `--config` module finds the Hub token in this process. */
export function loadAgentEnvironment(): Environment {
  for (const name of hubTokens) delete process.env[name];
  return withoutHubToken(loadEnvironment());
}
