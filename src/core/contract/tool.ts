import type { z } from "zod";
import type { AttemptContext } from "./attempt.js";
import type { Question } from "./solver.js";

/** One attempt's folder, and whatever its tools keep between calls. */
export interface Workspace {
  /** An absolute path without links. Attachments are at its top. It is removed after the attempt. */
  folder: string;
  /** Creates a value on first use, such as a Python session or a browser context, and closes it after the attempt. */
  keep<T>(key: object, create: () => Promise<T>, close?: (value: T) => Promise<void> | void): Promise<T>;
}

export interface ToolContext extends AttemptContext {
  question: Question;
  workspace: Workspace;
  /** The most text that a result may hold. The loop cuts what is longer, so a tool that pages must stay within it. */
  maxChars: number;
  /** The model's call, and its place among its step's calls. */
  call?: { id: string; step: number; index: number };
}

export interface Image {
  mediaType: string;
  bytes: Uint8Array;
}

/** Return images only to a model that has vision. */
export interface ToolResult {
  text: string;
  images?: Image[];
  /** Counts the call as failed, as throwing does, but the model gets the text as it is. */
  failed?: boolean;
}

/** An invented exchange that shows a model without native tool calls how the tool is used. */
export interface WorkedExample {
  question: string;
  /** Both are left out to show when the tool is not needed. */
  input?: Record<string, unknown>;
  result?: string;
  /** A second call. The example is shown only where that tool is offered too. */
  next?: { tool: string; input: Record<string, unknown>; result: string };
  answer: string;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  /** Keep it flat, with no patterns or length limits: llama-server refuses the whole request over one awkward schema. */
  input: Input;
  /** A thrown error's message goes back to the model as the result. */
  run(input: z.output<Input>, context: ToolContext): Promise<string | ToolResult> | string | ToolResult;
  /** What a tiny model is shown instead. Its calls are still parsed by `input`, so the fields must be a subset. */
  short?: { description?: string; input?: z.ZodObject };
  example?: WorkedExample | WorkedExample[];
  /** Text for the first message, such as what memory holds on this question. */
  brief?(context: ToolContext): Promise<string | null>;
  /** Calls depend on the ones before (a session, a browser): they run in order, and the same call twice is no loop. */
  stateful?: boolean;
  /** What it does with the task's files. Within a step, a call that writes them keeps its order with all that use them. */
  files?: "reads" | "writes";
  /** Its results come from no outside source, and may repeat the question. */
  skipsLeakGuard?: boolean;
  /** A call has no side effect, so one that a stop cut off is simply made again. */
  repeatable?: boolean;
  /** When an attempt goes on after a stop, brings back what these calls left. Gives what the model must know of the rest. */
  restore?(calls: PastCall<z.output<Input>>[], context: ToolContext): Promise<string | undefined> | string | undefined;
}

export interface PastCall<Input> {
  input: Input;
  output: string;
  failed: boolean;
}

/** Infers `run`'s argument from the schema. */
export function defineTool<Input extends z.ZodObject>(tool: Tool<Input>): Tool {
  return tool;
}
