import { Decimal } from "decimal.js";

/** An integer is exact. Any other number is a decimal, which has no binary noise. */
export type Numeric = bigint | Decimal;
export type Value = Numeric | boolean | string | Value[];

export const MAX_DIGITS = 100_000;
const MAX_ITEMS = 1_000_000;

/** Decimals have ten more digits than are trusted, so that (1 / 3) * 3 is 1. */
const TRUSTED_DIGITS = 40;
const SHOWN_DIGITS = 15;
const INTEGER_UPPER_BOUND = 1n << BigInt(Math.ceil(MAX_DIGITS * Math.log2(10)));
const INTEGER_LOWER_BOUND = -INTEGER_UPPER_BOUND;

const ROUNDING_MODES = { trunc: 1, ceil: 2, floor: 3, halfEven: 6 } as const;

export const Precise = Decimal.clone({ precision: TRUSTED_DIGITS + 10, modulo: Decimal.EUCLID });

function isNumeric(value: Value): value is Numeric {
  return typeof value === "bigint" || (typeof value === "object" && !Array.isArray(value));
}

export function numeric(value: Value): Numeric {
  if (typeof value === "boolean") return BigInt(value);
  if (isNumeric(value)) return value;
  throw new Error(`Expected a number but got ${Array.isArray(value) ? "a list" : "text. Leave out the quotes"}.`);
}

export function decimal(value: Value): Decimal {
  const number = numeric(value);
  return typeof number === "bigint" ? new Precise(String(number)) : number;
}

/** Without the digits that rounding errors reach. Whatever cuts or compares a decimal must use this. */
function withTrustedDigits(value: Value): Decimal {
  return isNumeric(value) && typeof value !== "bigint" ? value.toSignificantDigits(TRUSTED_DIGITS) : decimal(value);
}

export function integer(value: Value): bigint {
  const number = numeric(value);
  if (typeof number === "bigint") return number;
  const whole = withTrustedDigits(number);
  if (!whole.isInteger()) throw new Error(`Expected a whole number but got ${show(number)}.`);
  checkDigits(whole.e);
  return BigInt(whole.toFixed());
}

/** Rounds to an integer in one of decimal.js's modes, unless that would pass untrusted digits off as exact. */
export function rounded(value: Value, mode: keyof typeof ROUNDING_MODES): bigint {
  const number = numeric(value);
  if (typeof number === "bigint") return number;
  if (number.e >= TRUSTED_DIGITS && number.sd() > TRUSTED_DIGITS) {
    throw new Error(`A fraction is exact to ${TRUSTED_DIGITS} digits only. Stay with integers: use // or isqrt.`);
  }
  return integer(withTrustedDigits(number).toDecimalPlaces(0, ROUNDING_MODES[mode]));
}

export function items(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  if (typeof value === "string") return [...value];
  throw new Error("Expected a list, such as [1, 2, 3].");
}

export function truth(value: Value): boolean {
  if (typeof value === "string" || Array.isArray(value)) return value.length > 0;
  return typeof value === "object" ? !value.isZero() : Boolean(value);
}

export function parseNumeral(text: string): Numeric {
  const plain = text.trim().replaceAll("_", "");
  if (/^([+-]?\d+|0x[\da-f]+|0o[0-7]+|0b[01]+)$/i.test(plain)) return BigInt(plain);
  if (/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(plain)) return new Precise(plain);
  throw new Error(`"${text.slice(0, 30)}" is not a number.`);
}

/** Call it before work whose result would have about this many digits. */
function checkDigits(digits: number): void {
  if (digits > MAX_DIGITS) throw new Error(`The result has over ${MAX_DIGITS} digits. Use logarithms or pow(a, b, m).`);
}

export function checkItems(count: number): void {
  if (count > MAX_ITEMS) throw new Error(`A list may hold ${MAX_ITEMS} items at most. Use a formula.`);
}

/** Every step's result passes through here, so no later step starts from a huge or undefined one. */
export function checked<T extends Value>(value: T): T {
  if (typeof value === "bigint") checkDigits(value > INTEGER_UPPER_BOUND || value < INTEGER_LOWER_BOUND ? Infinity : 0);
  else if (isNumeric(value) && !value.isFinite()) throw new Error("The result is not a finite real number.");
  else if (typeof value === "string" || Array.isArray(value)) checkItems(value.length);
  return value;
}

export function show(value: Value): string {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value !== "object") return String(value);
  return Array.isArray(value) ? showList(value) : showDecimal(withTrustedDigits(value));
}

function showList(list: Value[]): string {
  let text = "";
  for (const item of list) {
    if (text.length > MAX_DIGITS) return `[${text}, …]`;
    text += (text && ", ") + (typeof item === "string" ? `'${item}'` : show(item));
  }
  return `[${text}]`;
}

function showDecimal(value: Decimal): string {
  if (value.isZero()) return "0";
  if (value.e < -20 || value.e >= TRUSTED_DIGITS) return value.toSignificantDigits(SHOWN_DIGITS).toExponential();
  const ends = value.sd() <= 30;
  return (ends ? value : value.toSignificantDigits(Math.max(SHOWN_DIGITS, value.e + 5))).toFixed();
}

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
