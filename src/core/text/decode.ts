import { isUtf8 } from "node:buffer";
import { createRequire } from "node:module";
import { detect } from "./chardetng.js";

// The libraries load on first use, since nearly all text is UTF-8. Node 20's own decoder gets windows-1252 wrong.
const require = createRequire(import.meta.url);
const iconv = (): typeof import("iconv-lite") => require("iconv-lite");
const standard = (): typeof import("@exodus/bytes/encoding-lite.js") => require("@exodus/bytes/encoding-lite.js");

export interface Decoded {
  text: string;
  /** The encoding, if nothing stated it and the bytes are not Unicode. Tell the user, with the way to correct it. */
  guessed?: string;
}

/** By the byte order mark, else the `stated` encoding, else as UTF-8, else by Firefox's guess. */
export function decode(bytes: Uint8Array, stated?: string): Decoded {
  if (!stated && isUtf8(bytes)) return { text: new TextDecoder().decode(bytes) };
  const known = standard().getBOMEncoding(bytes) ?? encodingNamed(stated);
  const encoding = known ?? detect(bytes);
  return { text: iconv().decode(bytes, encoding), guessed: known || isUtf8(bytes) ? undefined : encoding };
}

export function decodeText(bytes: Uint8Array, stated?: string): string {
  return decode(bytes, stated).text;
}

/** Undefined for an unknown name. As in browsers, `latin1` means windows-1252. */
export function encodingNamed(name = ""): string | undefined {
  const encoding = standard().normalizeEncoding(name) ?? name;
  return iconv().encodingExists(encoding) ? encoding : undefined;
}
