import { randomBytes } from "node:crypto";
import { lstatSync, readFileSync } from "node:fs";
import { extname } from "node:path";
import { attempt } from "es-toolkit";
import express, { type ErrorRequestHandler, type Request, type RequestHandler, type Response } from "express";
import { GaiaError, messageOf, UsageError } from "../../core/contract/errors.js";
import { type Listening, listen } from "../../core/net/listen.js";
import { isLoopbackName, isSameToken } from "../../core/net/request-guards.js";
import { IMAGE_NAME, imagePath } from "../../green/store/traces.js";
import type { Analysis } from "../analysis.js";
import { MAX_RUNS, type PageData } from "../data.js";
import { documentEnd, documentStart } from "../document.js";
import { linesOf, runsPage } from "../page-data.js";
import { taskData } from "../task-data.js";
import { type Access, hasToken, isOwnHost } from "./access.js";
import { Catalog } from "./catalog.js";
import { listPage } from "./run-list.js";
import { searchRuns } from "./search.js";

type ViewerOptions = Partial<Access> & { port?: number };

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
  app.use(guard({ host, token: token || undefined }), underToken(addressToken));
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
  app.use(sendError);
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

function guard(access: Access): RequestHandler {
  return (request, response, next) => {
    response.set({
      "Cache-Control": "no-store",
      "Content-Security-Policy": "frame-ancestors 'none'",
      "Cross-Origin-Resource-Policy": "same-origin",
      "Referrer-Policy": "no-referrer",
      "X-Content-Type-Options": "nosniff",
    });
    if (!isOwnHost(request, access)) return refuse(response, 403, "Open the viewer by the address that it printed.");
    if (hasToken(request, access)) return next();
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

const sendError: ErrorRequestHandler = (error, _request, response, _next) => {
  if (response.headersSent) response.destroy();
  else refuse(response, statusOf(error), messageOf(error));
};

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
