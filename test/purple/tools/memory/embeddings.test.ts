import { expect, it } from "vitest";
import { until } from "../../../support/cli.js";
import { deadUrl, serve } from "../../../support/http.js";
import { startMemory } from "./support.js";

const topics = [/dog|puppy/, /car|vehicle/, /ferry/, /zebra/];
const key = "sk-dummy-0123456789";

/** A model that knows four topics. `model.shift` makes it another model of the same name and size. */
async function endpoint() {
  const model = { shift: 0 };
  const vector = (text) => topics.map((_, at) => Number(topics[(at + model.shift) % topics.length].test(text)));
  const server = await serve(({ json }) => ({
    data: json.input.map((text, index) => ({ index, embedding: vector(text) })).reverse(),
  }));
  const embedded = (text) => server.requests.flatMap(({ json }) => json.input).filter((sent) => sent === text).length;
  return { ...server, model, embedded };
}

async function filled(url, options) {
  const settings = { GAIA_EMBEDDING_BASE_URL: `${url}/v1`, GAIA_EMBEDDING_MODEL: "m", GAIA_EMBEDDING_API_KEY: key };
  const started = await startMemory(settings, options);
  for (const note of ["The dog is called Pim.", "The car is blue.", "Invoice 88213 is paid."]) await started.save(note);
  return started;
}

it("recall finds by meaning and by words, and embeds each note once", async () => {
  const server = await endpoint();
  const { recall, env } = await filled(server.url);
  expect(await recall("puppy")).toMatch(/^\[\w+\] The dog .*$/);
  expect(await recall("88213")).toMatch(/^\[\w+\] Invoice .*$/);
  expect(await (await startMemory(env)).brief("Which vehicle?")).toContain("The car is blue.");
  expect(server.embedded("The car is blue.")).toBe(1);
  expect(server.requests[0]).toMatchObject({
    url: "/v1/embeddings",
    headers: { authorization: `Bearer ${key}` },
    json: { model: "m" },
  });
});

it("notes are embedded again when the model changes, even under the same name", async () => {
  const server = await endpoint();
  const { recall } = await filled(server.url);
  for (const shift of [0, 1, 0]) {
    server.model.shift = shift;
    expect(await recall("puppy")).toMatch(/^\[\w+\] The dog .*$/);
  }
  expect(server.embedded("The car is blue.")).toBe(2);
});

it("recall falls back to words when the endpoint fails, says why, and leaves it alone for a while", async () => {
  const refusing = await serve((_, response) => response.writeHead(401).end(`bad key ${key}`));
  const garbled = await serve(() => ({ data: [{ embedding: [1] }] }));
  const causes = [
    [await deadUrl(), "ECONNREFUSED"],
    [refusing.url, "401: bad key [redacted]"],
    [garbled.url, "not one vector for each text"],
  ];
  for (const [url, cause] of causes) {
    const { recall } = await filled(url);
    expect(await recall("dog")).toMatch(/Pim.*\n\(Matched by words only/);
    expect(await recall("dog")).toContain(cause);
  }
  expect(refusing.requests).toHaveLength(1);
});

it("an abort ends the wait for the endpoint", async () => {
  const [server, controller] = [await serve(() => {}), new AbortController()];
  const waiting = (await filled(server.url, { signal: controller.signal })).recall("dog");
  await until(() => server.requests.length);
  controller.abort(new Error("task over"));
  await expect(waiting).rejects.toThrow("task over");
});

it("a model without an endpoint is a usage error", async () => {
  await expect(startMemory({ GAIA_EMBEDDING_MODEL: "m" })).rejects.toThrow("needs GAIA_EMBEDDING_BASE_URL");
});
