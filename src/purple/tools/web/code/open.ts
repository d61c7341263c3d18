import type { PurpleSettings } from "../../../../core/settings/settings.js";
import type { WebSettings } from "../../../../core/settings/web.js";
import { detect } from "../../../../documents/detect.js";
import { openMediaReaders } from "../../files/media-readers.js";
import type { CodeRequester } from "../../kit.js";
import type { WebCache } from "../cache.js";
import { openTransport } from "../transport.js";
import { type CodeWeb, sendForCode } from "./send.js";

/** Formats whose text cannot be judged from their bytes alone. */
const PARSED_FORMATS = ["html", "pdf", "compound"];

/** How the model's code sends a request, with the settings and the cache of `read_page`. */
export function codeRequester(given: PurpleSettings, settings: WebSettings, cache: WebCache): CodeRequester {
  const { pool } = openMediaReaders(given, false);
  const web: CodeWeb = {
    send: openTransport(settings).guarded,
    cache,
    guardsLeaks: settings.leakGuard,
    async textOf(source, signal) {
      if (source.bytes.length === 0 || !PARSED_FORMATS.includes((await detect(source)).format)) return "";
      const parsed = await pool("parse", [source, Infinity], signal).catch(() => signal.throwIfAborted());
      return parsed?.markdown ?? "";
    },
  };
  return (input, context) => sendForCode(web, input, context);
}
