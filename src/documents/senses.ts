import { type DocumentSettings, documentSettings } from "../config/documents.js";
import type { Environment } from "../config/environment.js";
import type { Image } from "../contract/tool.js";
import type { Transcriber } from "../model/transcription.js";
import type { Vision } from "../model/vision.js";
import { openPool, type Pool } from "./pool.js";

/** What a file comes to, for the model. */
export interface Reading {
  markdown: string;
  /** Only for a model with vision. */
  images?: Image[];
  /** The markdown is only the start of the document. */
  partial?: boolean;
}

/** The means of reading that the settings give. */
export interface Senses {
  env: Environment;
  settings: DocumentSettings;
  pool: Pool;
  /** The main model has vision. */
  sees: boolean;
  vision: Vision | undefined;
  transcriber: Transcriber | undefined;
}

const pools = new WeakMap<Environment, Pool>();

export function openSenses(env: Environment, sees: boolean): Senses {
  const settings = documentSettings(env);
  const pool = pools.get(env) ?? openPool(env, settings.parsing);
  pools.set(env, pool);
  const { vision, transcription } = settings;
  return {
    env,
    settings,
    pool,
    sees,
    vision: vision && onFirstUse(async () => (await import("../model/vision.js")).openVision(vision, env)),
    transcriber:
      transcription &&
      onFirstUse(async () => (await import("../model/transcription.js")).openTranscriber(transcription, env)),
  };
}

function onFirstUse<Args extends unknown[], T>(
  open: () => Promise<(...args: Args) => Promise<T>>,
): (...args: Args) => Promise<T> {
  let opened: ReturnType<typeof open> | undefined;
  return async (...args) => {
    opened ??= open();
    return (await opened)(...args);
  };
}
