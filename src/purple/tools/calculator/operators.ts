import type { Decimal } from "decimal.js";
import {
  checkDigits,
  checkItems,
  decimal,
  integer,
  isNumeric,
  items,
  type Numeric,
  numeric,
  rounded,
  type Value,
  withTrustedDigits,
} from "./values.js";

type Operator = (left: Value, right: Value) => Value;

/** Uses `exact` on two integers, unless it declines, and `inexact` otherwise. */
function arithmetic(
  exact: (a: bigint, b: bigint) => bigint | undefined,
  inexact: (a: Decimal, b: Decimal) => Numeric,
): (left: Value, right: Value) => Numeric {
  return (left, right) => {
    const [a, b] = [numeric(left), numeric(right)];
    return (
      (typeof a === "bigint" && typeof b === "bigint" ? exact(a, b) : undefined) ?? inexact(decimal(a), decimal(b))
    );
  };
}

function nonZero<T extends Numeric>(divisor: T): T {
  if (typeof divisor === "bigint" ? divisor === 0n : divisor.isZero()) throw new Error("Division by zero.");
  return divisor;
}

/** What is left when two decimals agree in all their trusted digits is rounding error. */
function difference(a: Decimal, b: Decimal): Decimal {
  const result = a.minus(b);
  return result.e < a.e - 45 && Math.max(a.sd(), b.sd()) > 45 ? decimal(0n) : result;
}

export const add = arithmetic(
  (a, b) => a + b,
  (a, b) => difference(a, b.negated()),
);
export const subtract = arithmetic((a, b) => a - b, difference);
export const multiply = arithmetic(
  (a, b) => a * b,
  (a, b) => a.times(b),
);
export const divide = arithmetic(
  (a, b) => (a % nonZero(b) === 0n ? a / b : undefined),
  (a, b) => a.dividedBy(nonZero(b)),
);
export const floorDivide = arithmetic(
  (a, b) => (a - floorModulo(a, b)) / b,
  (a, b) => rounded(a.dividedBy(nonZero(b)), "floor"),
);
export const modulo = arithmetic(floorModulo, (a, b) => subtract(a, multiply(floorDivide(a, b), b)));

export const power = arithmetic(
  (a, b) => {
    if (b < 0n) return undefined;
    if (a >= -1n && a <= 1n) return a ** (b === 0n ? 0n : 2n - (b % 2n));
    checkDigits(Math.min(Math.log10(Math.abs(Number(a))), String(a).length) * Number(b));
    return a ** b;
  },
  (a, b) => (b.isNegative() ? nonZero(a) : a).pow(b),
);

/** The result has the divisor's sign, as in Python. */
export function floorModulo(a: bigint, b: bigint): bigint {
  return ((a % nonZero(b)) + b) % b;
}

/** Negative, zero or positive. */
export function compare(left: Value, right: Value): number {
  if (typeof left === "string" && typeof right === "string") return Number(left > right) - Number(left < right);
  if (Array.isArray(left) && Array.isArray(right)) {
    const orders = left.slice(0, right.length).map((item, at) => compare(item, right[at] ?? item));
    return orders.find((order) => order !== 0) ?? left.length - right.length;
  }
  const [a, b] = [numeric(left), numeric(right)];
  if (typeof a === "bigint" && typeof b === "bigint") return Number(a > b) - Number(a < b);
  return withTrustedDigits(a).comparedTo(withTrustedDigits(b));
}

function joinOrAdd(left: Value, right: Value): Value {
  if (typeof left === "string" && typeof right === "string") return left + right;
  if (!Array.isArray(left) || !Array.isArray(right)) return add(left, right);
  checkItems(left.length + right.length);
  return left.concat(right);
}

function itemAt(list: Value, index: Value): Value {
  const item = items(list).at(Number(integer(index)));
  if (item === undefined) throw new Error("The index is past the end of the list.");
  return item;
}

function shiftOf(bits: Value): Numeric {
  if (!isNumeric(bits) || integer(bits) < 0n) throw new Error("A shift needs a whole number of at least 0.");
  return power(2n, integer(bits));
}

export const operators: Record<string, Operator> = {
  "+": joinOrAdd,
  "-": subtract,
  "*": multiply,
  "/": divide,
  "//": floorDivide,
  "%": modulo,
  mod: modulo,
  "**": power,
  "<<": (left, right) => multiply(integer(left), shiftOf(right)),
  ">>": (left, right) => floorDivide(integer(left), shiftOf(right)),
  "[]": itemAt,
  "<": (left, right) => compare(left, right) < 0,
  "<=": (left, right) => compare(left, right) <= 0,
  ">": (left, right) => compare(left, right) > 0,
  ">=": (left, right) => compare(left, right) >= 0,
  "==": (left, right) => compare(left, right) === 0,
  "!=": (left, right) => compare(left, right) !== 0,
};
