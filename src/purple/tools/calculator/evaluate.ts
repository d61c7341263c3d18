import { constants, functionNames, functions } from "./functions.js";
import { operators } from "./operators.js";
import { type Loop, type Node, parse } from "./parse.js";
import { checked, checkItems, items, MAX_DIGITS, parseNumeral, show, truth, type Value } from "./values.js";

type Variables = Map<string, Value>;

/**
 * A line for each `print` and each bare expression, else the last value assigned.
 * It can run for a long time, so a service calls it through `openCalculator`.
 */
export function calculate(source: string): string {
  const scope: Variables = new Map();
  let output = "";
  let assigned: Value | undefined;
  for (const { names, value } of parse(source)) {
    if (names.length > 0) {
      assigned = evaluate(value, scope);
      bind(names, assigned, scope);
      continue;
    }
    const shown = value.type === "call" && value.name === "print" ? value.inputs : [value];
    for (const [at, node] of shown.entries()) {
      // One huge string can take the whole process past the worker's memory limit.
      if (output.length > 2 * MAX_DIGITS) throw new Error("The output is too long. Print less.");
      output += (at === 0 ? "\n" : " ") + show(evaluate(node, scope));
    }
  }
  if (output !== "") return output.slice(1);
  if (assigned === undefined) throw new Error("Give an expression, such as 12 * 7.");
  return show(assigned);
}

function evaluate(node: Node, scope: Variables): Value {
  switch (node.type) {
    case "number":
      return checked(parseNumeral(node.text));
    case "text":
      return node.text;
    case "name":
      return lookUp(node.text, scope);
    case "list":
      return node.items.map((item) => evaluate(item, scope));
    case "call":
      return callFunction(node.name, node.inputs, scope);
    case "operator":
      return operate(node.symbol, evaluate(node.left, scope), () => evaluate(node.right, scope));
    case "comparison":
      return comparisonHolds(node.symbols, node.operands, scope);
    case "choice":
      return evaluate(truth(evaluate(node.test, scope)) ? node.yes : node.no, scope);
    case "comprehension":
      return collect(node.item, node.loops, new Map(scope), []);
  }
}

function lookUp(name: string, scope: Variables): Value {
  const value = scope.get(name) ?? constants.get(name)?.();
  if (value === undefined) throw new Error(`"${name}" has no value. Put the number itself in the expression.`);
  return value;
}

function callFunction(name: string, inputs: Node[], scope: Variables): Value {
  const builtin = functions.get(name);
  if (!builtin) throw new Error(`There is no function "${name}". There are: ${functionNames.join(", ")}.`);
  const { minInputs, maxInputs, run } = builtin;
  if (inputs.length < minInputs || inputs.length > maxInputs) {
    const range = maxInputs === Infinity ? `${minInputs} or more` : `${minInputs} to ${maxInputs}`;
    const count = maxInputs === minInputs ? minInputs : range;
    throw new Error(`${name} takes ${count} input${maxInputs > 1 ? "s" : ""}, not ${inputs.length}.`);
  }
  return checked(run(...inputs.map((input) => evaluate(input, scope))));
}

function operate(symbol: string, left: Value, right: () => Value): Value {
  const operator = operators[symbol];
  if (operator) return checked(operator(left, right()));
  return truth(left) === (symbol === "or") ? left : right();
}

/** `a < b < c` means `a < b and b < c`. */
function comparisonHolds(symbols: string[], operands: Node[], scope: Variables): boolean {
  let previous: Value = false;
  return operands.every((operand, at) => {
    const [left, right] = [previous, evaluate(operand, scope)];
    previous = right;
    return at === 0 || operators[symbols[at - 1] ?? ""]?.(left, right);
  });
}

function collect(item: Node, [loop, ...inner]: Loop[], scope: Variables, found: Value[]): Value[] {
  if (loop === undefined) {
    checkItems(found.push(evaluate(item, scope)));
    return found;
  }
  for (const value of items(evaluate(loop.over, scope))) {
    bind(loop.names, value, scope);
    if (!loop.test || truth(evaluate(loop.test, scope))) collect(item, inner, scope, found);
  }
  return found;
}

function bind(names: string[], value: Value, scope: Variables): void {
  const values = names.length === 1 ? [value] : items(value);
  if (values.length !== names.length) throw new Error(`Cannot give ${values.length} values to ${names.length} names.`);
  for (const [at, name] of names.entries()) scope.set(name, values[at] ?? value);
}
