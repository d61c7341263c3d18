import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { official, tolerant } from "../../../src/core/answers/scorers.js";

const seeded = { seed: 466, numRuns: 1000 };
const cases = readFileSync(new URL("../../fixtures/scorer-cases.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const answerLike = fc.string({ unit: fc.constantFrom(..."0179.,;$%-_e aB\u0085１"), maxLength: 6 });

describe("the official scorer", () => {
  it("gives the leaderboard's verdict on all 664 recorded pairs", () => {
    expect(cases).toHaveLength(664);
    expect(cases.filter(({ answer, gold, correct }) => official(answer, gold) !== correct)).toEqual([]);
  });

  it("accepts any number with a currency sign and thousands separators, and no neighbour of it", () => {
    const holds = (n) => official(`$${n.toLocaleString("en-US")}`, `${n}`) && !official(`${n + 1}`, `${n}`);
    fc.assert(fc.property(fc.integer(), holds), seeded);
  });

  it("ignores space around any answer", () => {
    const holds = (answer, gold) => official(` ${answer}\n`, gold) === official(answer, gold);
    fc.assert(fc.property(answerLike, answerLike, holds), seeded);
  });

  it("reads the digits of scripts whose rows touch", () => {
    expect(official("𝟘𝟡𝟣", "91")).toBe(true);
  });

  it.each([" ", "1", "1_", "1.", ","])("scores an answer of a million times %j", (unit) => {
    expect(official(`x${unit.repeat(1e6)}x`, "5")).toBe(false);
    expect(official(`${unit.repeat(1e6)}x`, "5")).toBe(false);
  });
});

describe("the tolerant scorer", () => {
  it("accepts whatever the official one does", () => {
    expect(cases.filter(({ answer, gold, correct }) => correct && !tolerant(answer, gold))).toEqual([]);
    const holds = (answer, gold) => !official(answer, gold) || tolerant(answer, gold);
    fc.assert(fc.property(answerLike, answerLike, holds), seeded);
  });

  it("accepts a number that is 0.01 off, alone or in a list, and none that is 0.011 off", () => {
    const holds = (thousandths, sign) => {
      const [gold, near, far] = [0, 10, 11].map((off) => ((thousandths + sign * off) / 1000).toFixed(3));
      return tolerant(near, gold) && tolerant(`a, ${near}`, `a, ${gold}`) && !tolerant(far, gold);
    };
    fc.assert(fc.property(fc.integer(), fc.constantFrom(1, -1), holds), seeded);
  });

  it("tells large neighbours apart", () => {
    expect(tolerant("4000000000000001", "4000000000000000")).toBe(false);
  });
});
