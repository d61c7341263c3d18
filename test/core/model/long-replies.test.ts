import { expect, it } from "vitest";
import { repairedArguments } from "../../../src/core/model/repair/arguments.js";
import { findTextCalls } from "../../../src/core/model/repair/text-calls.js";

// At this length a quadratic search would not end. `npm run bench -- linear` has the times.
const repeated = (piece) => piece.repeat(2_000_000 / piece.length);

it("finds a call after two million line breaks", () => {
  const reply = `Wait.${repeated("\n")}So: {"name": "search", "arguments": {"query": "tides"}}`;
  expect(findTextCalls(reply, ["search"]).calls).toEqual([{ name: "search", arguments: { query: "tides" } }]);
});

it.each(["<a>", "<arg_key>a</arg_key><arg_value>", '<parameter name="a">'])(
  "takes no argument from an endless %s",
  (piece) => {
    expect(findTextCalls(`<function=search>${repeated(piece)}`, ["search"]).calls).toEqual([]);
  },
);

it("leaves very long broken arguments as they are", () => {
  const given = `{"a": ${repeated("`")}}`;
  expect(repairedArguments(given, false)).toEqual([given]);
});
