/** Python's expressions. The parsers of maths libraries read `**`, `//`, `%` and comprehensions in other ways. */
import { Cursor, tokenize } from "./tokens.js";

export type Node =
  | { type: "number" | "text" | "name"; text: string }
  | { type: "list"; items: Node[] }
  | { type: "call"; name: string; inputs: Node[] }
  | { type: "operator"; symbol: string; left: Node; right: Node }
  | { type: "comparison"; symbols: string[]; operands: Node[] }
  | { type: "choice"; test: Node; yes: Node; no: Node }
  | { type: "comprehension"; item: Node; loops: Loop[] };

export interface Loop {
  names: string[];
  over: Node;
  test?: Node;
}

export interface Statement {
  /** Empty where nothing is assigned. */
  names: string[];
  value: Node;
}

/** Loosest first. */
const BINARY_PRECEDENCE = [
  ["<<", ">>"],
  ["+", "-"],
  ["*", "/", "//", "%", "mod"],
];
const STATEMENT_KEYWORDS = ["for", "while", "if", "def", "class", "import", "from", "with", "try", "lambda", "return"];

const number = (text: string): Node => ({ type: "number", text });
const call = (name: string, ...inputs: Node[]): Node => ({ type: "call", name, inputs });
const operator = (symbol: string, left: Node, right: Node): Node => ({ type: "operator", symbol, left, right });

export function parse(source: string): Statement[] {
  const cursor = new Cursor(tokenize(source));
  const statements: Statement[] = [];
  while (cursor.peek().kind !== "end") {
    if (cursor.take(";")) continue;
    statements.push(statement(cursor));
    if (cursor.peek().kind !== "end" && !cursor.take(";")) throw cursor.unexpected("an operator");
  }
  return statements;
}

function statement(cursor: Cursor): Statement {
  const first = cursor.peek();
  if (STATEMENT_KEYWORDS.includes(first.text)) {
    throw new Error(`"${first.text}" is not available. Use an expression, such as sum(n**2 for n in range(1, 11)).`);
  }
  if (first.kind === "name" && /^(\*\*|\/\/|[-+*/%])=$/.test(cursor.peek(1).text)) {
    cursor.next();
    const symbol = cursor.next().text.slice(0, -1);
    return { names: [first.text], value: operator(symbol, { type: "name", text: first.text }, expression(cursor)) };
  }
  let ahead = 0;
  while (cursor.peek(ahead).kind === "name" && cursor.peek(ahead + 1).text === ",") ahead += 2;
  const assigns = cursor.peek(ahead).kind === "name" && cursor.peek(ahead + 1).text === "=";
  const names = assigns ? nameList(cursor, "=") : [];
  const value = expression(cursor);
  const items = [value];
  while (cursor.take(",")) {
    // Python would read 1,250 * 4 as the pair (1, 1000).
    if (names.length < 2 && /^\d{3}(\.|$)/.test(cursor.peek().text)) throw thousandsError();
    items.push(expression(cursor));
  }
  if (!assigns) cursor.take("=");
  return { names, value: items.length > 1 ? { type: "list", items } : value };
}

function thousandsError(): Error {
  return new Error("Write numbers without thousands separators (1250, not 1,250), and lists in [brackets].");
}

function nameList(cursor: Cursor, until: string): string[] {
  const names: string[] = [];
  do {
    if (cursor.peek().kind !== "name") throw cursor.unexpected("a name");
    names.push(cursor.next().text);
  } while (cursor.take(","));
  cursor.expect(until);
  return names;
}

function expression(cursor: Cursor): Node {
  const yes = logic(cursor);
  if (!cursor.take("if")) return yes;
  const test = logic(cursor);
  cursor.expect("else");
  return { type: "choice", test, yes, no: expression(cursor) };
}

function logic(cursor: Cursor): Node {
  return chain(cursor, ["or"], () => chain(cursor, ["and"], () => comparison(cursor)));
}

function chain(cursor: Cursor, symbols: string[], operand: () => Node): Node {
  let left = operand();
  for (let symbol = cursor.take(...symbols); symbol; symbol = cursor.take(...symbols)) {
    left = operator(symbol, left, operand());
  }
  return left;
}

function comparison(cursor: Cursor): Node {
  if (cursor.take("not")) return call("not", comparison(cursor));
  const first = binary(cursor, 0);
  const [symbols, operands]: [string[], Node[]] = [[], [first]];
  while (/^([<>]=?|[=!]=)$/.test(cursor.peek().text)) {
    symbols.push(cursor.next().text);
    operands.push(binary(cursor, 0));
  }
  return symbols.length === 0 ? first : { type: "comparison", symbols, operands };
}

function binary(cursor: Cursor, level: number): Node {
  const symbols = BINARY_PRECEDENCE[level];
  return symbols ? chain(cursor, symbols, () => binary(cursor, level + 1)) : signed(cursor);
}

function signed(cursor: Cursor): Node {
  const sign = cursor.take("-", "+");
  if (sign) return operator(sign, number("0"), signed(cursor));
  const base = postfix(cursor);
  return cursor.take("**") ? operator("**", base, signed(cursor)) : base;
}

function postfix(cursor: Cursor): Node {
  let node = atom(cursor);
  while (cursor.take("[")) {
    node = operator("[]", node, expression(cursor));
    cursor.expect("]");
  }
  if (cursor.take("!")) return call("factorial", node);
  const isPercent = cursor.peek().text === "%" && ["", ";", ")", "]", ",", "*", "/"].includes(cursor.peek(1).text);
  return isPercent && cursor.take("%") ? operator("/", node, number("100")) : node;
}

function atom(cursor: Cursor): Node {
  if (cursor.take("[")) return bracketed(cursor, "]", false);
  if (cursor.take("(")) return bracketed(cursor, ")", true);
  const { kind, text } = cursor.peek();
  if (kind === "symbol" || kind === "end") throw cursor.unexpected("a number");
  cursor.next();
  if (kind === "name" && cursor.take("(")) return call(text, ...inputsOf(cursor, text));
  return { type: kind, text: kind === "text" ? text.slice(1, -1) : text };
}

function bracketed(cursor: Cursor, close: string, groups: boolean): Node {
  const items: Node[] = [];
  let [comma, loops]: [boolean, Loop[]] = [false, []];
  while (!cursor.take(close)) {
    if (comma && groups && /^\d{3}(\.|$)/.test(cursor.peek().text) && /^[-+*/]/.test(cursor.peek(1).text)) {
      throw thousandsError();
    }
    items.push(expression(cursor));
    if (items.length === 1) loops = loopsOf(cursor);
    if (loops.length === 0 && cursor.take(",")) comma = true;
    else if (cursor.peek().text !== close) throw cursor.unexpected(`an operator or "${close}"`);
  }
  const [item] = items;
  if (item && loops.length > 0) return { type: "comprehension", item, loops };
  return item && groups && !comma ? item : { type: "list", items };
}

function inputsOf(cursor: Cursor, name: string): Node[] {
  const inputs: Node[] = [];
  while (!cursor.take(")")) {
    if (cursor.peek(1).text === "=") {
      // Each of these is its function's second input, so its place says enough.
      if (!cursor.take("ndigits", "base", "reverse")) throw new Error(`Give the inputs of ${name} without names.`);
      cursor.next();
    }
    const item = expression(cursor);
    const loops = loopsOf(cursor);
    inputs.push(loops.length > 0 ? { type: "comprehension", item, loops } : item);
    if (!cursor.take(",") && cursor.peek().text !== ")") throw cursor.unexpected('an operator or ")"');
  }
  return inputs;
}

function loopsOf(cursor: Cursor): Loop[] {
  const loops: Loop[] = [];
  while (cursor.take("for")) {
    const [names, over] = [nameList(cursor, "in"), logic(cursor)];
    loops.push({ names, over, test: cursor.take("if") ? logic(cursor) : undefined });
  }
  return loops;
}
