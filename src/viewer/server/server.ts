import { randomBytes } from "node:crypto";
import { lstatSync, readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { extname } from "node:path";
import { attempt } from "es-toolkit";
import express, { type NextFunction, type Request, type RequestHandler, type Response } from "express";
import { GaiaError, messageOf, UsageError } from "../../core/contract/errors.js";
import { type Listening, listen } from "../../core/net/listen.js";
import { isLoopbackName, isSameToken, refuseForeignHost, requestedName } from "../../core/net/request-guards.js";
import { IMAGE_NAME, imagePath } from "../../green/store/traces.js";
import type { Analysis } from "../analysis.js";
import { MAX_RUNS, type PageData } from "../data.js";
import { documentEnd, documentStart } from "../document.js";
import { linesOf, runsPage } from "../page-data.js";
import { taskData } from "../task-data.js";
import { Catalog, listPage } from "./catalog.js";
import { searchRuns } from "./search.js";

interface ViewerOptions {
  host?: string;
  port?: number;
  token?: string | undefined;
}

const HEADERS = {
  "Cache-Control": "no-store",
  "Content-Security-Policy": "frame-ancestors 'none'",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
};
/** How long a page waits for unread traces. A short run's are ready by then, and a long run's follow. */
const TRACE_WAIT_MS = 100;

class NotFound extends GaiaError {}

/** Serves the runs under `dir`, or the run that it is. It only ever reads. */
export async function serveViewer(dir: string, options: ViewerOptions = {}): Promise<Pick<Listening, "url" | "close">> {
  const { host = "127.0.0.1", port, token } = options;
  if (!isLoopbackName(host) && !token) {
    throw new UsageError(
      `Runs hold gated text, so --host ${host} needs a token. Set GAIA_AUTH_TOKEN, or leave --host out.`,
    );
  }
  const catalog = new Catalog(dir);
  const app = express().disable("x-powered-by").disable("etag");
  const addressToken = randomBytes(16).toString("hex");
  app.use(guard(host, token), underToken(addressToken));
  app.get(["/", "/run"], async (request, response) => {
    const page = await pageFor(catalog, request).catch((error: unknown): PageData => {
      response.status(statusOf(error));
      return { kind: "problem", message: messageOf(error) };
    });
    response.send(documentStart(page) + documentEnd());
  });
  app.get("/data", async (request, response) => response.json(await pageFor(catalog, request)));
  app.get("/task", (request, response) => {
    const [analyses, query] = [analysesFor(catalog, request), queryOf(request)];
    const line = linesOf(analyses).find(({ key }) => key === query.get("id"));
    if (!line) throw new NotFound("These runs have no such task.");
    response.json(taskData(analyses, line, query.get("repeat")?.split(",").map(Number)));
  });
  app.get("/search", async (request, response) => {
    const [analyses, query] = [analysesFor(catalog, request), queryOf(request).get("search") ?? ""];
    // A caller that leaves ends the search.
    response.json(await searchRuns(analyses, query, () => response.destroyed));
  });
  app.get("/image", (request, response) => {
    const [folders, name] = [foldersFor(catalog, request), queryOf(request).get("name") ?? ""];
    const paths = IMAGE_NAME.test(name) ? folders.map((dir) => imagePath(dir, name)) : [];
    // A run folder may have come from someone else, so a link in it is not followed.
    const path = paths.find((each) => lstatSync(each, { throwIfNoEntry: false })?.isFile());
    if (!path) throw new NotFound("These runs have no such image.");
    response.type(extname(name)).send(readFileSync(path));
  });
  app.use((_, response) => refuse(response, 404, "There is no such page."));
  app.use((error: unknown, _request: Request, response: Response, _next: NextFunction) =>
    response.headersSent ? response.destroy() : refuse(response, statusOf(error), messageOf(error)),
  );
  const server = await listen(app, port, host);
  // The runs are read before the browser asks. If that fails, the request meets the same error, and shows it.
  attempt(() => documentStart(listPage(catalog)));
  return {
    url: `${server.url}/${addressToken}/`,
    close(): Promise<void> {
      catalog.close();
      return server.close();
    },
  };
}

/** A browser asks for the token as a password, which keeps it out of addresses. A program may send it as a bearer. */
function guard(host: string, token: string | undefined): RequestHandler {
  return (request, response, next) => {
    response.set(HEADERS);
    if (!isOwnHost(request, { host })) return refuse(response, 403, "Open the viewer by the address that it printed.");
    const [, scheme = "", value = ""] = /^(Basic|Bearer)\s+(\S.*)$/i.exec(request.headers.authorization ?? "") ?? [];
    const login = Buffer.from(value, "base64").toString();
    if (!token || isSameToken(/basic/i.test(scheme) ? login.replace(/^[^:]*:/, "") : value, token)) return next();
    response.set("WWW-Authenticate", 'Basic realm="gaia view", charset="UTF-8"');
    refuse(response, 401, "Give the viewer's GAIA_AUTH_TOKEN as the password, with any user name.");
  };
}

/**
 * An agent that is evaluated on this machine can reach loopback, and runs hold the gold. So all data lies under a token
 * in the path, which the page's relative links keep. A cookie would also go to every other port of the same host.
 */
function underToken(token: string): RequestHandler {
  return (request, response, next) => {
    const [, given = "", rest = ""] = /^\/([^/?]*)(.*)$/s.exec(request.url) ?? [];
    if (!isSameToken(given, token))
      return refuse(response, request.path === "/" ? 200 : 401, "Open the whole address that gaia view printed.");
    if (!rest.startsWith("/")) return response.redirect(`${token}/${rest}`);
    request.url = rest.replace(/^\/+/, "/");
    next();
  };
}

function refuse(response: Response, status: number, message: string): void {
  response.status(status).type("text").send(message);
}

function statusOf(error: unknown): number {
  return error instanceof NotFound ? 404 : error instanceof UsageError ? 400 : 500;
}

function queryOf(request: Request): URLSearchParams {
  return new URL(request.originalUrl, "http://localhost").searchParams;
}

function foldersFor(catalog: Catalog, request: Request): string[] {
  const folders = catalog.folders();
  const given = queryOf(request).getAll("run");
  const names = given.length === 0 && catalog.isOneRun ? [...folders.keys()] : given;
  if (names.length === 0 || names.length > MAX_RUNS)
    throw new UsageError(
      `One page compares from 1 to ${MAX_RUNS} runs, not ${names.length}. gaia compare takes any number.`,
    );
  return names.map((name) => {
    const dir = folders.get(name);
    if (!dir) throw new NotFound(`There is no run "${name}" in ${catalog.root}.`);
    return dir;
  });
}

function analysesFor(catalog: Catalog, request: Request): Analysis[] {
  return foldersFor(catalog, request).map((dir, at) => catalog.analyse(dir, at, true));
}

async function pageFor(catalog: Catalog, request: Request): Promise<PageData> {
  if (!catalog.isOneRun && !queryOf(request).has("run")) return listPage(catalog);
  const analyses = analysesFor(catalog, request);
  const hasReadMore = await catalog.settle(TRACE_WAIT_MS);
  const page = runsPage(hasReadMore ? analysesFor(catalog, request) : analyses, false);
  return { ...page, served: catalog.isOneRun ? "alone" : "listed" };
}

/** Beyond loopback, the viewer answers only to an IP address or a name of this machine. */
export function isOwnHost(request: IncomingMessage, { host }: { host: string }): boolean {
  if (refuseForeignHost(request, { host })) return false;
  const name = requestedName(request);
  const ownNames = ["localhost", host, hostname(), `${hostname()}.local`].map((own) => own.toLowerCase());
  return isIP(name.replace(/^\[|\]$/g, "")) !== 0 || ownNames.includes(name);
}
