import { type Cells, isObject, itemsOf } from "./cells.js";

/** The picture itself, or else a path or an address. */
export type CellImage = Buffer | string;

/** No path is this long without a dot. */
const MIN_BASE64_CHARS = 64;

/** From a data URL, base64, bytes, a path, an address, or the Hub's `{bytes, path}`. */
export function imageOf(cells: Cells, column: string | undefined): CellImage | undefined {
  const cell = cells.value(column);
  const [first, ...others] = Array.isArray(cell) ? cell : (itemsOf(cell) ?? [cell]);
  if (others.length > 0) throw cells.error(`"${column}" holds several images, and a task takes one attachment.`);
  const value: unknown = isObject(first)
    ? (first.bytes ?? first.path ?? first.src ?? ("bytes" in first ? "" : first))
    : first;
  if (value instanceof Uint8Array) return value.length > 0 ? Buffer.from(value) : undefined;
  if (value === undefined || value === null) return undefined;
  if (typeof value !== "string")
    throw cells.error(`"${column}" holds no image. To ignore it, add --columns image=none.`);
  const text = value.trim();
  const [head = ""] = /^data:[^,]{0,100};base64,/i.exec(text) ?? [];
  const isBase64 = head || (text.length >= MIN_BASE64_CHARS && !/[^A-Za-z\d+/=\s]/.test(text));
  return isBase64 ? Buffer.from(text.slice(head.length), "base64") : text || undefined;
}

/** By its content. */
export async function imageName(bytes: Buffer, cells: Cells, column: string | undefined): Promise<string> {
  const found = await (await import("file-type")).fileTypeFromBuffer(bytes).catch(() => undefined);
  const extension = bytes.subarray(0, 1000).includes("<svg") ? "svg" : found?.ext;
  if (extension) return `image.${extension}`;
  throw cells.error(`"${column}" holds no image of a known format. To ignore it, add --columns image=none.`);
}
