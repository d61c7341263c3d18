import fc from "fast-check";
import { expect, it } from "vitest";
import { compactContexts, IMAGE_REF, mapImages, TranscriptReader } from "../../../src/core/contract/transcript.js";

function stored(events) {
  const trace = [];
  events.forEach(compactContexts((event) => trace.push(JSON.parse(JSON.stringify(event)))));
  return trace;
}

/** Each conversation as the trace gives it back, with its images. */
function replayed(trace) {
  const reader = new TranscriptReader();
  const images = trace.filter(({ type }) => type === "image");
  const urls = new Map(
    images.map(({ hash, mediaType, data }) => [IMAGE_REF + hash, `data:${mediaType};base64,${data}`]),
  );
  return trace
    .flatMap((event) => reader.read(event)?.after ?? [])
    .map((each) => ({ ...each, messages: each.messages.map((message) => mapImages(message, (url) => urls.get(url))) }));
}

const result = (id, output) => ({ type: "tool", call: { id, name: "t", arguments: "{}" }, output });
const picture = { role: "user", content: [{ type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } }] };
const system = { role: "system", content: "Be brief." };

it("a long conversation stores each result, image and tool schema once", () => {
  const [messages, events] = [[system, picture], []];
  for (let step = 0; step < 20; step++) {
    const output = `${step} `.repeat(2000);
    messages.push({ role: "tool", tool_call_id: `c${step}`, content: `${output}\n\nA nudge.` }, picture);
    events.push(result(`c${step}`, output), { type: "context", messages: [...messages], tools: [{ name: "only" }] });
  }
  const trace = stored(events);
  const text = JSON.stringify(trace);
  expect([text.split("AAAA").length, text.split('"only"').length]).toEqual([2, 2]);
  expect(text.length).toBeLessThan(1.15 * JSON.stringify(events.filter(({ type }) => type === "tool")).length);
  expect(replayed(trace).at(-1).messages).toEqual(messages);
});

it("any requests come back as they were sent, whatever is rewritten and whichever ids repeat", () => {
  const output = fc.constantFrom("a".repeat(200), "b".repeat(300), "short");
  const id = fc.constantFrom("1", "2");
  const member = fc.constantFrom(undefined, "web");
  const message = fc.oneof(
    fc.constantFrom(system, picture),
    fc.record({ role: fc.constant("tool"), tool_call_id: id, content: output }, { noNullPrototype: true }),
    output.map((text) => ({ role: "user", content: `<r>${text}</r>` })),
  );
  const event = fc.oneof(
    fc.tuple(id, output, member).map(([id, text, member]) => ({ ...result(id, text), member })),
    fc
      .tuple(fc.array(message, { maxLength: 5 }), member, fc.boolean())
      .map(([rest, member, has]) => ({ type: "context", member, messages: [system, ...rest], tools: has ? [{}] : [] })),
  );
  fc.assert(
    fc.property(fc.array(event, { maxLength: 12 }), (events) => {
      for (const who of [undefined, "web"]) {
        const sent = events.findLast(({ type, member }) => type === "context" && member === who);
        const read = replayed(stored(events)).findLast(({ member }) => member === who);
        expect([read?.messages, read?.tools]).toEqual([sent?.messages, sent?.tools]);
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});
