import { describe, expect, it } from "vitest";
import { tally } from "../../../src/core/answers/tally.js";

describe("answers", () => {
  it.each([
    [
      ["1,000", "7", "1000"],
      ["1000", "7"],
    ],
    [["St. Petersburg", "st petersburg", "St. Petersburg"], ["St. Petersburg"]],
    [
      ["a, b", "A;B", "b, a"],
      ["A;B", "b, a"],
    ],
    [
      ["3.5", "35"],
      ["3.5", "35"],
    ],
    [
      ["$3.5", "35", "3, 5", "-35", "3.50"],
      ["$3.5", "35", "3, 5", "-35"],
    ],
    [
      ["1, 234", "1234", "1,234", "1.0;234"],
      ["1, 234", "1234"],
    ],
    [
      ["B-52", "b52.", "5.2 km", "52 km"],
      ["B-52", "5.2 km", "52 km"],
    ],
    [
      ["Infinity", "Paris", "infinity"],
      ["Infinity", "Paris"],
    ],
  ])("%j are counted as %j", (answers, groups) => {
    expect(tally(answers.map((answer) => ({ answer }))).map(({ answer }) => answer)).toEqual(groups);
  });
});
