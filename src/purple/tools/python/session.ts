import { addAbortListener } from "node:events";
import { mapValues } from "es-toolkit";
import pLimit from "p-limit";
import { alongside } from "../../../core/attempt/context.js";
import { GaiaError } from "../../../core/contract/errors.js";
import type { PastCall, ToolContext, ToolResult } from "../../../core/contract/tool.js";
import { makeScratchFolder, removeFolder } from "../../../core/process/scratch.js";
import { Scope } from "../../../core/process/waiting.js";
import type { Sandbox } from "../../../core/sandbox/launcher.js";
import type { CodeAccess } from "../kit.js";
import { type CodeFunction, codeFunctions, Figures, reachesWeb, type ViewFile } from "./functions.js";
import { type Handlers, Interpreter, SLOW_CODE_ADVICE } from "./interpreter.js";

export interface Session {
  /** What the code printed and showed. An error in the code is part of that; only an abort rejects. */
  run(code: string, context: ToolContext): Promise<ToolResult>;
  /** Runs earlier code again without the web. False, and with no variables, if any asks for the web or prints otherwise. */
  restore(cells: PastCall<string>[], context: ToolContext): Promise<boolean>;
  close(): Promise<void>;
}

const LOSS = "Its variables and imports are lost; files are kept.";
/** A longer output is cut where the model's window says. */
const COMPARED_CHARS = 1000;

export interface SessionOptions {
  sandbox: Sandbox;
  access: CodeAccess;
  view: ViewFile;
}

/** One task's Python. An interpreter that ends is replaced at the next call, and the model is told once. */
export async function openSession({ sandbox, access, view }: SessionOptions, first: ToolContext): Promise<Session> {
  const temp = await makeScratchFolder("python");
  const inTurn = pLimit(1);
  const figures = new Figures();
  // A background thread asks between calls too, and then the last call's context serves.
  let latest = first;
  let offline: { wasAsked: boolean } | undefined;
  const handlers = mapValues(codeFunctions(access, figures), handlerOf);
  let current: Interpreter | undefined;
  let closed = false;

  /** A request is aborted when its task is, and when the interpreter that made it ends. */
  function handlerOf(run: CodeFunction, name: string): Handlers[string] {
    return async (input, ended) => {
      if (offline && reachesWeb(name)) {
        offline.wasAsked = true;
        throw new GaiaError("Code that is run again has no web.");
      }
      using scope = new Scope(latest.signal);
      using _onEnd = addAbortListener(ended, () => scope.abort(ended.reason));
      return await alongside({ ...latest, signal: scope.signal }, (own) => run(input, own));
    };
  }

  async function run(code: string, context: ToolContext): Promise<ToolResult> {
    const { maxChars, signal, workspace } = context;
    const before = current?.stopReason ? `Before this call: ${lossNotice(current)}\n` : "";
    if (before) await current?.stop();
    signal.throwIfAborted();
    if (closed) throw new GaiaError("The task is over, so its Python has ended.");
    latest = context;
    const interpreter = current && !before ? current : new Interpreter(sandbox, workspace.folder, temp, handlers);
    current = interpreter;
    const { output, failed } = await interpreter.run(code, context);
    signal.throwIfAborted();
    const lost = interpreter.stopReason ? lossNotice(interpreter) : "";
    if (lost) {
      await interpreter.stop();
      current = undefined;
    }
    const { text: shown, images } = await figures.take(view, { ...context, maxChars: maxChars >> 1 });
    const after = [shown, lost].filter(Boolean).join("\n");
    const printed = output.text(maxChars - before.length - (after ? after.length + 1 : 0)).trimEnd();
    const text = [printed, after].filter(Boolean).join("\n") || "No output. Use print() to see a value.";
    return { text: before + text, failed, ...(images.length > 0 && { images }) };
  }

  async function restore(cells: PastCall<string>[], context: ToolContext): Promise<boolean> {
    // After such a call the variables were gone, and it would take as long again.
    if (cells.some(({ output }) => output.includes(LOSS))) return false;
    const interpreter = new Interpreter(sandbox, context.workspace.folder, temp, handlers);
    [current, latest, offline] = [interpreter, context, { wasAsked: false }];
    let isSame = true;
    for (const cell of cells) {
      const { output, failed } = await interpreter.run(cell.input, context);
      const printed = output.text(context.maxChars).trimEnd();
      isSame = !offline.wasAsked && failed === cell.failed && (failed || startsAlike(cell.output, printed));
      if (!isSame) break;
    }
    if (!isSame) await interpreter.stop();
    [current, offline] = [isSame ? interpreter : undefined, undefined];
    figures.clear();
    return isSame;
  }

  return {
    run: (code, context) => inTurn(run, code, context),
    restore,
    async close(): Promise<void> {
      closed = true;
      await current?.stop();
      await removeFolder(temp);
    },
  };
}

/** A result goes on after what was printed, with its figures. An object's address differs each time. */
function startsAlike(result: string, printed: string): boolean {
  const plain = (text: string): string => `${text}\n`.replace(/0x[\da-f]{6,}/g, "").slice(0, COMPARED_CHARS);
  return printed === "" || plain(result).startsWith(plain(printed));
}

function lossNotice({ stopReason, overran }: Interpreter): string {
  return `Python ${stopReason}. ${LOSS}${overran ? ` ${SLOW_CODE_ADVICE}` : ""}`;
}
