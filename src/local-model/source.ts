import { statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { UsageError } from "../core/contract/errors.js";

export interface HubSource {
  kind: "hub";
  /** `owner/name`. */
  repo: string;
  quant?: string;
  /** Unset: the main branch. */
  revision?: string;
}

export type ModelSource = HubSource | { kind: "file" | "folder"; path: string };

/** A GGUF file on this machine, and the name that results record. */
export interface ModelFile {
  name: string;
  path: string;
}

/** Best first. Some mirrors refuse the first. */
export const builtinModels: HubSource[] = [
  { kind: "hub", repo: "unsloth/Qwen3-4B-Instruct-2507-GGUF", quant: "Q4_K_M" },
  { kind: "hub", repo: "HuggingFaceTB/SmolLM2-1.7B-Instruct", revision: "31b70e2e869a7173562077fd711b654946d38674" },
];

/** The models that a user's `--model` stands for, to be tried in turn. */
export function parseSource(given: string): ModelSource[] {
  const text = given.trim();
  if (/^builtin$/i.test(text)) return builtinModels;
  if (/^hf:/i.test(text)) {
    const [, repo, quant] = /^hf:(\w[\w.-]*\/\w[\w.-]*)(?::([\w.-]+))?$/i.exec(text) ?? [];
    if (!repo) throw new UsageError(`"${text}" is not of the form hf:OWNER/REPO or hf:OWNER/REPO:QUANT.`);
    return [{ kind: "hub", repo, quant }];
  }
  const path = resolve(text.replace(/^~(?=[\\/])/, homedir));
  const found = text ? statSync(path, { throwIfNoEntry: false }) : undefined;
  if (found) return [{ kind: found.isDirectory() ? "folder" : "file", path }];
  throw new UsageError(
    `There is no model at ${path}. Give builtin, a .gguf file, hf:OWNER/REPO[:QUANT] or a folder of Llama safetensors.`,
  );
}

export function sizeText(bytes: number): string {
  return bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${Math.ceil(bytes / 1e6)} MB`;
}
