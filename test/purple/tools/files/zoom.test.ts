import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createCanvas, loadImage } from "@napi-rs/canvas";
import { describe, expect, it } from "vitest";
import { parseRegion } from "../../../../src/documents/media/region.js";
import { formatTime, parseTimeSpan } from "../../../../src/documents/media/time.js";
import { frameTimes } from "../../../../src/purple/tools/files/media/recordings.js";
import { tempFolder } from "../../../support/files.js";
import { serve } from "../../../support/http.js";
import { formOf, lacks, task, withPrograms } from "./support.js";

/** The size of an image, and which of red, green and blue its middle has. */
async function seen({ bytes }) {
  const image = await loadImage(Buffer.from(bytes));
  const pen = createCanvas(image.width, image.height).getContext("2d");
  pen.drawImage(image, 0, 0);
  const { data } = pen.getImageData(image.width >> 1, image.height >> 1, 1, 1);
  return `${image.width}×${image.height} ${[..."rgb"].filter((_, at) => data[at] > 100).join("")}`;
}

describe("region", () => {
  it("is read as models write it", () => {
    for (const text of ["10,20,110,70", "[10, 20, 110, 70]", "(110,70) (10,20)", "10.4 20 109.6 70px"]) {
      expect(parseRegion(text), text).toEqual({ x: 10, y: 20, width: 100, height: 50 });
    }
    for (const text of ["top left", "1,2,3", "0.1,0.1,0.5,0.5", "1,2,3,Infinity"]) {
      expect(() => parseRegion(text), text).toThrow("x0,y0,x1,y1");
    }
    expect(() => parseRegion("5,5,5,90")).toThrow("empty");
  });

  it("enlarges a part of an image, counted in the original's pixels", async () => {
    const canvas = createCanvas(3136, 400);
    Object.assign(canvas.getContext("2d"), { fillStyle: "red" }).fillRect(3000, 300, 20, 10);
    const { read } = await task({ "a.png": canvas.toBuffer("image/png"), "a.txt": "Words" }, { vision: true });
    expect((await read("a.png")).text).toMatch(/3136×400 pixels. It is shown at 1568×200 pixels.*region=/);
    const { text, images } = await read("a.png", { region: "2990,295,3030,315" });
    expect(text).toContain("region 2990,295,3030,315, shown at 320×160");
    expect(await seen(images[0])).toBe("320×160 r");
    expect((await read("a.png", { region: "3100,-5,9000,50" })).text).toContain("region 3100,0,3136,50");
    await expect(read("a.png", { region: "4000,0,4100,50" })).rejects.toThrow(
      "outside the picture, which has 3136×400",
    );
    expect(await read("a.txt", { region: "0,0,0,0", time: "" })).toEqual({ text: "Words" });
  });

  it("draws a part of a PDF page afresh", async () => {
    const content = "0 0 1 rg 300 50 2 2 re f";
    const pdf = `%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 392 196]/Contents 4 0 R>>endobj
4 0 obj<</Length ${content.length}>>stream\n${content}\nendstream endobj\ntrailer<</Root 1 0 R>>`;
    const { read } = await task({ "a.pdf": pdf }, { vision: true });
    const { text, images } = await read("a.pdf", { region: "1194,570,1214,590" });
    expect(text).toContain("as an image of 1568×784 pixels");
    expect(await seen(images[0])).toBe("240×240 b");
  });

  it.skipIf(lacks("tesseract"))("is read by OCR for a model without vision", async () => {
    const { text } = await task(["sign.png"], { env: withPrograms });
    const top = await text("sign.png", { region: "0,0,640,100" });
    expect(top).toMatch(/only OCR.*\nPlatform 47$/);
  });
});

describe("time", () => {
  it("is read as models write it, and written the same way", () => {
    const spans = ["1:23", " 83s", "1:20 – 1:30", "0:01:20.5 to 90"].map(parseTimeSpan);
    expect(spans).toEqual([{ start: 83 }, { start: 83 }, { start: 80, end: 90 }, { start: 80.5, end: 90 }]);
    for (const text of ["soon", "-5", "1:20-", "1-2-3"]) expect(() => parseTimeSpan(text), text).toThrow('"1:23"');
    expect(() => parseTimeSpan("1:30-1:20")).toThrow("ends before it starts");
    expect([formatTime(3723.9), formatTime(59.999, 2), formatTime(80.25, 2)]).toEqual(["1:02:03", "1:00", "1:20.25"]);
  });

  it("gives at most 12 frames at round steps, with both ends", () => {
    expect(frameTimes(100, { start: 80, end: 90 })).toEqual([80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90]);
    expect(frameTimes(100, { start: 98, end: 500 })).toEqual([98, 98.25, 98.5, 98.75, 99, 99.25, 99.5, 99.75, 100]);
    for (let end = 0.1; end < 4000; end *= 1.1)
      expect(frameTimes(5000, { start: 0, end }).length).toBeLessThanOrEqual(12);
  });

  it.skipIf(lacks("ffmpeg"))(
    "gives the picture that is on screen then, even with one frame in ten seconds",
    async () => {
      const path = join(tempFolder(), "slides.mp4");
      const slides = "color=red:64x48:0.1:d=120,drawbox=0:0:32:48:blue:fill:enable='eq(n,8)'";
      execFileSync("ffmpeg", ["-v", "error", "-f", "lavfi", "-i", slides, path]);
      const { read } = await task({ "a.mp4": readFileSync(path) }, { env: withPrograms, vision: true });
      const moment = await read("a.mp4", { time: "1:23", region: "0,0,16,16" });
      expect(moment.text).toMatch(/64×48 pixels.*\nThe frame at 1:23\.$/);
      expect(await seen(moment.images[0])).toBe("128×128 b");
      const span = await read("a.mp4", { time: "1:29.8-1:30.1", region: "0,0,16,16" });
      expect(span.text).toContain("Frames at 1:29.8, 1:29.9, 1:30, 1:30.1.");
      expect((await Promise.all(span.images.map(seen))).map((it) => it.at(-1)).join("")).toBe("bbrr");
      expect((await read("a.mp4", { time: "2:00" })).images).toHaveLength(1);
      await expect(read("a.mp4", { time: "2:01" })).rejects.toThrow("a.mp4 ends at 2:00");
    },
  );

  it.skipIf(lacks("ffmpeg")).each(["ts", "webm", "avi"])(
    "finds a frame between two key frames of a .%s file",
    async (extension) => {
      const path = join(tempFolder(), `a.${extension}`);
      const flash = "color=red:64x48:5:d=12,drawbox=0:0:64:48:blue:fill:enable='between(t,6,6.9)'";
      execFileSync("ffmpeg", [
        "-v",
        "error",
        "-f",
        "lavfi",
        "-i",
        flash,
        "-g",
        "20",
        "-sc_threshold",
        "1000000000",
        path,
      ]);
      const { read } = await task({ video: readFileSync(path) }, { env: withPrograms, vision: true });
      expect(await seen((await read("video", { time: "6.5" })).images[0])).toBe("64×48 b");
    },
  );

  it.skipIf(lacks("ffmpeg"))(
    "transcribes only that stretch, with the endpoint's times counted from the start",
    async () => {
      const segments = [
        { start: 0, end: 0.4, text: " One." },
        { start: 1, end: 1.5, text: " Two." },
      ];
      const server = await serve(() => ({ text: "One. Two.", segments }));
      const { text } = await task(["speech.wav"], {
        env: { ...withPrograms, GAIA_TRANSCRIPTION_BASE_URL: server.url },
      });
      expect(await text("speech.wav")).toBe("Transcript of speech.wav:\n[0:00] One.\n[0:01] Two.");
      expect(await text("speech.wav", { time: "1-2.5" })).toMatch(/from 0:01 to 0:02:\n\[0:01\] One.\n\[0:02\] Two.$/);
      expect((await formOf(server.requests[1])).get("file").size / 32_000).toBeCloseTo(1.5, 1);
    },
  );
});
