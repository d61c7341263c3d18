import fc from "fast-check";
import { expect, it } from "vitest";
import { encodeJson, reusable } from "../../../src/core/model/adapters/encode.js";

it("a body is the JSON that it would be in one piece, whichever parts are reused", () => {
  const property = fc.property(fc.array(fc.tuple(fc.jsonValue(), fc.boolean())), (items) => {
    const messages = items.map(([value, reused]) => (reused ? reusable({ value }) : { value, unset: undefined }));
    const body = { model: "é", messages, unset: undefined };
    expect([encodeJson(body).toString(), encodeJson(body).toString()]).toEqual(Array(2).fill(JSON.stringify(body)));
  });
  fc.assert(property, { seed: 1 });
});

it("half an emoji is replaced, and text that only spells one is not", () => {
  expect(JSON.parse(encodeJson({ text: "🌊\ud83c \\ud83c" }).toString()).text).toBe("🌊\ufffd \\ud83c");
});
