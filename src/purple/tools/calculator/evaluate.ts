// Python's expressions. The parsers of maths libraries read `**`, `//`, `%` and comprehensions in other ways.
import { constants, functionNamed } from "./functions.js";
import { Cursor } from "./tokens.js";
import { checked, checkItems, items, MAX_DIGITS, operators, parseNumeral, show, truth, type Value } from "./values.js";

type Variables = Map<string, Value>;

type Code = (scope: Variables) => Value;

type Statement = { names: string[]; value: Code } | { shown: Code[] };

/** Loosest first. */
const BINARY_PRECEDENCE = [
  ["<<", ">>"],
  ["+", "-"],
  ["*", "/", "//", "%", "mod"],
];
const STATEMENT_KEYWORDS = ["for", "while", "if", "def", "class", "import", "from", "with", "try", "lambda", "return"];
/** Python would read 1,250 * 4 as the pair (1, 1000). */
const THOUSANDS = /^\d{3}(\.|$)/;
const THOUSANDS_ADVICE = "Write numbers without thousands separators (1250, not 1,250), and lists in [brackets].";

/**
 * A line for each `print` and each bare expression, else the last value assigned.
 * It can run for a long time, so a service calls it through a `Calculator`.
 */
export function calculate(source: string): string {
  const scope: Variables = new Map();
  let output = "";
  let assigned: Value | undefined;
  for (const statement of [...statementsOf(new Cursor(source))]) {
    if ("names" in statement) {
      assigned = statement.value(scope);
      bind(statement.names, assigned, scope);
      continue;
    }
    for (const [at, code] of statement.shown.entries()) {
      // One huge string can take the whole process past the worker's memory limit.
      if (output.length > 2 * MAX_DIGITS) throw new Error("The output is too long. Print less.");
      output += (at === 0 ? "\n" : " ") + show(code(scope));
    }
  }
  if (output !== "") return output.slice(1);
  if (assigned === undefined) throw new Error("Give an expression, such as 12 * 7.");
  return show(assigned);
}

function* statementsOf(cursor: Cursor): Generator<Statement> {
  while (cursor.peek().kind !== "end") {
    if (cursor.take(";")) continue;
    yield statement(cursor);
    if (cursor.peek().kind !== "end" && !cursor.take(";")) throw cursor.unexpected("an operator");
  }
}

function statement(cursor: Cursor): Statement {
  const { kind, text } = cursor.peek();
  if (STATEMENT_KEYWORDS.includes(text))
    throw new Error(`"${text}" is not available. Use an expression, such as sum(n**2 for n in range(1, 11)).`);
  if (cursor.peek(1).text === "(" && cursor.take("print")) return { shown: inputsOf(cursor, text) };
  if (kind === "name" && /^(\*\*|\/\/|[-+*/%])=$/.test(cursor.peek(1).text)) {
    const [left, symbol] = [atom(cursor), cursor.next().text.slice(0, -1)];
    return { names: [text], value: operation(symbol, left, expression(cursor)) };
  }
  let ahead = 0;
  while (cursor.peek(ahead).kind === "name" && cursor.peek(ahead + 1).text === ",") ahead += 2;
  const assigns = cursor.peek(ahead).kind === "name" && cursor.peek(ahead + 1).text === "=";
  const names = assigns ? nameList(cursor, "=") : [];
  const [first, rest]: [Code, Code[]] = [expression(cursor), []];
  while (cursor.take(",")) {
    if (names.length < 2 && THOUSANDS.test(cursor.peek().text)) throw new Error(THOUSANDS_ADVICE);
    rest.push(expression(cursor));
  }
  if (!assigns) cursor.take("=");
  const value = rest.length > 0 ? list([first, ...rest]) : first;
  return assigns ? { names, value } : { shown: [value] };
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

function expression(cursor: Cursor): Code {
  const yes = logic(cursor);
  if (!cursor.take("if")) return yes;
  const test = logic(cursor);
  cursor.expect("else");
  const no = expression(cursor);
  return (scope) => (truth(test(scope)) ? yes(scope) : no(scope));
}

function logic(cursor: Cursor): Code {
  return chain(cursor, ["or"], () => chain(cursor, ["and"], () => comparison(cursor)));
}

function chain(cursor: Cursor, symbols: string[], operand: () => Code): Code {
  let left = operand();
  while (symbols.includes(cursor.peek().text)) left = operation(cursor.next().text, left, operand());
  return left;
}

/** `a < b < c` means `a < b and b < c`. */
function comparison(cursor: Cursor): Code {
  if (cursor.take("not")) return call("not", [comparison(cursor)]);
  let left = binary(cursor, 0);
  const tests: Code[] = [];
  while (/^([<>]=?|[=!]=)$/.test(cursor.peek().text)) {
    const [symbol, right] = [cursor.next().text, binary(cursor, 0)];
    tests.push(operation(symbol, left, right));
    left = right;
  }
  return tests.length === 0 ? left : (scope) => tests.every((test) => test(scope));
}

function binary(cursor: Cursor, level: number): Code {
  const symbols = BINARY_PRECEDENCE[level];
  return symbols ? chain(cursor, symbols, () => binary(cursor, level + 1)) : signed(cursor);
}

function signed(cursor: Cursor): Code {
  const sign = cursor.take("-", "+");
  if (sign) return operation(sign, () => 0n, signed(cursor));
  const base = postfix(cursor);
  return cursor.take("**") ? operation("**", base, signed(cursor)) : base;
}

function postfix(cursor: Cursor): Code {
  let code = atom(cursor);
  while (cursor.take("[")) {
    code = operation("[]", code, expression(cursor));
    cursor.expect("]");
  }
  if (cursor.take("!")) return call("factorial", [code]);
  const isPercent = cursor.peek().text === "%" && ["", ";", ")", "]", ",", "*", "/"].includes(cursor.peek(1).text);
  return isPercent && cursor.take("%") ? operation("/", code, () => 100n) : code;
}

function atom(cursor: Cursor): Code {
  if (cursor.take("[")) return bracketed(cursor, "]");
  if (cursor.take("(")) return bracketed(cursor, ")");
  const { kind, text } = cursor.peek();
  if (kind === "symbol" || kind === "end") throw cursor.unexpected("a number");
  cursor.next();
  if (kind === "number") return () => checked(parseNumeral(text));
  if (kind === "text") return () => text.slice(1, -1);
  if (cursor.peek().text === "(") return call(text, inputsOf(cursor, text));
  return (scope) => {
    const value = scope.get(text) ?? constants.get(text)?.();
    if (value === undefined) throw new Error(`"${text}" has no value. Put the number itself in the expression.`);
    return value;
  };
}

function bracketed(cursor: Cursor, close: ")" | "]"): Code {
  if (cursor.take(close)) return list([]);
  const first = expression(cursor);
  const isList = cursor.peek().text !== "for" && (close === "]" || cursor.peek().text === ",");
  const codes = [first];
  while (isList && cursor.take(",") && cursor.peek().text !== close) {
    const isSum = THOUSANDS.test(cursor.peek().text) && /^[-+*/]/.test(cursor.peek(1).text);
    if (isSum && close === ")") throw new Error(THOUSANDS_ADVICE);
    codes.push(expression(cursor));
  }
  const whole = isList ? list(codes) : comprehension(cursor, first);
  if (!cursor.take(close)) throw cursor.unexpected(`an operator or "${close}"`);
  return whole;
}

function inputsOf(cursor: Cursor, name: string): Code[] {
  const inputs: Code[] = [];
  cursor.expect("(");
  while (!cursor.take(")")) {
    if (cursor.peek(1).text === "=") {
      // Each of these is its function's second input, so its place says enough.
      if (!cursor.take("ndigits", "base", "reverse")) throw new Error(`Give the inputs of ${name} without names.`);
      cursor.next();
    }
    inputs.push(comprehension(cursor, expression(cursor)));
    if (!cursor.take(",") && cursor.peek().text !== ")") throw cursor.unexpected('an operator or ")"');
  }
  return inputs;
}

/** The list that the loops after `item` make of it, or `item` itself where none follows. */
function comprehension(cursor: Cursor, item: Code): Code {
  if (cursor.peek().text !== "for") return item;
  const collect = loops(cursor, item);
  return (scope) => {
    const found: Value[] = [];
    collect(new Map(scope), found);
    return found;
  };
}

function loops(cursor: Cursor, item: Code): (scope: Variables, found: Value[]) => void {
  if (!cursor.take("for")) return (scope, found) => checkItems(found.push(item(scope)));
  const [names, over] = [nameList(cursor, "in"), logic(cursor)];
  const test = cursor.take("if") && logic(cursor);
  const inner = loops(cursor, item);
  return (scope, found) => {
    for (const value of items(over(scope))) {
      bind(names, value, scope);
      if (!test || truth(test(scope))) inner(scope, found);
    }
  };
}

function list(codes: Code[]): (scope: Variables) => Value[] {
  return (scope) => codes.map((code) => code(scope));
}

function call(name: string, inputs: Code[]): Code {
  const values = list(inputs);
  return (scope) => checked(functionNamed(name, inputs.length)(...values(scope)));
}

function operation(symbol: string, left: Code, right: Code): Code {
  const operator = operators[symbol];
  if (operator) return (scope) => checked(operator(left(scope), right(scope)));
  return (scope) => {
    const first = left(scope);
    return truth(first) === (symbol === "or") ? first : right(scope);
  };
}

function bind(names: string[], value: Value, scope: Variables): void {
  const values = names.length === 1 ? [value] : items(value);
  if (values.length !== names.length) throw new Error(`Cannot give ${values.length} values to ${names.length} names.`);
  for (const [at, name] of names.entries()) scope.set(name, values[at] ?? value);
}
