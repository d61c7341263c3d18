import type { Decimal } from "decimal.js";
import { combinations, gcd, isqrt, lcm, modularPower, permutations, range } from "./integers.js";
import { add, compare, divide, floorDivide, modulo, multiply, power, subtract } from "./operators.js";
import {
  checked,
  decimal,
  integer,
  items,
  type Numeric,
  numeric,
  Precise,
  parseNumeral,
  rounded,
  show,
  truth,
  type Value,
} from "./values.js";

export interface Builtin {
  minInputs: number;
  maxInputs: number;
  run(...inputs: Value[]): Value;
}

const takes = (minInputs: number, maxInputs: number, run: Builtin["run"]): Builtin => ({ minInputs, maxInputs, run });
const unary = (run: (x: Value) => Value): Builtin => takes(1, 1, run);
const real = (run: (x: Decimal) => Value): Builtin => unary((x) => run(decimal(x)));

/** Takes one list, or its items one by one. */
const ofList = (run: (list: Value[]) => Value): Builtin =>
  takes(1, Infinity, (...inputs) => run(inputs.length === 1 && Array.isArray(inputs[0]) ? inputs[0] : inputs));

const pi = (): Decimal => decimal(-1n).acos();
const total = (list: Value[]): Numeric => list.reduce<Numeric>((sum, x) => add(sum, x), 0n);
const mean = (list: Value[]): Numeric => divide(total(nonEmpty(list)), BigInt(list.length));
const median = (list: Value[]): Numeric =>
  mean(list.toSorted(compare).slice((list.length - 1) >> 1, (list.length >> 1) + 1));

function variance(list: Value[], lostDegrees: 0 | 1): Numeric {
  const centre = mean(list);
  return divide(total(list.map((x) => power(subtract(x, centre), 2n))), BigInt(list.length - lostDegrees));
}

function nonEmpty(list: Value[]): Value[] {
  if (list.length === 0) throw new Error("The list is empty.");
  return list;
}

/** sin(pi) is 0, though pi has only so many digits. */
function sineOrCosine(name: "sin" | "cos", angle: Decimal): Numeric {
  if (angle.e >= 20) throw new Error("The angle is too large.");
  const result = angle[name]();
  return result.e < angle.e - 45 ? 0n : result;
}

function sqrt(x: Value): Numeric {
  const root = typeof x === "bigint" && x >= 0n ? isqrt(x) : undefined;
  return root !== undefined && root * root === x ? root : decimal(x).sqrt();
}

/** A tie goes to the even digit, as in Python. */
function round(x: Value, places: Value = 0n): Numeric {
  const digits = integer(places);
  const [up, down] = digits < 0n ? [1n, power(10n, -digits)] : [power(10n, digits), 1n];
  return divide(multiply(rounded(divide(multiply(x, up), down), "halfEven"), down), up);
}

function rangeOf(...inputs: Value[]): Value {
  const [first = 0n, stop, step = 1n] = inputs.map(integer);
  return stop === undefined ? range(0n, first, 1n) : range(first, stop, step);
}

function zip(...inputs: Value[]): Value {
  const lists = inputs.map(items);
  const length = Math.min(...lists.map((list) => list.length));
  return Array.from({ length }, (_, at) => lists.flatMap((list) => list.slice(at, at + 1)));
}

const toNumber = (x: Value): Numeric => (typeof x === "string" ? parseNumeral(x) : numeric(x));

/** All that an expression can call. Nothing of the host has a name. */
const builtins: Record<string, Builtin> = {
  abs: unary((x) => (compare(x, 0n) < 0 ? subtract(0n, x) : numeric(x))),
  round: takes(1, 2, round),
  floor: unary((x) => rounded(x, "floor")),
  ceil: unary((x) => rounded(x, "ceil")),
  trunc: unary((x) => rounded(x, "trunc")),
  int: unary((x) => rounded(toNumber(x), "trunc")),
  float: unary(toNumber),
  str: unary(show),
  not: unary((x) => !truth(x)),
  divmod: takes(2, 2, (a, b) => [floorDivide(a, b), modulo(a, b)]),
  pow: takes(2, 3, (a, b, m) => (m === undefined ? power(a, b) : modularPower(integer(a), integer(b), integer(m)))),
  sqrt: unary(sqrt),
  cbrt: real((x) => x.cbrt()),
  hypot: ofList((list) => sqrt(total(list.map((x) => multiply(x, x))))),
  exp: real((x) => x.exp()),
  log: takes(1, 2, (x, base) => (base === undefined ? decimal(x).ln() : decimal(x).log(decimal(base)))),
  log2: real((x) => x.log(2)),
  log10: real((x) => x.log(10)),
  sin: real((x) => sineOrCosine("sin", x)),
  cos: real((x) => sineOrCosine("cos", x)),
  tan: real((x) => divide(sineOrCosine("sin", x), sineOrCosine("cos", x))),
  asin: real((x) => x.asin()),
  acos: real((x) => x.acos()),
  atan: real((x) => x.atan()),
  atan2: takes(2, 2, (y, x) => Precise.atan2(decimal(y), decimal(x))),
  sinh: real((x) => x.sinh()),
  cosh: real((x) => x.cosh()),
  tanh: real((x) => x.tanh()),
  radians: real((x) => x.times(pi()).dividedBy(180)),
  degrees: real((x) => x.times(180).dividedBy(pi())),
  factorial: unary((n) => permutations(integer(n), integer(n))),
  comb: takes(2, 2, (n, k) => combinations(integer(n), integer(k))),
  perm: takes(1, 2, (n, k = n) => permutations(integer(n), integer(k))),
  isqrt: unary((n) => isqrt(integer(n))),
  gcd: ofList((list) => list.map(integer).reduce(gcd, 0n)),
  lcm: ofList((list) => list.map(integer).reduce(lcm, 1n)),
  sum: takes(1, Infinity, (...inputs) => total(inputs.map((input) => (Array.isArray(input) ? total(input) : input)))),
  prod: ofList((list) => list.reduce<Numeric>((product, x) => checked(multiply(product, x)), 1n)),
  min: ofList((list) => nonEmpty(list).reduce((a, b) => (compare(b, a) < 0 ? b : a))),
  max: ofList((list) => nonEmpty(list).reduce((a, b) => (compare(b, a) > 0 ? b : a))),
  mean: ofList(mean),
  median: ofList(median),
  stdev: ofList((list) => sqrt(variance(list, 1))),
  pstdev: ofList((list) => sqrt(variance(list, 0))),
  variance: ofList((list) => variance(list, 1)),
  pvariance: ofList((list) => variance(list, 0)),
  len: unary((list) => BigInt(items(list).length)),
  list: unary(items),
  all: unary((list) => items(list).every(truth)),
  any: unary((list) => items(list).some(truth)),
  sorted: takes(1, 2, (list, down = false) => items(list).toSorted((a, b) => compare(a, b) * (truth(down) ? -1 : 1))),
  range: takes(1, 3, rangeOf),
  zip: takes(1, Infinity, zip),
};

/** `std` and `var` are left out: NumPy and pandas divide by different counts under those names. */
const aliases: Record<string, string> = {
  ln: "log",
  fabs: "abs",
  fsum: "sum",
  average: "mean",
  fmean: "mean",
  combinations: "comb",
  permutations: "perm",
};

export const functions: ReadonlyMap<string, Builtin | undefined> = new Map([
  ...Object.entries(builtins),
  ...Object.entries(aliases).map(([alias, name]) => [alias, builtins[name]] as const),
]);

export const functionNames = Object.keys(builtins).filter((name) => name !== "not");

export const constants: ReadonlyMap<string, () => Value> = new Map<string, () => Value>([
  ["pi", pi],
  ["π", pi],
  ["tau", () => pi().times(2)],
  ["e", () => decimal(1n).exp()],
  ["True", () => true],
  ["False", () => false],
]);
