import { createCanvas, loadImage } from "@napi-rs/canvas";
import { describe, expect, it } from "vitest";
import { documentSettings } from "../../../../src/core/settings/documents.js";
import { serve } from "../../../support/http.js";
import { purpleOf } from "../../../support/settings.js";
import { chatReply, fixture, formOf, lacks, task, textOf, withPrograms } from "./support.js";

const key = "sk-dummy-0123456789";
const refuse = (request, response) => response.writeHead(401).end(`Bad key ${request.headers.authorization}`);

async function sizeOf({ bytes }) {
  const { width, height } = await loadImage(Buffer.from(bytes));
  return [width, height];
}

describe("settings", () => {
  it("uses OpenAI for both when only its key is set", () => {
    const openai = { baseUrl: "https://api.openai.com/v1", apiKey: key };
    expect(documentSettings(purpleOf({ OPENAI_API_KEY: key }))).toMatchObject({
      vision: openai,
      transcription: { ...openai, model: "gpt-transcribe" },
    });
  });

  it("keeps the key from OpenAI when it is for another endpoint", () => {
    const env = { OPENAI_API_KEY: key, OPENAI_BASE_URL: "http://127.0.0.1:8080/v1" };
    expect(documentSettings(purpleOf(env))).toMatchObject({ vision: undefined, transcription: undefined });
    expect(documentSettings(purpleOf({ ...env, GAIA_VISION_MODEL: "eyes" })).vision).toMatchObject({
      baseUrl: env.OPENAI_BASE_URL,
      apiKey: key,
      model: "eyes",
    });
  });

  it("refuses a key that has no endpoint of its own", () => {
    expect(() => documentSettings(purpleOf({ GAIA_VISION_API_KEY: key }))).toThrow("needs GAIA_VISION_BASE_URL");
  });
});

describe("images", () => {
  it.each(["sign.png", "sign.jpg", "sign.webp", "sign.gif", "turned.jpg"])(
    "gives %s upright to a model with vision",
    async (name) => {
      const { images } = await (await task([name], { vision: true })).read(name);
      expect(images[0].mediaType).toBe(name.endsWith("jpg") ? "image/jpeg" : "image/png");
      expect(await sizeOf(images[0])).toEqual([640, 200]);
    },
  );

  it("scales a large image down", async () => {
    const { read } = await task({ "a.png": createCanvas(3136, 200).toBuffer("image/png") }, { vision: true });
    const { text, images } = await read("a.png");
    expect(text).toContain("3136×200");
    expect(await sizeOf(images[0])).toEqual([1568, 100]);
  });

  it("asks the vision model once with the task, then with each question, and never with the main key", async () => {
    const server = await serve(() => chatReply("A sign."));
    const env = { OPENAI_API_KEY: key, GAIA_VISION_BASE_URL: server.url, GAIA_VISION_MODEL: "eyes" };
    const { read } = await task(["sign.webp"], { env, question: { text: "Which platform?" } });
    expect(await read("sign.webp")).toEqual({ text: expect.stringContaining("A sign.") });
    await read("sign.webp");
    await read("sign.webp", { look: "Which city?" });
    const asked = server.requests.filter(({ method }) => method === "POST");
    const contents = asked.map(({ json }) => json.messages[0].content);
    expect(contents.map(([{ text }]) => /Which \w+/.exec(text)[0])).toEqual(["Which platform", "Which city"]);
    expect(contents[0][1].image_url.url).toMatch(/^data:image\/png;base64,/);
    expect(asked[0]).toMatchObject({ url: "/v1/chat/completions", json: { model: "eyes" } });
    expect(JSON.stringify(server.requests.map(({ headers }) => headers))).not.toContain(key);
  });

  it("reports a vision model's refusal without its key", async () => {
    const env = { GAIA_VISION_BASE_URL: (await serve(refuse)).url, GAIA_VISION_API_KEY: key };
    await expect(textOf("sign.png", undefined, { env })).rejects.toThrow(
      /vision model .* failed: .*401: Bad key Bearer \[redacted\].*GAIA_VISION_API_KEY/,
    );
  });

  it.skipIf(lacks("tesseract"))("falls back to OCR, and says that it is only OCR", async () => {
    expect(await textOf("transparent.png", undefined, { env: withPrograms })).toMatch(/only OCR.*\nPlatform 47/);
    const env = { ...withPrograms, GAIA_VISION_BASE_URL: (await serve(refuse)).url };
    expect(await textOf("sign.jpg", undefined, { env })).toMatch(/failed: .*401.*only OCR.*\nPlatform 47/);
  });

  it("says what is missing when nothing can see", async () => {
    await expect(textOf("sign.png")).rejects.toThrow(/GAIA_VISION_MODEL.*tesseract/);
    expect(await textOf("scan.pdf")).toContain("scanned pages cannot be read");
  });
});

describe("PDF pages as pictures", () => {
  it("shows any page, and a scan unasked, to a model with vision", async () => {
    const { read } = await task(["columns.pdf", "scan.pdf"], { vision: true });
    expect((await sizeOf((await read("columns.pdf", { page: 3, look: "Is it signed?" })).images[0]))[1]).toBe(1568);
    await expect(read("columns.pdf", { page: 4, look: "?" })).rejects.toThrow("has 3 pages");
    expect((await read("scan.pdf")).images).toHaveLength(1);
  });

  it("gives the text instead when nothing can look at the page", async () => {
    expect(await (await task(["table.pdf"])).text("table.pdf", { look: "What fee?" })).toContain("| Clocks |");
  });

  it("reads a scan through the vision model", async () => {
    const env = { GAIA_VISION_BASE_URL: (await serve(() => chatReply("Costs $& more"))).url };
    expect(await textOf("scan.pdf", undefined, { env })).toBe(
      "## PDF page 1 of 1\n\n[As a vision model reads it.]\nCosts $& more",
    );
  });

  it.skipIf(lacks("tesseract"))("reads a scan by OCR", async () => {
    expect(await textOf("scan.pdf", undefined, { env: withPrograms })).toMatch(/only OCR.*\nInvoice 5821/);
  });
});

describe("speech", () => {
  it.each(["mp3", "m4a", "wav"])("sends %s as it is when ffmpeg is missing, and only once", async (extension) => {
    const server = await serve(() => ({ text: " Hello. " }));
    const env = {
      OPENAI_API_KEY: key,
      GAIA_TRANSCRIPTION_BASE_URL: server.url,
      GAIA_TRANSCRIPTION_API_KEY: "its-own-key",
    };
    const { text } = await task({ RECORDING: fixture(`speech.${extension}`) }, { env });
    expect(await text("RECORDING")).toBe("Transcript of RECORDING:\nHello.");
    expect(await text("RECORDING", { find: "hello" })).toContain("1 match");
    expect(server.requests).toMatchObject([
      { url: "/v1/audio/transcriptions", headers: { authorization: "Bearer its-own-key" } },
    ]);
    const form = await formOf(server.requests[0]);
    expect([form.get("model"), form.get("file").name]).toEqual(["gpt-transcribe", `audio.${extension}`]);
    expect(Buffer.from(await form.get("file").arrayBuffer()).equals(fixture(`speech.${extension}`))).toBe(true);
  });

  it.skipIf(lacks("ffmpeg"))("splits what is over the endpoint's limit, and loses none of it", async () => {
    const server = await serve(() => ({ text: `part ${server.requests.length}` }));
    const env = { ...withPrograms, GAIA_TRANSCRIPTION_BASE_URL: server.url, GAIA_TRANSCRIPTION_MAX_MB: "0.08" };
    expect(await textOf("speech.wav", undefined, { env })).toMatch(/\n\[0:00\] part 1\n\[0:0\d\] part 2$/);
    const sizes = await Promise.all(server.requests.map(async (request) => (await formOf(request)).get("file").size));
    expect(Math.max(...sizes)).toBeLessThanOrEqual(80_000);
    expect((sizes[0] + sizes[1]) / 32_000).toBeCloseTo(fixture("speech.wav").length / 8000, 1);
  });

  it("says what is missing, and reports a refusal without the key", async () => {
    await expect(textOf("speech.mp3")).rejects.toThrow("GAIA_TRANSCRIPTION_BASE_URL");
    await expect(textOf("clip.mp4")).rejects.toThrow("without ffmpeg");
    const env = { GAIA_TRANSCRIPTION_BASE_URL: (await serve(refuse)).url, GAIA_TRANSCRIPTION_API_KEY: key };
    await expect(textOf("speech.mp3", undefined, { env })).rejects.toThrow("401: Bad key Bearer [redacted]");
  });
});

describe.skipIf(lacks("ffmpeg"))("video", () => {
  it("gives frames and the transcript", async () => {
    const env = { ...withPrograms, GAIA_TRANSCRIPTION_BASE_URL: (await serve(() => ({ text: "Spoken." }))).url };
    const { text, images } = await (await task(["clip.mp4"], { env, vision: true })).read("clip.mp4");
    expect(text).toContain("Frames at 0.5 s, 1.5 s, 2.5 s, 3.5 s.\n\nTranscript:\nSpoken.");
    expect(await Promise.all(images.map(sizeOf))).toEqual(Array(4).fill([320, 120]));
  });

  it.skipIf(lacks("tesseract"))("reads the frames of a silent one in order", async () => {
    expect(await textOf("A.MOV", fixture("silent.mov"), { env: withPrograms })).toMatch(
      /1: Harbour.*4: Station.*no sound/s,
    );
  });

  it("says that one is cut short", async () => {
    await expect(textOf("a.mp4", fixture("clip.mp4").subarray(0, 900), { env: withPrograms })).rejects.toThrow(
      "a.mp4 is corrupt",
    );
  });
});

describe("Chunkr", () => {
  async function chunkr(end) {
    const states = [{ status: "Starting" }, { status: "Processing" }];
    const server = await serve(() => ({ task_id: "t1", ...(states.shift() ?? end) }));
    return { server, env: { CHUNKR_API_KEY: key, CHUNKR_BASE_URL: server.url, GAIA_CHUNKR_TASK_FILES: "on" } };
  }
  const success = { status: "Succeeded", output: { chunks: [{ content: "# One" }, { content: "Two" }] } };

  const damaged = fixture("old.doc").subarray(0, 600);

  it.each([
    ["damaged.doc", damaged],
    ["scan.pdf", fixture("scan.pdf")],
  ])("reads %s, which the local readers cannot", async (name, bytes) => {
    const { server, env } = await chunkr(success);
    expect(await textOf(name, bytes, { env })).toBe("[As Chunkr reads it.]\n\n# One\n\nTwo");
    const [created, polled] = server.requests;
    expect(created).toMatchObject({ url: "/tasks/parse", headers: { authorization: key }, json: { file_name: name } });
    expect(created.json.file.split(";base64,")[1]).toBe(bytes.toString("base64"));
    expect(polled.url).toBe("/tasks/t1/parse?include_chunks=true");
  });

  it("is sent nothing that is readable, encrypted or no document", async () => {
    const { server, env } = await chunkr(success);
    await textOf("table.pdf", undefined, { env });
    await expect(textOf("encrypted.pdf", undefined, { env })).rejects.toThrow("encrypted");
    await expect(textOf("a.bin", Buffer.from([1, 2, 3, 0, 0]), { env })).rejects.toThrow("unknown");
    expect(server.requests).toEqual([]);
  });

  it("is sent no file of the task, attached or linked, unless its own setting allows that", async () => {
    const { server, env } = await chunkr(success);
    const files = { "damaged.doc": damaged, "scan.pdf": fixture("scan.pdf") };
    const { reader, context, text } = await task(files, { env: { ...env, GAIA_CHUNKR_TASK_FILES: undefined } });
    await expect(text("damaged.doc")).rejects.toThrow(/corrupt.*not sent to Chunkr.*GAIA_CHUNKR_TASK_FILES/);
    expect(await text("scan.pdf")).toContain("not sent to Chunkr");
    const download = { name: "a.doc", bytes: damaged, route: ["https://green.example/1", "https://store.example/1"] };
    const question = { ...context.question, text: "The file a.doc is at https://green.example/1" };
    await expect(reader.convert(download, { ...context, question })).rejects.toThrow("not sent to Chunkr");
    expect(server.requests).toEqual([]);
    expect((await reader.convert(download, context)).markdown).toContain("As Chunkr reads it");
  });

  it("gives both causes when it fails too", async () => {
    const { env } = await chunkr({ status: "Failed", message: `No credit for ${key}` });
    await expect(textOf("damaged.doc", damaged, { env })).rejects.toThrow(
      /damaged.doc .*corrupt.*Chunkr .*No credit for \[redacted\]/,
    );
  });
});
