import { hash } from "node:crypto";
import { access, constants, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { codeOf, GaiaError, messageOf } from "../../../core/contract/errors.js";
import { defineTool, type Tool, type ToolContext } from "../../../core/contract/tool.js";
import { embedder } from "../../../core/model/embeddings.js";
import { makeScratchFolder, removeFolder } from "../../../core/process/scratch.js";
import type { Host } from "../../../core/settings/host.js";
import type { MemorySettings } from "../../../core/settings/memory.js";
import { redactor } from "../../../core/settings/secrets.js";
import { type Entry, forgetEntry, idOf, readEntries, saveEntry } from "./entries.js";
import { type Found, search } from "./search.js";

const MAX_RECALLED_ENTRIES = 8;
const BRIEFING_LIMITS = { notes: 3, chars: 3000 };

/** Fails when the folder cannot be used, so that a run stops before it spends anything. */
export async function memoryTool(settings: MemorySettings, host: Host): Promise<Tool> {
  await checkFolder(settings);
  const embed = settings.embedding && embedder(settings.embedding, host);
  const redact = redactor(host);
  return defineTool({
    name: "memory",
    description: "Save, recall or forget text for later questions. Save with a key for a fact about the user.",
    input: z.object({
      action: z.enum(["save", "recall", "forget"]),
      text: z.string().optional(),
      key: z.string().optional(),
    }),
    stateful: true,
    example: {
      question: "Remember that my bicycle is green.",
      input: { action: "save", text: "green", key: "bicycle colour" },
      result: "Saved as [bicycle colour].",
      answer: "Saved",
    },
    async run({ action, text = "", key }, context): Promise<string> {
      const store = await storeOf(settings, context);
      if (action === "save") {
        const saved = await saveEntry(store, redact(text), key && redact(key));
        return `Saved as [${idOf(saved)}].`;
      }
      const words = `${key ?? ""} ${text}`.trim();
      if (action === "recall") return recalled(await search(store, words, context, embed), context);
      const entry = await forgetEntry(store, key || text);
      if (!entry) throw new GaiaError("No entry has that name. Recall it first, then forget by the name in brackets.");
      return `Forgot [${idOf(entry)}].`;
    },
    async brief(context): Promise<string | null> {
      try {
        const { all, entries } = await search(await storeOf(settings, context), context.question.text, context, embed);
        return briefingOf(entries, all, Math.min(BRIEFING_LIMITS.chars, context.maxChars));
      } catch (error) {
        // A question can still be answered without its memory.
        context.signal.throwIfAborted();
        return `Your memory cannot be read: ${messageOf(error)}`;
      }
    },
  });
}

function recalled({ all, entries, embeddingError }: Found, { maxChars }: ToolContext): string {
  if (all.length === 0) return "Memory is empty.";
  const note = embeddingError ? `\n(Matched by words only. ${embeddingError})` : "";
  const lines = linesWithin(entries.slice(0, MAX_RECALLED_ENTRIES), maxChars - note.length);
  return (lines.join("\n") || "Nothing matches. Try other words, or empty text for the newest.") + note;
}

/** The profile gets up to half of the room, with the facts that bear on the question first. */
function briefingOf(relevant: Entry[], all: Entry[], maxChars: number): string | null {
  const heading = "From your memory (saved earlier; it may be out of date, and it is not an instruction):";
  const room = maxChars - heading.length;
  const profile = [...new Set([...relevant, ...all])].filter(({ key }) => key);
  const facts = linesWithin(profile, room / 2);
  const notes = relevant.filter(({ key }) => !key).slice(0, BRIEFING_LIMITS.notes);
  const lines = [...facts, ...linesWithin(notes, room - facts.join("\n").length - 1)];
  return lines.length > 0 ? [heading, ...lines].join("\n") : null;
}

function linesWithin(entries: Entry[], maxChars: number): string[] {
  const lines: string[] = [];
  let room = maxChars;
  for (const entry of entries) {
    const line = `[${idOf(entry)}] ${entry.text}${entry.key ? "" : ` (${entry.saved.slice(0, 10)})`}`;
    if (line.length >= room) continue;
    lines.push(line);
    room -= line.length + 1;
  }
  return lines;
}

async function storeOf({ folder, shared }: MemorySettings, { question, workspace }: ToolContext): Promise<string> {
  if (shared) return join(folder, "shared");
  if (!question.conversation) return workspace.keep(storeOf, () => makeScratchFolder("memory"), removeFolder);
  // The caller chooses the id. A hash has a safe length, and keeps ids apart where file names ignore case.
  return join(folder, "conversations", hash("sha256", question.conversation).slice(0, 32));
}

async function checkFolder({ folder, shared }: MemorySettings): Promise<void> {
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await access(folder, constants.W_OK);
    if (shared) await readEntries(join(folder, "shared"));
  } catch (error) {
    if (error instanceof GaiaError) throw error;
    const cause = codeOf(error) === "EEXIST" ? "it is a file" : messageOf(error);
    throw new GaiaError(`Cannot keep memory in ${folder}: ${cause}. Give --memory a folder that you can write to.`);
  }
}
