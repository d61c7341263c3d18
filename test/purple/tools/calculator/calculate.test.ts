import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { calculate } from "../../../../src/purple/tools/calculator/evaluate.js";

const seeded = { seed: 20_231_121, numRuns: 300 };

describe("the calculator", () => {
  it.each([
    ["2**3", "8"],
    ["2^10", "1024"],
    ["2**3**2", "512"],
    ["-2**2", "-4"],
    ["2**-2", "0.25"],
    ["7//2", "3"],
    ["-7//2", "-4"],
    ["7.5 // 2", "3"],
    ["-7 % 3", "2"],
    ["7 % -3", "-2"],
    ["5.5 % 2", "1.5"],
    ["2 * 7 // 2 % 4", "3"],
    ["1 << 70 >> 68", "4"],
    ["1_000 + 0xff", "1255"],
    ["math.sqrt(4)", "2"],
    ["math.log(1000, 10)", "3"],
    ["math.log(math.e)", "1"],
    ["round(2.5), round(3.5), round(-0.4)", "[2, 4, 0]"],
    ["round(318.5 / 27, ndigits=2)", "11.8"],
    ["round(1250, -2)", "1200"],
    ["int(-3.9) + abs(-2)", "-1"],
    ["sum([1, 2, 3.5]) / len([1, 2])", "3.25"],
    ["min(4, 2) + max([1, 9])", "11"],
    ["comb(23, 5) + perm(4, 2) + gcd(12, 18) + lcm(4, 6)", "33679"],
    ["sum(n**2 for n in range(1, 11) if n % 2 == 0)", "220"],
    ["sum(a * b for a, b in zip([1, 2], [3, 4]))", "11"],
    ["sum(int(d) for d in str(2**100))", "115"],
    ["sorted([3, 1, 2], reverse=True)[0]", "3"],
    ["list(range(5, 0, -2))", "[5, 3, 1]"],
    ["1 if 1 < 2 < 2 or not True else 5", "5"],
    ["statistics.median([5, 1, 2, 9]), pstdev([2, 4, 4, 4, 5, 5, 7, 9]), variance([1, 2, 3])", "[3.5, 2, 1]"],
    ["median([7, 1.5, 3]), stdev([1.5, 2.5, 2.5, 2.75, 3.25, 4.75]), pvariance([1, 2])", "[3, 1.08108741552198, 0.25]"],
    ["degrees(atan2(1, 1))", "45"],
    ["import math\nr = 2\nr += 1  # wider\nprint('Area:', round(math.pi * r**2, 2))", "Area: 28.27"],
    ["from math import sqrt; a, b = 9, 16; c = sqrt(a + b)", "5"],
    ["```python\r\nsum([1,\r\n  2])\r\n```", "3"],
    ["$2340 × 35%", "819"],
    ["5! ÷ 4 =", "30"],
  ])("reads %j as Python would, or as a person means it", (source, expected) => {
    expect(calculate(source)).toBe(expected);
  });

  it.each([
    ["2**64", "18446744073709551616"],
    ["factorial(25)", "15511210043330985984000000"],
    ["(10**60 + 2) / 2 - 5 * 10**59", "1"],
    ["sqrt((10**70 + 1)**2) - 10**70", "1"],
    ["pow(7, 10**30, 13)", "9"],
    ["0.1 + 0.2", "0.3"],
    ["0.1 + 0.2 == 0.3", "True"],
    ["int(1 / 3 * 3)", "1"],
    ["sqrt(2)**2 - 2", "0"],
    ["sin(pi)", "0"],
    ["2 / 3", "0.666666666666667"],
    ["1e21 * 3", "3000000000000000000000"],
    ["3e-9", "0.000000003"],
    ["10**20 / 3", "33333333333333333333.3333"],
  ])("gives %s in plain digits without noise", (source, expected) => {
    expect(calculate(source)).toBe(expected);
  });

  it.each([
    ["1/0", "Division by zero"],
    ["0 ** -1", "Division by zero"],
    ["sqrt(-1)", "not a finite real number"],
    ["1,250 * 4", "thousands separators"],
    ["(1,250 * 4)", "thousands separators"],
    ["price * 2", '"price" has no value'],
    ["12 apples", 'found "apples"'],
    ["(1 + 2", "end of the line"],
    ["for i in range(3): print(i)", "Use an expression"],
    ["sqrt(1, 2)", "sqrt takes 1 input, not 2"],
    ["max([])", "empty"],
    ["", "Give an expression"],
    ["9**9**9", "100000 digits"],
    ["factorial(10**9)", "100000 digits"],
    ["int(1e999999999)", "100000 digits"],
    ["cos(10**9000)", "angle is too large"],
    ["int(10**60 / 3)", "use // or isqrt"],
    ["s = str(10**99999); print(s, s, s, s)", "output is too long"],
    ["range(10**12)", "1000000 items"],
  ])("explains what is wrong with %j", (source, message) => {
    expect(() => calculate(source)).toThrow(message);
  });

  it.each(["import os", "import({a: 1})", "createUnit('x')", "evaluate('1')", "constructor('1')", "pi.constructor"])(
    "has no way to %s",
    (source) => expect(() => calculate(source)).toThrow(/not available|no function|Expected/),
  );

  it("keeps Python's identity between // and % for integers of any size and sign", () => {
    const big = fc.bigInt(-(10n ** 80n), 10n ** 80n);
    const holds = (a, b) => {
      fc.pre(b !== 0n);
      const [quotient, rest] = [BigInt(calculate(`${a} // ${b}`)), BigInt(calculate(`${a} % ${b}`))];
      expect(quotient * b + rest).toBe(a);
      expect(b > 0n ? rest >= 0n && rest < b : rest <= 0n && rest > b).toBe(true);
    };
    fc.assert(fc.property(big, big, holds), seeded);
  });

  it("adds amounts of money to the cent", () => {
    const holds = (cents) => {
      const source = cents.map((amount) => (amount / 100).toFixed(2)).join(" + ");
      expect(calculate(source)).toBe(String(cents.reduce((a, b) => a + b) / 100));
    };
    fc.assert(fc.property(fc.array(fc.integer({ min: -1e8, max: 1e8 }), { minLength: 1 }), holds), seeded);
  });

  it("meets any jumble of tokens with a result or a message of its own", () => {
    const pieces = "1 0 2.5 x ( ) [ ] , ; + - * / // % ** = < ! 'a' sum( round( log( max( range( for in if else pi";
    const jumble = fc.array(fc.constantFrom(...pieces.split(" ")), { maxLength: 7 }).map((parts) => parts.join(" "));
    const holds = (source) => {
      let outcome;
      try {
        outcome = calculate(source);
      } catch (error) {
        expect(error.constructor).toBe(Error);
        outcome = error.message;
      }
      expect(outcome).not.toMatch(/undefined|NaN|\[object|DecimalError/);
    };
    fc.assert(fc.property(fc.oneof(jumble, jumble, fc.string()), holds), { ...seeded, numRuns: 5000 });
  });
});
