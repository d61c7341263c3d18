// Writes the JavaScript in dist/. Packages in `dependencies` are loaded from node_modules, and all others are bundled.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type BuildOptions, build, transformSync } from "esbuild";
import { type Plugin, rolldown } from "rolldown";
import { startupChunks } from "./chunks.js";
import { licensesOf } from "./licenses.js";
import { withSharedShapes } from "./spreads.js";

interface Built {
  /** The text of each, by its path. */
  files: Record<string, string>;
  inputs: string[];
}

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
/** These are dependencies only because our published types name theirs. Bundled, they load sooner. */
const TYPES_ONLY = ["zod", "@a2a-js/sdk"];
const external = Object.keys(manifest.dependencies).filter((name) => !TYPES_ONLY.includes(name));

function filesIn(folder: string): string[] {
  return existsSync(folder)
    ? readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => resolve(folder, name))
    : [];
}

/** Each file that the source names as `packagePath("dist/NAME.EXTENSION")`, to start a process or thread on it. */
function programs(extension: string): string[] {
  return filesIn("src")
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) => [...readFileSync(file, "utf8").matchAll(/packagePath\("dist\/([^"]+)\.(c?js)"\)/g)])
    .flatMap(([, name = "", own]) => (own === extension ? name : []));
}

function isExternal(path: string, importer = ""): boolean {
  // Its tables are half a megabyte, and unbundled it loads them only on demand.
  if (path === "iconv-lite") return true;
  // A bundled package gets the versions that it asked for, so only our own imports are left to node_modules.
  return importer.endsWith(".ts") && external.some((name) => `${path}/`.startsWith(`${name}/`));
}

/** The library exports zod, which would bring in its messages in fifty languages at every start. */
const englishZod: Plugin = {
  name: "english-zod",
  load: { filter: { id: /zod.v4.locales.index\.js$/ }, handler: () => 'export { default as en } from "./en.js";' },
};

async function buildForNode(names: string[], extension: "js" | "cjs"): Promise<Built> {
  const bundle = await rolldown({
    input: Object.fromEntries(names.map((name) => [name, `src/${name}.ts`])),
    platform: "node",
    transform: { target: "node20.19" },
    external: isExternal,
    plugins: [englishZod],
    preserveEntrySignatures: "allow-extension",
    checks: { ineffectiveDynamicImport: false, pluginTimings: false },
    // Warnings fail the build, since an import that is not found gives no more than that.
    onLog: (level, log, report) => report(level === "warn" ? "error" : level, log),
  });
  const cache = 'process.getBuiltinModule("node:module").enableCompileCache?.();';
  const { output } = await bundle.generate({
    format: extension === "cjs" ? "cjs" : "esm",
    strict: extension === "cjs",
    entryFileNames: `[name].${extension}`,
    chunkFileNames: `chunks/[name]-[hash].${extension}`,
    codeSplitting: extension === "cjs" ? startupChunks() : true,
    intro: ({ isEntry, name }) => (isEntry && name !== "index" ? cache : ""),
  });
  const files: Built["files"] = {};
  const chunks = output.filter((file) => file.type === "chunk");
  for (const { fileName, code, exports } of chunks) {
    // A third less to parse at each start. Names stay, and lines are short, for stack traces.
    const compact = transformSync(code, { minifyWhitespace: true, lineLimit: 200, legalComments: "none" }).code;
    files[resolve("dist", fileName)] = withSharedShapes(compact);
    if (fileName === "index.cjs")
      files[resolve("dist/index.js")] = `import library from "./index.cjs";\nexport const { ${exports} } = library;\n`;
  }
  return { files, inputs: chunks.flatMap(({ moduleIds }) => moduleIds) };
}

async function buildForPage(options: BuildOptions): Promise<Built> {
  const common = { bundle: true, format: "esm", logLevel: "warning" } as const;
  const { outputFiles, metafile } = await build({ ...common, ...options, write: false, metafile: true });
  return {
    files: Object.fromEntries(outputFiles.map(({ path, text }) => [path, text])),
    inputs: Object.keys(metafile.inputs).map((file) => resolve(file)),
  };
}

const builds = await Promise.all([
  // One build, so that a --config module that imports the library gets the CLI's own zod and error classes.
  // CommonJS, with which a run starts a fifth sooner.
  buildForNode(["index", "cli/main", ...programs("cjs")], "cjs"),
  // The document readers import packages that are only ES modules.
  buildForNode(programs("js"), "js"),
  buildForPage({
    entryPoints: ["src/viewer/browser/main.tsx", "src/viewer/browser/style.css"],
    outdir: "dist/browser",
    minify: true,
  }),
  // The same components write a page's first markup. CommonJS, so that a report can load it without waiting.
  buildForPage({ entryPoints: ["src/viewer/browser/render.tsx"], outfile: "dist/browser/render.cjs", format: "cjs" }),
]);

const files: Built["files"] = Object.assign({}, ...builds.map((each) => each.files));
files[resolve("dist/THIRD-PARTY-LICENSES.txt")] = licensesOf(builds.flatMap(({ inputs }) => inputs));
for (const [path, text] of Object.entries(files)) {
  // A file that has not changed is left alone, since a running program may be about to load it.
  if (existsSync(path) && readFileSync(path, "utf8") === text) continue;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
for (const path of filesIn("dist")) if (/\.c?js$/.test(path) && !(path in files)) rmSync(path);
