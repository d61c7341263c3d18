import fc from "fast-check";
import { expect, it } from "vitest";
import { encodeJson, recycle, reusable } from "../../../src/core/model/adapters/encode.js";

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

it("a body that is still in use is never overwritten, and a recycled one leaves nothing behind", () => {
  const step = fc.record({ size: fc.integer({ min: 0, max: 200_000 }), isDone: fc.boolean() });
  const property = fc.property(fc.array(step, { size: "medium" }), (steps) => {
    const inUse = [];
    for (const [at, { size, isDone }] of steps.entries()) {
      const body = { text: String(at % 10).repeat(size) };
      inUse.push([encodeJson(body), JSON.stringify(body)]);
      if (isDone) recycle(inUse.shift()[0]);
    }
    expect(inUse.filter(([bytes, json]) => bytes.toString() !== json).length).toBe(0);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});
