import { once } from "es-toolkit";
import type { Image, ToolContext } from "../../../core/contract/tool.js";
import type { Perceiver } from "../../../core/model/gemini.js";
import type { Transcriber } from "../../../core/model/transcription.js";
import type { Vision } from "../../../core/model/vision.js";
import { type DocumentSettings, documentSettings } from "../../../core/settings/documents.js";
import { childEnvironment, type Host } from "../../../core/settings/host.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import type { ProcessOptions } from "../../../documents/limits.js";
import type { Jobs } from "../../../documents/parser/jobs.js";
import { openPool, type Pool } from "../../../documents/parser/pool.js";
import type { Parsed } from "../../../documents/source.js";

export interface Reading extends Parsed {
  /** Only for a model with vision. */
  images?: Image[];
  /** What the model must know before the text. */
  note?: string;
}

export interface MediaReaders {
  host: Host;
  settings: DocumentSettings;
  processes: ProcessOptions;
  pool: Pool;
  hasVision: boolean;
  vision: Vision | undefined;
  transcriber: Transcriber | undefined;
  perceiver: Perceiver | undefined;
}

export interface ReadContext extends ToolContext, MediaReaders {
  runJob<Job extends keyof Jobs>(job: Job, ...args: Parameters<Jobs[Job]>): ReturnType<Jobs[Job]>;
}

export function readContext(readers: MediaReaders, context: ToolContext): ReadContext {
  return { ...context, ...readers, runJob: (job, ...args) => readers.pool(job, args, context.signal) };
}

const pools = new WeakMap<Host, Pool>();

export function openMediaReaders(given: PurpleSettings, hasVision: boolean): MediaReaders {
  const { host } = given;
  const settings = documentSettings(given);
  const processes = {
    seconds: given.parseTimeout,
    megabytes: given.parseMemory,
    variables: childEnvironment(host, "ocr"),
    advice: { seconds: "GAIA_PARSE_TIMEOUT", megabytes: "GAIA_PARSE_MEMORY" },
  };
  const pool = pools.get(host) ?? openPool(processes);
  pools.set(host, pool);
  const { vision, transcription, perceiver: own } = settings;
  const perceiver = own && onFirstUse(async () => (await import("../../../core/model/gemini.js")).openPerceiver(own));
  return {
    host,
    settings,
    processes,
    pool,
    hasVision,
    vision: vision && onFirstUse(async () => (await import("../../../core/model/vision.js")).openVision(vision)),
    transcriber: transcription
      ? onFirstUse(async () => (await import("../../../core/model/transcription.js")).openTranscriber(transcription))
      : perceiver && transcriberOn(perceiver),
    perceiver,
  };
}

function transcriberOn(perceive: Perceiver): Transcriber {
  const question =
    "Transcribe this recording word for word, in its own language. Start a line for each speaker's turn, and name other sounds in brackets. Write nothing else.";
  return async (bytes, extension, context) => ({
    text: await perceive({ bytes, mediaType: `audio/${extension}` }, question, "transcription", context),
  });
}

/** When a job of many pages returns what it has. The rest of the limit is for starting, and for the page at hand. */
export function jobSeconds({ processes }: MediaReaders): number {
  return processes.seconds * 0.6;
}

function onFirstUse<Args extends unknown[], T>(
  open: () => Promise<(...args: Args) => Promise<T>>,
): (...args: Args) => Promise<T> {
  const opened = once(open);
  return async (...args) => (await opened())(...args);
}
