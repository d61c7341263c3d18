import { utils, write } from "@e965/xlsx";
import { createCanvas } from "@napi-rs/canvas";
import { expect, it } from "vitest";
import { file, question, reading, site, useLoopbackNames } from "./stand-ins.js";

useLoopbackNames();

async function readOne(route, { env, ...options } = {}) {
  const server = await site({ "/get": route });
  const { result } = await reading({ GAIA_ALLOW_HOSTS: server.url, ...env }, options);
  return result({ url: `${server.url}/get` });
}

/** One page in a standard font, without the cross-reference table, which readers rebuild. */
function pdfOf(text) {
  const stream = `BT /F 5 Tf 10 700 Td (${text}) Tj ET`;
  const font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>";
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    "<</Type/Pages/Kids[3 0 R]/Count 1>>",
    `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F ${font}>>>>>>`,
    `<</Length ${stream.length}>>\nstream\n${stream}\nendstream`,
  ];
  return `%PDF-1.4\n${objects.map((body, at) => `${at + 1} 0 obj\n${body}\nendobj\n`).join("")}trailer\n<</Root 1 0 R>>\n%%EOF`;
}

it("reads a PDF, even one that the server calls HTML", async () => {
  const { text } = await readOne(file("text/html", pdfOf("The harbour is twelve metres deep at the outer quay.")));
  expect(text).toMatch(/Saved as get-\w{8}\.pdf.*twelve metres deep/s);
});

it("withholds a PDF that holds the question", async () => {
  const task = { question: { text: question } };
  await expect(readOne(file("application/pdf", pdfOf(question)), task)).rejects.toThrow(/withheld/);
});

it("reads a sheet", async () => {
  const book = utils.book_new(utils.json_to_sheet([{ port: "Varnholm", depth: 12 }]));
  const type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
  const { text } = await readOne(file(type, write(book, { type: "buffer", bookType: "xlsx" })));
  expect(text).toMatch(/Saved as get-\w{8}\.xlsx.*Varnholm.*12/s);
});

it("shows an image to a model that has vision", async () => {
  const { text, images } = await readOne(file("image/png", createCanvas(8, 8).toBuffer("image/png")), { vision: true });
  expect(text).toMatch(/Saved as get-\w{8}\.png/);
  expect(images).toHaveLength(1);
});
