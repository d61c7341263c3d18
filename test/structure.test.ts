import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path/posix";
import { expect, it } from "vitest";

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => join(folder, name.replaceAll("\\", "/")))
    .filter((name) => name.endsWith(".ts"));

/** Every import between source files, of types and dynamic ones too. */
const imports = filesIn("src").flatMap((file) =>
  [...readFileSync(file, "utf8").matchAll(/(?:from |import\(?\s*)"(\.[^"]*)\.js"/g)].map(([, path]) => [
    file,
    `${normalize(join(dirname(file), path))}.ts`,
  ]),
);

function circleIn(edges) {
  const cleared = new Set();
  const visit = (node, path) => {
    if (path.includes(node)) return [...path.slice(path.indexOf(node)), node];
    if (cleared.has(node)) return undefined;
    for (const [from, to] of edges) {
      const circle = from === node && visit(to, [...path, node]);
      if (circle) return circle;
    }
    cleared.add(node);
    return undefined;
  };
  return edges.map(([from]) => visit(from, [])).find(Boolean);
}

/** The two folders, side by side, that an import leads from and to. */
function siblingsOf([from, to]) {
  const [one, other] = [from, to].map((file) => dirname(file).split("/"));
  const depth = one.findIndex((name, at) => name !== other[at]);
  return depth < 0 || depth >= other.length ? [] : [[one, other].map((path) => path.slice(0, depth + 1).join("/"))];
}

it("no files import each other in a circle", () => {
  expect(imports.length).toBeGreaterThan(1000);
  expect(circleIn(imports)).toBeUndefined();
});

it("no folders that lie side by side import each other in a circle", () => {
  // The one import that runs up: the evaluator has the viewer write a run's report.
  const downward = imports.filter(([from]) => from !== "src/green/evaluator/finish.ts");
  expect(circleIn(downward.flatMap(siblingsOf))).toBeUndefined();
});

it("no folder holds over 20 files of code", () => {
  const folders = [...filesIn("src"), ...filesIn("test")].map(dirname);
  const isCrowded = (folder) => folders.filter((other) => other === folder).length > 20;
  expect([...new Set(folders)].filter(isCrowded)).toEqual([]);
});

it("only the code that starts a process sees the environment", () => {
  const readers = imports.filter(([, to]) => to === "src/core/settings/environment.ts").map(([from]) => from);
  expect(
    readers.filter(
      (file) => !/^src\/(index|cli\/|launch\/|local-model\/(main|install)|core\/settings\/|purple\/wrap\/)/.test(file),
    ),
  ).toEqual([]);
});

it("only core/a2a imports the A2A SDK", () => {
  const users = filesIn("src").filter((file) => readFileSync(file, "utf8").includes('"@a2a-js/sdk'));
  expect(new Set(users.map(dirname))).toEqual(new Set(["src/core/a2a"]));
});

it("has a version of its own while changes are unreleased, since a resume tells an upgrade by it", () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  const [, ...earlier] = readFileSync("CHANGELOG.md", "utf8").match(/(?<=^## ).+/gm);
  expect(earlier).not.toContain(version);
});
