/**
 * Draws this folder's files from `tasks/hard/scenes.ts`. Needs ffmpeg, python3 and the DejaVu fonts.
 * Usage: npx tsx practice/files/hard/make.ts
 */
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { deflateSync } from "node:zlib";
import { type Canvas, createCanvas, type SKRSContext2D } from "@napi-rs/canvas";
import { dice } from "../../task.js";
import * as scenes from "../../tasks/hard/scenes.js";
import { invoices, shuffled, times } from "../../tasks/hard/tables.js";
import { pdf, pdfFile } from "../../tasks/web/pdf.js";

const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

function paint(width: number, height: number, draw: (pen: SKRSContext2D) => void): Canvas {
  const canvas = createCanvas(width, height);
  const pen = canvas.getContext("2d");
  Object.assign(pen, { fillStyle: "white" }).fillRect(0, 0, width, height);
  draw(pen);
  return canvas;
}

function write(pen: SKRSContext2D, { x, y, text }: scenes.Label, size: number): void {
  Object.assign(pen, { fillStyle: "black", font: `${size}px "DejaVu Sans"` }).fillText(text, x, y);
}

/** Each label has a mark to its left. Only the marks can be made out without zooming. */
function drawScene(scene: scenes.Scene, size: number, colourOf: (isTarget: boolean) => string): Canvas {
  return paint(scene.width, scene.height, (pen) => {
    for (const label of scene.labels) {
      const fillStyle = colourOf(label === scene.target);
      Object.assign(pen, { fillStyle }).fillRect(label.x - 80, label.y - 34, 56, 56);
      write(pen, label, size);
    }
  });
}

function inScratch(work: (folder: string) => void): void {
  const folder = mkdtempSync(join(tmpdir(), "practice-"));
  work(folder);
  rmSync(folder, { recursive: true });
}

function film(name: string, seconds: number, frameAt: (second: number) => Canvas): void {
  inScratch((folder) => {
    for (let at = 0; at < seconds; at++) writeFileSync(join(folder, `${at}.png`), frameAt(at).toBuffer("image/png"));
    const coding = ["-pix_fmt", "yuv420p", "-crf", "28", "-tune", "stillimage"];
    execFileSync("ffmpeg", ["-y", "-v", "error", "-r", "1", "-i", join(folder, "%d.png"), ...coding, here(name)]);
  });
}

function sign(text: string): Canvas {
  return paint(320, 96, (pen) => write(pen, { x: 24, y: 60, text }, 32));
}

function scannedPlan(): Buffer {
  const { width, height } = scenes.estatePlan;
  const plan = drawScene(scenes.estatePlan, 14, (isTarget) => (isTarget ? "black" : "#ccc"));
  const grey = plan.data().filter((_, at) => at % 4 === 0);
  const stream = (about: string, data: string): string =>
    `<< ${about} /Length ${data.length} >>\nstream\n${data}\nendstream`;
  const picture = `/Subtype /Image /Width ${width} /Height ${height} /ColorSpace /DeviceGray /BitsPerComponent 8`;
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    "<< /Type /Pages /Count 1 /Kids [3 0 R] >>",
    "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 840] /Contents 4 0 R /Resources << /XObject << /I 5 0 R >> >> >>",
    stream("", "600 0 0 840 0 0 cm /I Do"),
    stream(`${picture} /Filter /FlateDecode`, deflateSync(grey, { level: 9 }).toString("latin1")),
  ];
  return Buffer.from(pdfFile(objects), "latin1");
}

function shreddedReceipt(): Canvas {
  const whole = paint(480, 160, (pen) => {
    write(pen, { x: 20, y: 50, text: "Chandlery of Brennock" }, 38);
    write(pen, { x: 20, y: 120, text: `Receipt ${scenes.RECEIPT_NUMBER}` }, 54);
  });
  return paint(480, 160, (pen) => {
    for (const [at, strip] of scenes.STRIP_ORDER.entries())
      pen.drawImage(whole, strip * 60, 0, 60, 160, at * 60, 0, 60, 160);
  });
}

function trackPoints(): string {
  const pixels = paint(110, 40, (pen) => write(pen, { x: 4, y: 33, text: scenes.TRACK_NUMBER }, 38)).data();
  const inked = times(110 * 40, (at) => at).filter((at) => (pixels[at * 4] ?? 0) < 128);
  const rows = shuffled(inked, dice(5)).map((at) => `${5000 + (at % 110) * 10},${9000 - Math.floor(at / 110) * 10}`);
  return `easting,northing\n${rows.join("\n")}\n`;
}

function zipInvoices(folder: string): void {
  const names = invoices.map(({ number, supplier, amount, cancelled }) => {
    const lines = [`Invoice ${number}`, `Supplier: ${supplier}`, `Amount due: ${amount} crowns`];
    writeFileSync(join(folder, `${number}.pdf`), pdf([lines, ["Remarks", cancelled ? "Cancelled." : "None."]]));
    return `${number}.pdf`;
  });
  execFileSync("python3", ["-m", "zipfile", "-c", here("invoices.zip"), ...names], { cwd: folder });
}

const pictures = {
  "chart.png": drawScene(scenes.chart, 13, (isTarget) => (isTarget ? "red" : "lightblue")),
  "quay.png": drawScene(scenes.quay, 12, (isTarget) => (isTarget ? "green" : "tan")),
  "receipt.png": shreddedReceipt(),
};
for (const [name, canvas] of Object.entries(pictures)) writeFileSync(here(name), canvas.toBuffer("image/png"));
writeFileSync(here("plan.pdf"), scannedPlan());
writeFileSync(here("track.csv"), trackPoints());
inScratch(zipInvoices);

film("gauge.mp4", scenes.gaugeReadings.length, (at) => sign(`Level ${scenes.gaugeReadings[at]}`));
film("board.mp4", scenes.boardTickets.length, (at) => sign(`Ticket ${scenes.boardTickets[at]}`));
film("regatta.mp4", 120, (at) => {
  const boat = scenes.regatta.find(({ second }) => second === at);
  return paint(320, 160, (pen) => {
    if (!boat) return;
    Object.assign(pen, { fillStyle: boat.isRed ? "red" : "navy" }).fillRect(40, 110, 240, 30);
    write(pen, { x: 80, y: 70, text: `Sail ${boat.sail}` }, 32);
  });
});
const [dark, lit] = [false, true].map((isLit) =>
  drawScene(scenes.buoyField, 12, (isTarget) => (isLit && isTarget ? "orange" : "grey")),
) as [Canvas, Canvas];
film("buoys.mp4", 24, (at) => (at === scenes.BUOY_SECOND ? lit : dark));
