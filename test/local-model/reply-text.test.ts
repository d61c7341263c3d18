import { expect, it } from "vitest";
import { ReplyText } from "../../src/local-model/serve/generate.js";

it("holds back what may become a stop string, and lets it go when it does not", () => {
  const sent = [];
  const reply = new ReplyText(["END", ""], (text) => sent.push(text));
  for (const piece of ["aE", "Nb", "E", "NDc"]) reply.add(piece);
  expect([sent, reply.text, reply.stopped]).toEqual([["a", "ENb"], "aENb", true]);
});
