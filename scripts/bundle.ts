// Writes the JavaScript in dist/. Packages in `dependencies` are loaded from node_modules, and all others are bundled.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type BuildOptions, build, type OutputFile, type Plugin } from "esbuild";
import { licensesOf } from "./licenses.js";
import { withSharedShapes } from "./spreads.js";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
/** These are dependencies only because our published types name theirs. Bundled, they load sooner. */
const TYPES_ONLY = ["zod", "@a2a-js/sdk"];
const external = Object.keys(manifest.dependencies).filter((name) => !TYPES_ONLY.includes(name));

function filesIn(folder: string): string[] {
  return existsSync(folder)
    ? readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => resolve(folder, name))
    : [];
}

/** The CLI, and each file that the source names as `packagePath("dist/NAME.js")`, to start a process or thread on it. */
function programs(): string[] {
  const named = filesIn("src")
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) => [...readFileSync(file, "utf8").matchAll(/packagePath\("dist\/([^"]+)\.js"\)/g)])
    .map(([, name]) => String(name));
  return [...new Set(["cli/main", ...named])];
}

const wrappers: Plugin = {
  name: "wrappers",
  setup({ onResolve, onLoad }) {
    // Static imports are compiled before any code runs, so a program turns the cache on and then imports itself.
    onResolve({ filter: /^program:/ }, ({ path }) => ({ namespace: "program", path: path.slice("program:".length) }));
    onLoad({ namespace: "program", filter: /./ }, ({ path }) => ({
      contents: `import module from "node:module"; module.enableCompileCache?.(); await import("./src/${path}.ts");`,
      resolveDir: ".",
    }));
    onResolve({ filter: /^[@\w][^:]*$/ }, ({ path, kind, importer }) => {
      // Its tables are half a megabyte, and unbundled it loads them only on demand.
      if (path === "iconv-lite") return { external: true };
      // A bundled package gets the versions that it asked for, so only our own imports are left to node_modules.
      if (!importer.endsWith(".ts")) return undefined;
      if (external.some((name) => `${path}/`.startsWith(`${name}/`))) return { external: true };
      return kind === "dynamic-import" ? { namespace: "lazy", path: `${path}.mjs`, pluginData: path } : undefined;
    });
    // The library exports zod, which would bring in its messages in fifty languages at every start.
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, ({ path }) => ({
      contents: 'export { default as en } from "./en.js";',
      resolveDir: dirname(path),
    }));
    // Split off, a CommonJS package has only a default export. A module that exports `then` chooses what `import()` gives.
    onLoad({ namespace: "lazy", filter: /./ }, ({ pluginData }) => ({
      contents: `import * as library from "${pluginData}"; export const then = (resolve) => resolve(library);`,
      resolveDir: ".",
    }));
  },
};

const common = {
  bundle: true,
  format: "esm",
  write: false,
  metafile: true,
  logLevel: "warning",
} satisfies BuildOptions;
const builds = await Promise.all([
  build({
    ...common,
    // One build, so that a --config module that imports the library gets the CLI's own zod and error classes.
    entryPoints: [{ in: "src/index.ts", out: "index" }, ...programs().map((out) => ({ in: `program:${out}`, out }))],
    outdir: "dist",
    splitting: true,
    // A third less to parse at each start. Names stay, for stack traces.
    minifyWhitespace: true,
    lineLimit: 200,
    chunkNames: "chunks/[name]-[hash]",
    platform: "node",
    target: "node20.19",
    // Bundled CommonJS calls `require` for Node's own modules.
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
    },
    plugins: [wrappers],
  }),
  build({
    ...common,
    entryPoints: ["src/viewer/browser/main.tsx", "src/viewer/browser/style.css"],
    outdir: "dist/browser",
    minify: true,
  }),
  // The same components write a page's first markup. CommonJS, so that a report can load it without waiting.
  build({
    ...common,
    entryPoints: ["src/viewer/browser/render.tsx"],
    outfile: "dist/browser/render.cjs",
    format: "cjs",
  }),
]);

/** A file that has not changed is left alone, since a running program may be about to load it. */
function save({ path, text }: Pick<OutputFile, "path" | "text">): void {
  if (existsSync(path) && readFileSync(path, "utf8") === text) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

const outputs = builds.flatMap(({ outputFiles }) => outputFiles);
const paths = new Set(outputs.map(({ path }) => path));
const forNode = new Set(builds[0].outputFiles);
for (const output of outputs) save(forNode.has(output) ? { ...output, text: withSharedShapes(output.text) } : output);
for (const file of filesIn("dist")) if (file.endsWith(".js") && !paths.has(file)) rmSync(file);
save({
  path: join("dist", "THIRD-PARTY-LICENSES.txt"),
  text: licensesOf(builds.flatMap(({ metafile }) => Object.keys(metafile.inputs))),
});
