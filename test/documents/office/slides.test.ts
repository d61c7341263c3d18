import { expect, it } from "vitest";
import { chartMarkdown } from "../../../src/documents/office/chart.js";
import { parseXml } from "../../../src/documents/xml.js";
import { markdownOf, officeFile, relationsXml } from "../parsing.js";

function read(lines, comments = "") {
  const parts = {
    slide: `<p:sld><p:spTree><p:sp><p:txBody>${lines}</p:txBody></p:sp></p:spTree></p:sld>`,
    authors: '<authorLst><author id="a" name="Ines"/><author id="b" name="Olaf"/></authorLst>',
  };
  const others = { "_rels/slide.xml.rels": relationsXml({ comments: "comments.xml" }), "comments.xml": comments };
  return markdownOf(
    "a.pptx",
    officeFile('<p:presentation><p:sldIdLst><p:sldId r:id="slide"/></p:sldIdLst></p:presentation>', parts, others),
  );
}

const run = (text, properties = "<a:rPr/>") => `<a:r>${properties}<a:t>${text}</a:t></a:r>`;

it("gives a slide's comments, in the older form and in the newer with its replies", async () => {
  expect(await markdownOf("office/pptx-comment.pptx")).toMatch(/Comment.*: .*4310/);
  const body = (text) => `<txBody><a:p>${run(text)}</a:p></txBody>`;
  const comments = `<cmLst><cm authorId="a"><replyLst><reply authorId="b">${body("Agreed")}</reply></replyLst>${body("Too low")}</cm></cmLst>`;
  expect(await read("", comments)).toContain("Comment by Ines: Too low\n\nReply by Olaf: Agreed");
});

it("keeps the colour and strike-through of text, and the letters of a list", async () => {
  const item = (content) => `<a:p><a:pPr><a:buAutoNum type="alphaLcParenR"/></a:pPr>${content}</a:p>`;
  const red = '<a:rPr><a:solidFill><a:srgbClr val="FF0000"/></a:solidFill></a:rPr>';
  expect(await read(item(run("Ines", red)) + item(run("Olaf", '<a:rPr strike="sngStrike"/>')))).toContain(
    "a) [red #FF0000 text: Ines]\nb) ~~Olaf~~",
  );
});

const points = (...values) => values.map((value, index) => `<c:pt idx="${index}"><c:v>${value}</c:v></c:pt>`).join("");
const chart = (categories) =>
  chartMarkdown(
    parseXml(`<c:chart><c:plotArea><c:lineChart><c:ser><c:cat>${categories}</c:cat>
      <c:val><c:numCache><c:formatCode>0%</c:formatCode>${points(0.25, 0.5)}</c:numCache></c:val></c:ser></c:lineChart></c:plotArea></c:chart>`),
  );

it("shows a chart's dates as dates, and its values in their format", () => {
  expect(chart(`<c:numCache><c:formatCode>yyyy\\-mm\\-dd</c:formatCode>${points(45_000, 45_001)}</c:numCache>`)).toBe(
    "Chart (line)\n\n| Series | Category | Value |\n|---|---|---|\n|  | 2023-03-15 | 25% |\n|  | 2023-03-16 | 50% |",
  );
});

it("keeps every level of a chart's categories", () => {
  expect(chart(`<c:lvl>${points("Q1", "Q2")}</c:lvl><c:lvl>${points(2024)}</c:lvl>`)).toContain("| 2024 / Q2 | 50% |");
});
