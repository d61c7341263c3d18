/**
 * Files of the Hugging Face Hub, in the cache that its Python tools share.
 * Without the network: `cachedSnapshots`, then `cachedFile`. With it: `latestSnapshot`, `listFiles`, then `cacheFile`.
 */
export { cachedFile, cachedSnapshots, repoFolder, snapshotPath } from "./cache.js";
export { type Hub, type HubOptions, openHub, type Repo, type Snapshot } from "./client.js";
export { cacheFile } from "./download.js";
export { HubError, type HubFault } from "./errors.js";
export { checkAccess, type HubFile, latestSnapshot, listFiles } from "./lookup.js";
