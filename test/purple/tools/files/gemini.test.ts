import { describe, expect, it } from "vitest";
import { serve } from "../../../support/http.js";
import { lacks, task, withPrograms } from "./support.js";

async function gemini(env = {}) {
  const server = await serve(({ url, json }, response) => {
    if (!url.endsWith(":generateContent")) return response.writeHead(404).end();
    const text = `I got ${json.contents[0].parts[0].inlineData.mimeType}.`;
    const promptTokensDetails = [{ modality: "AUDIO", tokenCount: 1000 }];
    return {
      candidates: [{ content: { parts: [{ text }] } }],
      usageMetadata: { promptTokenCount: 1000, promptTokensDetails },
    };
  });
  const model = {
    OPENAI_BASE_URL: `${server.url}/v1beta/openai`,
    OPENAI_MODEL: "gemini-2.5-flash",
    GEMINI_API_KEY: "key-0123456789",
  };
  const posts = () => server.requests.filter(({ method }) => method === "POST");
  return {
    posts,
    ...(await task(["speech.mp3", "clip.mp4"], { env: { ...withPrograms, ...model, ...env }, vision: true })),
  };
}

describe.skipIf(lacks("ffmpeg"))("Gemini as the main model", () => {
  it("hears a recording itself, at the price of sound", async () => {
    const { text, context, posts } = await gemini();
    expect(await text("speech.mp3")).toContain("I got audio/wav.");
    expect(posts()).toMatchObject([
      { url: "/v1beta/models/gemini-2.5-flash:generateContent", headers: { "x-goog-api-key": "key-0123456789" } },
    ]);
    expect(context.events).toContainEqual(
      expect.objectContaining({
        purpose: "transcription",
        tokens: expect.objectContaining({ cost: expect.closeTo(0.001, 6) }),
      }),
    );
  });

  it("watches a video beside its frames, as a file that can be played", async () => {
    const { read, posts } = await gemini();
    const { text, images } = await read("clip.mp4", { look: "What moves?" });
    expect([text, images.length > 0]).toEqual([expect.stringContaining("I got video/mp4."), true]);
    const [{ inlineData }, question] = posts().at(-1).json.contents[0].parts;
    expect(question.text).toContain("What moves?");
    const again = await task(
      { "sent.mp4": Buffer.from(inlineData.data, "base64") },
      { env: withPrograms, vision: true },
    );
    expect(await again.text("sent.mp4")).toContain("is a video of");
  });

  it("leaves speech to a transcription endpoint that is set", async () => {
    const whisper = await serve(() => ({ text: "From Whisper." }));
    const { text, posts } = await gemini({ GAIA_TRANSCRIPTION_BASE_URL: `${whisper.url}/v1` });
    expect([await text("speech.mp3"), posts()]).toEqual([expect.stringContaining("From Whisper."), []]);
  });
});
