import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { GaiaError } from "../core/contract/errors.js";
import { packagePath } from "../core/process/package.js";
import { type Html, html } from "./html.js";

/** `report` reads its data from the file itself. The other two ask the server, and keep themselves up to date. */
export type PageKind = "report" | "run" | "runs";

/** A page up to its `<body>`. */
export function documentStart(title: string, kind: PageKind): Html {
  const digest = createHash("sha256").update(bundle("main.js")).digest("base64");
  const sources = kind === "report" ? "img-src data:" : "img-src 'self' data:; connect-src 'self'";
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${digest}'; ${sources}; base-uri 'none'; form-action 'none'`;
  return html`<!doctype html>
    <html lang="en"><head><meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="icon" href="data:,">
    <title>${title}</title>
    <style>${{ markup: bundle("style.css") }}</style>
    </head><body data-kind="${kind}">`;
}

export function documentEnd(): Html {
  return { markup: `<script type="module">${bundle("main.js")}</script>\n</body>\n</html>\n` };
}

/** What `npm run bundle` makes of `browser/`. */
function bundle(name: string): string {
  const path = packagePath(`dist/browser/${name}`);
  if (!existsSync(path)) throw new GaiaError(`${path} is missing. Run \`npm run build\` in ${packagePath("")}.`);
  return readFileSync(path, "utf8");
}
