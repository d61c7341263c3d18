import { randomUUID } from "node:crypto";
import express, { type Express, type NextFunction, type Request, type Response } from "express";
import { messageOf } from "../../core/contract/errors.js";
import { refuseBrowsers } from "../../core/net/request-guards.js";
import { packageVersion } from "../../core/process/package.js";
import type { Engine } from "./engine.js";
import type { Completion } from "./generate.js";
import { parseChatRequest, RequestError } from "./request.js";

const MAX_BODY_SIZE = "16mb";

/** The part of llama-server's HTTP interface that an agent needs. */
export function modelApp(engine: Engine): Express {
  const app = express().disable("x-powered-by");
  app.use((request, _response, next) => {
    const refusal = refuseBrowsers(request);
    next(refusal && new RequestError(refusal.message, refusal.status, "permission_error"));
  });
  app.get(["/health", "/v1/health"], (_, response) => response.json({ status: "ok" }));
  app.get(["/models", "/v1/models"], (_, response) => {
    const model = { id: engine.name, object: "model", created: 0, owned_by: "gaia-model" };
    response.json({ object: "list", data: [model] });
  });
  app.get("/props", (_, response) => response.json(props(engine)));
  app.post(
    ["/chat/completions", "/v1/chat/completions"],
    express.json({ limit: MAX_BODY_SIZE, type: () => true }),
    (request, response) => chat(engine, request.body, response),
  );
  app.use(({ method, path }) => {
    throw new RequestError(`There is no ${method} ${path}. Use POST /v1/chat/completions.`, 404, "not_found_error");
  });
  return app.use(sendError);
}

function props(engine: Engine): object {
  return {
    default_generation_settings: { n_ctx: engine.window },
    total_slots: 1,
    chat_template_caps: { supports_tools: false, supports_tool_calls: false },
    modalities: { vision: false, audio: false },
    model_path: engine.path,
    model_alias: engine.name,
    build_info: `gaia-model ${packageVersion()} (${engine.build})`,
  };
}

async function chat(engine: Engine, body: unknown, response: Response): Promise<void> {
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const request = parseChatRequest(body);
  const write = await engine.accept(request);
  const head = { id: `chatcmpl-${randomUUID()}`, created: Math.floor(Date.now() / 1000), model: engine.name };

  if (!request.stream) {
    const reply = await write({ signal: gone.signal, onText: () => {} });
    const choice = { index: 0, message: { role: "assistant", content: reply.text }, finish_reason: reply.finishReason };
    response.json({ ...head, object: "chat.completion", choices: [choice], ...counts(reply) });
    return;
  }

  const send = (fields: object): boolean =>
    response.write(event({ ...head, object: "chat.completion.chunk", ...fields }));
  const change = (delta: object, finish_reason: string | null = null): object => ({
    choices: [{ index: 0, delta, finish_reason }],
  });
  response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" });
  send(change({ role: "assistant", content: "" }));
  const reply = await write({ signal: gone.signal, onText: (content) => send(change({ content })) });
  send({ ...change({}, reply.finishReason), timings: reply.timings });
  if (request.stream_options?.include_usage) send({ choices: [], ...counts(reply) });
  response.end("data: [DONE]\n\n");
}

function counts({ timings }: Completion): object {
  const prompt = timings.cache_n + timings.prompt_n;
  const usage = {
    prompt_tokens: prompt,
    completion_tokens: timings.predicted_n,
    total_tokens: prompt + timings.predicted_n,
    prompt_tokens_details: { cached_tokens: timings.cache_n },
  };
  return { usage, timings };
}

function event(data: object): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}

function sendError(thrown: unknown, _request: Request, response: Response, _next: NextFunction): void {
  const { status, type, message, details } = asRequestError(thrown);
  const body = { error: { code: status, message, type, ...details } };
  if (response.headersSent) response.end(event(body));
  else response.status(status).json(body);
}

function asRequestError(error: unknown): RequestError {
  if (error instanceof RequestError) return error;
  // The body parser's errors carry a status.
  const { status } = Object(error);
  if (status >= 400 && status < 500) return new RequestError(`Cannot read the body: ${messageOf(error)}`, status);
  return new RequestError(messageOf(error), 500, "server_error");
}
