import { GaiaError } from "../core/contract/errors.js";
import { sizeText } from "./limits.js";

export interface Source {
  bytes: Uint8Array;
  name: string;
  /** What a server declared. The content counts for more. */
  mediaType?: string;
  charset?: string;
  url?: string;
  /** Of a download: the address that was asked for, and each that it led to. */
  route?: string[];
  /** What the caller says the text is in. */
  encoding?: string;
}

/** Why HTML may not be what a visitor sees: it has next to no text, says that it is loading, or is a wall against robots. */
export type Doubt = "shell" | "placeholder" | "wall";

export interface Parsed {
  markdown: string;
  doubt?: Doubt;
  /** The reader stopped once it had the characters that were asked for. */
  partial?: boolean;
  /** What the document holds and the markdown lacks, such as "rows after 50,000". `find` says that it missed this. */
  unread?: string;
  /** Of an archive, or an email with attachments. */
  contents?: Contents;
}

export interface Contents {
  /** What each member's path starts with. */
  name: string;
  /** Says what kind of archive it is. Empty for an email, whose own text comes first. */
  title: string;
  members: Member[];
}

export interface Member {
  name: string;
  size: number;
  preview: string;
}

/** The heading under which a web page's menus follow its main content. It always starts a page. */
export const LATER_PART = "## [Menus, side bars and footers]";

/** The local readers cannot make sense of the file, though another reader might. A refusal is a plain GaiaError. */
export class UnreadableError extends GaiaError {
  override name = "UnreadableError";
}

/** `description` is such as "a NumPy array (npy)". */
export function notRead({ name, bytes }: Source, description: string | undefined): UnreadableError {
  const named = extensionOf(name) && `, named as a .${extensionOf(name)} file`;
  const kind = description
    ? `${description}, which read_file does not read`
    : `corrupt or of an unknown binary format${named}`;
  const wide = description ? "" : ' If it is UTF-16 text, give encoding="utf-16le".';
  return new UnreadableError(`${name} (${sizeText(bytes.length)}) is ${kind}. Python can open it.${wide}`);
}

export function encrypted(name: string): GaiaError {
  return new GaiaError(`${name} is encrypted. It cannot be read without its password.`);
}

export function extensionOf(name: string): string {
  return /\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? "";
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
