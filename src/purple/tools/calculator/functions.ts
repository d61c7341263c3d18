import type { Decimal } from "decimal.js";
import {
  add,
  checked,
  checkItems,
  compare,
  decimal,
  divide,
  floorDivide,
  floorModulo,
  integer,
  items,
  modulo,
  multiply,
  type Numeric,
  numeric,
  Precise,
  parseNumeral,
  power,
  rounded,
  show,
  subtract,
  truth,
  type Value,
} from "./values.js";

interface Builtin {
  minInputs: number;
  maxInputs: number;
  run(...inputs: Value[]): Value;
}

const takes = (minInputs: number, maxInputs: number, run: Builtin["run"]): Builtin => ({ minInputs, maxInputs, run });
const unary = (run: (x: Value) => Value): Builtin => takes(1, 1, run);
const real = (run: (x: Decimal) => Value): Builtin => unary((x) => run(decimal(x)));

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

function range(...inputs: Value[]): Value {
  const [start = 0n, stop = 0n, step = 1n] = (inputs.length === 1 ? [0n, ...inputs] : inputs).map(integer);
  if (step === 0n) throw new Error("The step of a range must not be 0.");
  const length = Math.max(Number((stop - start + step - (step > 0n ? 1n : -1n)) / step), 0);
  checkItems(length);
  return Array.from({ length }, (_, at) => start + BigInt(at) * step);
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
  range: takes(1, 3, range),
  zip: takes(1, Infinity, zip),
};

/** `std` and `var` are left out: NumPy and pandas divide by different counts under those names. */
const aliases = new Map([
  ["ln", builtins.log],
  ["fabs", builtins.abs],
  ["fsum", builtins.sum],
  ["average", builtins.mean],
  ["fmean", builtins.mean],
  ["combinations", builtins.comb],
  ["permutations", builtins.perm],
]);

export function functionNamed(name: string, inputs: number): Builtin["run"] {
  const builtin = Object.hasOwn(builtins, name) ? builtins[name] : aliases.get(name);
  if (!builtin) {
    const known = Object.keys(builtins).filter((other) => other !== "not");
    throw new Error(`There is no function "${name}". There are: ${known.join(", ")}.`);
  }
  const { minInputs, maxInputs, run } = builtin;
  if (inputs >= minInputs && inputs <= maxInputs) return run;
  const range = maxInputs === Infinity ? `${minInputs} or more` : `${minInputs} to ${maxInputs}`;
  const count = maxInputs === minInputs ? minInputs : range;
  throw new Error(`${name} takes ${count} input${maxInputs > 1 ? "s" : ""}, not ${inputs}.`);
}

export const constants: ReadonlyMap<string, () => Value> = new Map<string, () => Value>([
  ["pi", pi],
  ["π", pi],
  ["tau", () => pi().times(2)],
  ["e", () => decimal(1n).exp()],
  ["True", () => true],
  ["False", () => false],
]);

function natural(n: bigint): bigint {
  if (n < 0n) throw new Error("Expected a whole number of at least 0.");
  return n;
}

function permutations(n: bigint, k: bigint): bigint {
  if (natural(k) > natural(n)) return 0n;
  let result = 1n;
  for (let step = 0n; step < k; step++) result = checked(result * (n - step));
  return result;
}

function combinations(n: bigint, k: bigint): bigint {
  if (natural(k) > natural(n)) return 0n;
  let result = 1n;
  for (let step = 1n; step <= k && step <= n - k; step++) result = checked((result * (n - step + 1n)) / step);
  return result;
}

function gcd(first: bigint, second: bigint): bigint {
  let [a, b] = [first, second];
  while (b !== 0n) [a, b] = [b, a % b];
  return a < 0n ? -a : a;
}

function lcm(a: bigint, b: bigint): bigint {
  if (a === 0n || b === 0n) return 0n;
  const result = checked((a / gcd(a, b)) * b);
  return result < 0n ? -result : result;
}

/** Newton's method, from above. */
function isqrt(n: bigint): bigint {
  if (natural(n) < 2n) return n;
  let root = 1n << BigInt(2 * n.toString(16).length);
  for (let next = (root + n / root) / 2n; next < root; next = (root + n / root) / 2n) root = next;
  return root;
}

function modularPower(base: bigint, exponent: bigint, modulus: bigint): bigint {
  let result = 1n;
  for (const bit of natural(exponent).toString(2)) {
    result = floorModulo(result * result * (bit === "1" ? base : 1n), modulus);
  }
  return result;
}
