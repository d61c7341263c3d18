import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { GaiaError } from "../core/contract/errors.js";
import { packagePath } from "../core/process/package.js";
import type { PageData } from "./data.js";

const require = createRequire(import.meta.url);

/** A page with its first markup, which needs no script, and the data from which the script takes over. */
export function documentStart(page: PageData): string {
  const render: (page: PageData) => { title: string; body: string } = require(built("render.cjs")).render;
  const { title, body } = render(page);
  const digest = hash("sha256", readFileSync(built("main.js")), "base64");
  const sources = page.kind === "runs" && !page.served ? "img-src data:" : "img-src 'self' data:; connect-src 'self'";
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${digest}'; ${sources}; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}"><link rel="icon" href="data:,">${title}
<style>${readFileSync(built("style.css"), "utf8")}</style></head>
<body><div id="page">${body}</div>\n${jsonBlock("data", JSON.stringify(page))}`;
}

export function jsonBlock(id: string, json: string): string {
  return `<script type="application/json" id="${id}">${json.replaceAll("<", "\\u003c")}</script>\n`;
}

export function documentEnd(): string {
  return `<script type="module">${readFileSync(built("main.js"), "utf8")}</script>\n</body>\n</html>\n`;
}

/** What `npm run bundle` makes of `browser/`. */
function built(name: string): string {
  const path = packagePath(`dist/browser/${name}`);
  if (!existsSync(path)) throw new GaiaError(`${path} is missing. Run \`npm run build\` in ${packagePath("")}.`);
  return path;
}
