import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, onTestFinished } from "vitest";
import { browserSettings } from "../../../../src/core/settings/browser.js";
import { ChromiumLease } from "../../../../src/purple/tools/browser/chromium.js";
import { browser } from "../../../../src/purple/tools/browser/tool.js";
import { tempFolder } from "../../../support/files.js";
import { serve } from "../../../support/http.js";
import { hostOf, purpleOf } from "../../../support/settings.js";
import { modelInfo, toolContext } from "../../../support/tools.js";

export const machine = { PATH: process.env.PATH, HOME: process.env.HOME, GAIA_CHROMIUM: process.env.GAIA_CHROMIUM };
export const { chromium } = browserSettings(purpleOf(machine));

/** Keeps one Chromium for all the tests of a file. */
export function shareChromium() {
  const lease = chromium && new ChromiumLease(chromium, hostOf(machine));
  afterAll(() => lease?.release());
}

/** The browser tool in an attempt of its own, allowed to reach the given servers. */
export async function browse(allowed, { env = {}, vision = false, ...options } = {}) {
  const GAIA_ALLOW_HOSTS = allowed.map((server) => server.url ?? server).join(",");
  const offer = await browser({
    settings: purpleOf({ ...machine, GAIA_ALLOW_HOSTS, ...env }),
    model: { ...modelInfo, vision },
  });
  onTestFinished(() => offer.close());
  const context = await toolContext(options);
  const call = (action, rest = {}) => offer.tool.run(offer.tool.input.parse({ action, ...rest }), context);
  return { call, context, open: (url) => call("open", { url }) };
}

/** Serves pages by path: HTML, or a function that answers by itself. */
export function site(pages) {
  return serve((request, response) => {
    const page = pages[new URL(request.url, "http://site").pathname];
    if (typeof page === "function") return void page(request, response);
    return response.writeHead(page ? 200 : 404, { "content-type": "text/html; charset=utf-8" }).end(page ?? "Missing");
  });
}

export const redirectTo = (location) => (_request, response) => response.writeHead(302, { location }).end();

export function refOf(snapshot, name) {
  const ref = snapshot.split(`"${name}" [`)[1]?.split("]")[0];
  if (!ref) throw new Error(`No control "${name}" in:\n${snapshot}`);
  return ref;
}

/** A stand-in for the program that records each start's pid and environment, then runs `rest`. */
export function recorder(rest = `exec "${chromium}" "$@"`) {
  const folder = tempFolder();
  const [program, pids, env] = ["chromium", "pids", "env"].map((name) => join(folder, name));
  writeFileSync(program, `#!/bin/sh\necho $$ >> "${pids}"\nenv > "${env}"\n${rest}\n`, { mode: 0o755 });
  return {
    program,
    pids: () => (existsSync(pids) ? readFileSync(pids, "utf8").trim().split("\n").map(Number) : []),
    env: () => readFileSync(env, "utf8"),
  };
}
