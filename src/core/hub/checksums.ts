import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { sizeOf } from "./cache.js";

/** As the Hub gives it: the SHA-256 of a large file, and Git's hash of a small one. */
export async function checksumOf(path: string, kind: "sha256" | "git", signal?: AbortSignal): Promise<string> {
  const hash = kind === "git" ? createHash("sha1").update(`blob ${await sizeOf(path)}\0`) : createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20, signal })) hash.update(chunk);
  return hash.digest("hex");
}
