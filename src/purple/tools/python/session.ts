import pLimit from "p-limit";
import { GaiaError } from "../../../core/contract/errors.js";
import type { ToolResult } from "../../../core/contract/tool.js";
import { makeScratchFolder, removeFolder } from "../../../core/process/scratch.js";
import { Interpreter } from "./interpreter.js";
import type { Sandbox } from "./launcher.js";

export interface Session {
  /** What the code printed, within `maxChars`. An error in the code is part of that; only an abort rejects. */
  run(code: string, maxChars: number, signal: AbortSignal): Promise<ToolResult>;
  close(): Promise<void>;
}

/** One task's Python. An interpreter that ends is replaced at the next call, and the model is told once. */
export async function openSession(sandbox: Sandbox, folder: string): Promise<Session> {
  const temp = await makeScratchFolder("python");
  const inTurn = pLimit(1);
  let current: Interpreter | undefined;
  let closed = false;

  async function run(code: string, maxChars: number, signal: AbortSignal): Promise<ToolResult> {
    const before = current?.fate ? `Before this call: ${loss(current.fate)}\n` : "";
    if (before) await current?.stop();
    signal.throwIfAborted();
    if (closed) throw new GaiaError("The task is over, so its Python has ended.");
    const interpreter = current && !before ? current : new Interpreter(sandbox, folder, temp);
    current = interpreter;
    const { output, failed } = await interpreter.run(code, signal);
    signal.throwIfAborted();
    const after = interpreter.fate ? `\n${loss(interpreter.fate)}` : "";
    if (after) {
      await interpreter.stop();
      current = undefined;
    }
    const printed = output.text(maxChars - before.length - after.length).trimEnd();
    const said = printed === "" ? after.trimStart() || "No output. Use print() to see a value." : printed + after;
    return { text: before + said, failed };
  }

  return {
    run: (code, maxChars, signal) => inTurn(run, code, maxChars, signal),
    async close(): Promise<void> {
      closed = true;
      await current?.stop();
      await removeFolder(temp);
    },
  };
}

function loss(fate: string): string {
  return `Python ${fate}. Its variables and imports are lost; files are kept.`;
}
