import { randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { mapValues, pickBy } from "es-toolkit";
import express from "express";
import { messageOf } from "../../../core/contract/errors.js";
import type { ModelInfo } from "../../../core/contract/profile.js";
import { listen } from "../../../core/net/listen.js";
import { refuseForeignHost } from "../../../core/net/request-guards.js";
import { type Api, ROUTES } from "../../../core/settings/model.js";
import { isRecord, recordOf } from "../../../core/text/json.js";
import { fromGemini, GEMINI_ROUTE } from "./gemini.js";
import { sendError, sendJson } from "./send.js";
import type { MeterSession } from "./session.js";

export interface AttemptServer {
  /** Without `/v1`. It holds the key, for agents that send theirs only to hosts that they know. */
  url: string;
  key: string;
  close(): Promise<void>;
}

const PASSED_HEADER = /^(anthropic-(version|beta)|openai-beta)$/;
const SERVED = `The meter serves POST ${Object.values(ROUTES).join(", ")}, Gemini's generateContent, and GET /models.`;

/** One attempt's own endpoint on loopback, with a key that is of no use elsewhere or later. */
export async function serveAttempt(session: MeterSession, info: ModelInfo): Promise<AttemptServer> {
  const token = randomBytes(16).toString("hex");
  const key = `sk-meter-${token}`;

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url = "", headers } = request;
    const refusal = refuseForeignHost(request);
    if (refusal) return sendError(response, refusal.status, "The meter answers only at the address that it gave.");
    const proofs = [url, headers.authorization, headers["x-api-key"], headers["x-goog-api-key"]];
    if (!proofs.some((proof) => proof?.includes(token))) return sendError(response, 401, "This is not the task's key.");
    // Anthropic's clients add `/v1` to a URL that may have it already.
    const [path = ""] = url.replace(`/${token}`, "").split("?");
    const route = path.replace(/^(\/v1(beta)?)+(\/openai)?|\/$/g, "");
    if (method === "GET" && route.startsWith("/models")) return sendJson(response, 200, modelsJson(info, route));
    const api = (Object.keys(ROUTES) as Api[]).find((name) => ROUTES[name] === route);
    const [, geminiMethod] = GEMINI_ROUTE.exec(route) ?? [];
    if (method !== "POST" || !(api || geminiMethod)) return sendError(response, 404, SERVED);
    const body = await bodyOf(request, response);
    if (!isRecord(body)) return sendError(response, 400, "The request is not a JSON object.");
    if (!api) return session.handle(fromGemini(body, geminiMethod !== "generateContent"), response);
    const passed = pickBy(headers, (_, name) => PASSED_HEADER.test(String(name)));
    await session.handle({ api, body, headers: mapValues(passed, String) }, response);
  }

  const server = await listen((request, response) => {
    handle(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else sendError(response, Number(recordOf(error).status) || 500, messageOf(error));
    });
  });
  return { url: `${server.url}/${token}`, key, close: server.close };
}

/** It undoes gzip, deflate and Brotli. Its errors have a `status`. */
const parseBody = express.json({ limit: "64mb", type: () => true });

function bodyOf(request: IncomingMessage & { body?: unknown }, response: ServerResponse): Promise<unknown> {
  return new Promise((resolve, reject) =>
    parseBody(request, response, (error) => (error ? reject(error) : resolve(request.body))),
  );
}

/** Agents look here for the model's window, under OpenRouter's name for it or vLLM's. */
function modelsJson({ name, window, window_guessed }: ModelInfo, route: string): string {
  const model = {
    id: name,
    object: "model",
    ...(!window_guessed && { context_length: window, max_model_len: window }),
  };
  return JSON.stringify(route === "/models" ? { object: "list", data: [model] } : model);
}
