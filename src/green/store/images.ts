import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { EventOf } from "../../core/contract/trace.js";
import { imageHash } from "../../core/contract/transcript.js";
import { writeWhole } from "./files.js";

type ImageEvent = EventOf<"image">;

/** Any other type, such as SVG, could run a script when it is opened, so it is stored as plain bytes. */
const extensions = new Map([
  ["image/png", "png"],
  ["image/jpeg", "jpg"],
  ["image/webp", "webp"],
  ["image/gif", "gif"],
]);

export const IMAGE_NAME = /^[\da-f]{64}\.(png|jpg|webp|gif|bin)$/;

export function imageName({ hash, mediaType }: ImageEvent): string {
  return `${hash}.${extensions.get(mediaType) ?? "bin"}`;
}

export function imagePath(dir: string, name: string): string {
  return join(dir, "images", name);
}

/** Moves an image's bytes into a file named by their hash, and gives the event without them. */
export function storeImage(dir: string, { data, ...event }: ImageEvent): ImageEvent {
  if (data === undefined) return event;
  const stored = { ...event, hash: imageHash(data) };
  const path = imagePath(dir, imageName(stored));
  if (!existsSync(path)) writeWhole(path, Buffer.from(data, "base64"));
  return stored;
}

/** Undefined when the file has been removed. */
export function readImage(dir: string, event: ImageEvent): Buffer | undefined {
  const path = imagePath(dir, imageName(event));
  return existsSync(path) ? readFileSync(path) : undefined;
}
