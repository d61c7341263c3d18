import { randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { promisify } from "node:util";
import { mapValues, pickBy } from "es-toolkit";
import express from "express";
import { messageOf, UsageError } from "../../../core/contract/errors.js";
import { definedFacts, type Facts, type ModelInfo } from "../../../core/contract/profile.js";
import { connectEndpoint } from "../../../core/model/connect.js";
import { listen } from "../../../core/net/listen.js";
import { refuseForeignHost } from "../../../core/net/request-guards.js";
import { type Api, modelSettings, ROUTES } from "../../../core/settings/model.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import { isRecord, recordOf } from "../../../core/text/json.js";
import { type Caps, capFacts } from "../../service/caps.js";
import { fromGemini, GEMINI_ROUTE } from "./gemini.js";
import { sendError, sendJson } from "./send.js";
import { MeterSession, type SessionOptions } from "./session.js";
import { upstreamOf } from "./upstream.js";

export interface Meter {
  info: ModelInfo;
  facts: Facts;
  caps: Caps;
  /** The real key, which the command must not be given. */
  secret: string | undefined;
  open(options: SessionOptions): Promise<MeteredAttempt>;
}

export interface MeteredAttempt {
  session: MeterSession;
  variables: Record<string, string>;
  placeholders: Record<"base_url" | "api_key" | "model", string>;
  close(): Promise<void>;
}

const PASSED_HEADER = /^(anthropic-(version|beta)|openai-beta)$/;
/** It undoes gzip, deflate and Brotli. Its errors have a `status`. */
const parseBody = promisify(express.json({ limit: "64mb", type: () => true }));
const SERVED = `The meter serves POST ${Object.values(ROUTES).join(", ")}, Gemini's generateContent, and GET /models.`;

/** Finds out what serves the model that the settings name. It spends no completion. */
export async function connectMeter(settings: PurpleSettings): Promise<Meter> {
  if (modelSettings(settings).baseUrl === undefined)
    throw new UsageError("The meter needs a model's endpoint. Give --base-url, or set a key such as OPENAI_API_KEY.");
  const model = await connectEndpoint(settings, { prices: settings.prices });
  const { info } = model;
  const upstream = upstreamOf(model);
  const { extraBody } = settings;
  return {
    info,
    facts: definedFacts({ meter: true, extra_body: extraBody && JSON.stringify(extraBody), ...capFacts(settings) }),
    caps: settings,
    secret: settings.host.secrets.find((secret) => secret === model.settings.apiKey),
    open: (options) => serveAttempt(new MeterSession(upstream, options), info),
  };
}

/** One attempt's own endpoint on loopback, with a key that is of no use elsewhere or later. */
async function serveAttempt(session: MeterSession, info: ModelInfo): Promise<MeteredAttempt> {
  const token = randomBytes(16).toString("hex");
  const key = `sk-meter-${token}`;

  async function handle(request: IncomingMessage & { body?: unknown }, response: ServerResponse): Promise<void> {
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
    await parseBody(request, response);
    const { body } = request;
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
  // The address holds the token too, for agents that send their key only to hosts that they know.
  const url = `${server.url}/${token}`;
  const base = `${url}/v1`;
  const variables = {
    ...{ OPENAI_BASE_URL: base, OPENAI_API_BASE: base, OPENAI_API_KEY: key },
    ...{ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key },
    ...{ GOOGLE_GEMINI_BASE_URL: url, GEMINI_BASE_URL: url, GEMINI_API_BASE: `${url}/v1beta` },
    ...{ GEMINI_API_KEY: key, GOOGLE_API_KEY: key },
  };
  return { session, variables, placeholders: { base_url: base, api_key: key, model: info.name }, close: server.close };
}

/** Agents look here for the model's window, under OpenRouter's name for it or vLLM's. */
function modelsJson({ name, window, window_guessed }: ModelInfo, route: string): string {
  const size = !window_guessed && { context_length: window, max_model_len: window };
  const model = { id: name, object: "model", ...size };
  return JSON.stringify(route === "/models" ? { object: "list", data: [model] } : model);
}
