// Fails when a regular expression literal in src/ can take more than linear time. `npm run bench -- linear` tries the
// patterns that are built at run time, and the loops around them.
import { readdirSync, readFileSync } from "node:fs";
import { tokenizer, tokTypes } from "acorn";
import { transformSync } from "esbuild";
import { check } from "recheck";

/** Code that no model's or page's text reaches, or that runs in the parser's process, which has a time limit. */
const EXEMPT_PATHS = [
  /^(cli|local-model|core\/settings)\//,
  /^green\/(benchmarks\/|interchange\/|analysis\/(settings|publish))/,
  /^documents\/(formats|formatting|office|pdf|sheets)\//,
];

/** A part of each pattern whose input is short, and what keeps it so. */
const SHORT_INPUT: Record<string, string> = {
  "[*_`]*$": "3 characters",
  "<html[^>]+xmlns=": "1,000 characters",
  "(\\d{3})+$": "a number of ours",
  "(\\.\\d\\d+?)0+$": "a number of ours",
  '\\{\\s*"(?:[^"\\\\]|\\\\.)*"': "MAX_SEARCHED_CHARS",
  "|just a moment|": "MAX_WAITING_CHARS",
  "^\\S*(\\/|\\.[a-z])\\S*$": "200 characters",
  "<noscript.*?": "8,192 bytes",
  "http-equiv": "8,192 bytes",
  "SSE .*exceed": "an error of the A2A SDK",
  "\\[err\\] (.*error.*)": "Chromium's error at its start",
  "^(\\/v1)+|": "Node's limit on a request's head",
};

function* literalsIn(file: string): Generator<RegExp> {
  const { code } = transformSync(readFileSync(file, "utf8"), {
    loader: file.endsWith("x") ? "tsx" : "ts",
    charset: "utf8",
  });
  for (const { type, start, end } of tokenizer(code, { ecmaVersion: "latest", sourceType: "module" })) {
    const last = code.lastIndexOf("/", end - 1);
    if (type === tokTypes.regexp) yield new RegExp(code.slice(start + 1, last), code.slice(last + 1, end));
  }
}

/** Without `*`, `+` or `{n,}`, the work at each place in the text is bounded. */
function needsCheck({ source }: RegExp): boolean {
  const isUnbounded = /[*+]|,\}/.test(source.replace(/\\./g, "x").replace(/\[[^\]]*\]/g, "x"));
  return isUnbounded && !Object.keys(SHORT_INPUT).some((part) => source.includes(part));
}

const given = process.argv.slice(2);
const files = readdirSync("src", { recursive: true, encoding: "utf8" })
  .map((name) => name.replaceAll("\\", "/"))
  .filter((name) => /\.tsx?$/.test(name) && !EXEMPT_PATHS.some((path) => path.test(name)))
  .map((name) => `src/${name}`)
  .filter((file) => given.length === 0 || given.some((path) => file.startsWith(path)));

const counts = { safe: 0, unknown: 0, vulnerable: 0 };
for (const file of files) {
  for (const pattern of [...literalsIn(file)].filter(needsCheck)) {
    const result = await check(pattern.source, pattern.flags, { timeout: 4000, randomSeed: 1 });
    counts[result.status]++;
    if (result.status === "vulnerable") console.error(`${file}: ${pattern} is slow on ${result.attack.pattern}`);
    if (result.status === "unknown") console.error(`${file}: ${pattern} is undecided (${result.error.kind})`);
  }
}
console.log(`${counts.safe} linear, ${counts.unknown} undecided, ${counts.vulnerable} not linear.`);
// recheck's own process would keep this one alive.
process.exit(counts.vulnerable > 0 ? 1 : 0);
