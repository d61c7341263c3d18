import { AGENT_CARD_PATH } from "@a2a-js/sdk";
import { agentCardHandler, jsonRpcHandler } from "@a2a-js/sdk/server/express";
import express, { type ErrorRequestHandler, type Request, type RequestHandler, type Response } from "express";
import type { AgentProfile } from "../contract/profile.js";
import { listen } from "../net/listen.js";
import {
  type Refusal,
  refuseBrowsers,
  refuseForeignHost,
  refuseWithoutToken,
  requestedName,
} from "../net/request-guards.js";
import { briefly, sleep } from "../process/waiting.js";
import { agentCard, type CardContent } from "./card.js";
import { type Caller, type TaskRules, Tasks } from "./tasks.js";

/** Where a service listens. By default, a free loopback port. */
export interface ListenOptions {
  host?: string;
  port?: number;
  /** The URL on the card. By default, the one by which the caller asked for the card. */
  cardUrl?: string;
}

export interface Service {
  url: string;
  close(): Promise<void>;
}

export interface AgentOptions extends ListenOptions, TaskRules {
  card: CardContent;
  profile?: () => Promise<AgentProfile>;
  /** Further tasks are refused with 429 until some end. */
  mostTasks: number;
}

const MAX_BODY_MB = 64;
/** The platform waits 30 s for a card, so the card does not wait long for the model's endpoint. */
const PROFILE_WAIT_MS = 3000;
const CARD_MAX_AGE_SECONDS = 60;
const NOT_FOUND = {
  status: 404,
  message: `Not found. The card is at /${AGENT_CARD_PATH}, and JSON-RPC is posted to /.`,
};
const TOO_LARGE = { status: 413, message: `The request is too large: the limit is ${MAX_BODY_MB} MB.` };
const NOT_JSON = { status: 400, code: -32700, message: "The request is not valid JSON." };
const legacyCompat = { enabled: true };

/** Serves an agent over JSON-RPC, to callers of A2A 0.3 and 1.0. */
export async function serveAgent(options: AgentOptions): Promise<Service> {
  const token = options.settings.authToken;
  const tasks = new Tasks(agentCard(options.card, "http://localhost/", false), options);

  const app = express().disable("x-powered-by");
  app.use(guard((request) => refuseForeignHost(request, options) ?? refuseBrowsers(request)));
  app.use([`/${AGENT_CARD_PATH}`, "/.well-known/agent.json"], async (request, response, next) => {
    const profile = options.profile && (await briefly(options.profile(), PROFILE_WAIT_MS));
    const url = options.cardUrl ?? askedUrl(request) ?? `${server.url}/`;
    const card = agentCard(options.card, url, token !== undefined, profile);
    // A card whose profile is not ready will soon change.
    const cache = { maxAge: options.profile && !profile ? 1 : CARD_MAX_AGE_SECONDS };
    agentCardHandler({ agentCardProvider: async () => card, legacyCompat, cache })(request, response, next);
  });
  app.use(guard((request) => refuseWithoutToken(request, token)));
  app.use(express.json({ limit: `${MAX_BODY_MB}mb` }));
  app.use(guard((request) => refuseOverload(request, tasks.count, options.mostTasks)));
  app.use(jsonRpcHandler({ requestHandler: tasks, legacyCompat, userBuilder: async ({ res }) => callerFor(res) }));
  app.use(guard(() => NOT_FOUND));
  app.use(bodyErrors);

  const server = await listen(app, options.port, options.host);
  return {
    url: server.url,
    async close(): Promise<void> {
      server.server.close();
      const wasBusy = tasks.count > 0;
      await briefly(tasks.stop(), 5000);
      // Lets each task's last event reach its caller.
      if (wasBusy) await sleep(50);
      await server.close();
    },
  };
}

function callerFor(response: Response | undefined): Caller {
  // A stream's first event follows its headers at once, so they can share a packet.
  if (response) response.flushHeaders = () => {};
  const onGone: Caller["onGone"] = (callback) => {
    const check = (): void => void (response?.writableFinished || callback());
    if (response?.closed) check();
    else response?.once("close", check);
  };
  return { isAuthenticated: false, userName: "", onGone };
}

function askedUrl(request: Request): string | undefined {
  const url = `http://${request.headers.host}/`;
  return requestedName(request) && URL.canParse(url) ? url : undefined;
}

function refuseOverload(request: Request, running: number, limit: number): Refusal | undefined {
  if (running < limit || !/^(message\/(send|stream)|Send(Streaming)?Message)$/.test(request.body?.method))
    return undefined;
  return {
    status: 429,
    code: -32000,
    message: `This agent is at its limit of ${limit} tasks at once. Try again shortly.`,
  };
}

function guard(refusalFor: (request: Request) => Refusal | undefined): RequestHandler {
  return (request, response, next) => {
    const refusal = refusalFor(request);
    if (refusal) refuse(request, response, refusal);
    else next();
  };
}

function refuse(request: Request, response: Response, { status, message, code = -32600 }: Refusal): void {
  if (status === 401) response.set("WWW-Authenticate", "Bearer");
  if (status === 429) response.set("Retry-After", "1");
  response.status(status).json({ jsonrpc: "2.0", id: request.body?.id ?? null, error: { code, message } });
}

const bodyErrors: ErrorRequestHandler = (error, request, response, _next) =>
  refuse(request, response, error.status === 413 ? TOO_LARGE : NOT_JSON);
