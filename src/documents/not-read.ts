import { sizeText } from "./limits.js";
import { extensionOf, type Source, UnreadableError } from "./source.js";

/** `description` is such as "a NumPy array (npy)". */
export function notRead({ name, bytes }: Source, description: string | undefined): UnreadableError {
  const named = extensionOf(name) && `, named as a .${extensionOf(name)} file`;
  const kind = description
    ? `${description}, which read_file does not read`
    : `corrupt or of an unknown binary format${named}`;
  const wide = description ? "" : ' If it is UTF-16 text, give encoding="utf-16le".';
  return new UnreadableError(`${name} (${sizeText(bytes.length)}) is ${kind}. Python can open it.${wide}`);
}
