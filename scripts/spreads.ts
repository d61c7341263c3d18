import { parse } from "acorn";

/**
 * In Node 20, each object made by `{ ...a, b }` gets a hidden class of its own when `a` has no `b`, which slows all code
 * that reads it. Objects share their class once the literal starts with an empty spread.
 */
export function withSharedShapes(code: string): string {
  const starts: number[] = [];
  const visit = (node: unknown): void => {
    if (typeof node !== "object" || node === null) return;
    const { type, properties = [] } = node as { type?: string; properties?: { type: string; start: number }[] };
    const [first, second] = properties;
    if (type === "ObjectExpression" && second && first?.type === "SpreadElement") starts.push(first.start);
    for (const child of Object.values(node)) visit(child);
  };
  visit(parse(code, { ecmaVersion: "latest", sourceType: "module" }));
  const cuts = [0, ...starts.sort((a, b) => a - b)];
  return cuts.map((start, at) => code.slice(start, cuts[at + 1])).join("...null,");
}
