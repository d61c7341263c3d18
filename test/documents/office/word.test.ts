import { describe, expect, it } from "vitest";
import { markdownOf, officeFile } from "../parsing.js";

const read = (body, parts) =>
  markdownOf("a.docx", officeFile(`<w:document><w:body>${body}</w:body></w:document>`, parts));
const run = (text, properties = "") => `<w:r><w:rPr>${properties}</w:rPr><w:t>${text}</w:t></w:r>`;
const line = (text, properties = "") => `<w:p><w:pPr>${properties}</w:pPr>${run(text)}</w:p>`;
const cell = (text, properties = "") => `<w:tc><w:tcPr>${properties}</w:tcPr>${line(text)}</w:tc>`;

describe("numbers of lists and headings", () => {
  const level = (at, format, text, more = "") =>
    `<w:lvl w:ilvl="${at}">${more}<w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`;
  const numbering = (
    levels,
    override = "",
  ) => `<w:numbering><w:abstractNum w:abstractNumId="0">${levels}</w:abstractNum>
    <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="0"/>${override}</w:num></w:numbering>`;
  const item = (text, at = 0, list = 1) =>
    line(text, `<w:numPr><w:ilvl w:val="${at}"/><w:numId w:val="${list}"/></w:numPr>`);

  it("go on after a paragraph", async () => {
    expect(await markdownOf("office/docx-list-resumed.docx")).toContain("3. Add the leaves");
  });

  it("follow each level's format, and start again under a new parent", async () => {
    const levels =
      level(0, "upperRoman", "%1.") + level(1, "lowerLetter", "(%2)") + level(2, "decimal", "%1.%2.%3", "<w:isLgl/>");
    const body = [0, 1, 1, 2, 0, 1].map((at) => item("x", at)).join("");
    expect(await read(body, { numbering: numbering(levels) })).toBe(
      "I. x\n  (a) x\n  (b) x\n    1.2.1 x\nII. x\n  (a) x",
    );
  });

  it.each([
    ["hebrew1", "טו טז"],
    ["arabicAbjad", "س ع"],
    ["aiueoFullWidth", "ソ タ"],
    ["thaiNumbers", "๑๕ ๑๖"],
    ["decimalEnclosedParen", "⒂ ⒃"],
  ])("are written in the script of the format %s", async (format, labels) => {
    const text = await read(item("x").repeat(16), { numbering: numbering(level(0, format, "%1")) });
    expect(text.split(/ x\n?/).slice(14, 16).join(" ")).toBe(labels);
  });

  it("start again only where a list says so", async () => {
    const [levels, body] = [level(0, "decimal", "%1)"), item("a") + item("b", 0, 2) + item("c", 0, 2)];
    const restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>';
    expect(await read(body, { numbering: numbering(levels) })).toBe("1) a\n\n2) b\n3) c");
    expect(await read(body, { numbering: numbering(levels, restart) })).toBe("1) a\n\n7) b\n8) c");
  });

  it("come from a heading's style", async () => {
    const styles = `<w:styles><w:style w:styleId="H1"><w:name w:val="heading 1"/><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>
      <w:style w:styleId="H2"><w:name w:val="heading 2"/><w:basedOn w:val="H1"/></w:style></w:styles>`;
    const levels = level(0, "ordinalText", "%1 Part:") + level(1, "decimalZero", "§ %2", '<w:pStyle w:val="H2"/>');
    const body = ["H1", "H2", "H1"].map((style) => line("x", `<w:pStyle w:val="${style}"/>`)).join("");
    const unnumbered = line("y", '<w:pStyle w:val="H1"/><w:numPr><w:numId w:val="0"/></w:numPr>');
    expect(await read(body + unnumbered, { styles, numbering: numbering(levels) })).toBe(
      "# First Part: x\n\n## § 01 x\n\n# Second Part: x\n\n# y",
    );
  });
});

it("shows checkboxes as content controls, form fields and symbols", async () => {
  expect(await markdownOf("office/docx-checkboxes.docx")).toMatch(/☒ ?Tea.*☐ ?Coffee/s);
  const field = (data) => `<w:r><w:fldChar w:fldCharType="begin"><w:ffData>${data}</w:ffData></w:fldChar></w:r>
    <w:r><w:instrText>FORM</w:instrText></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>`;
  const boxes = [
    field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'),
    field('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>'),
    '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/><w:sym w:font="Symbol" w:char="F06D"/></w:r>',
    field('<w:ddList><w:result w:val="1"/><w:listEntry w:val="Tea"/><w:listEntry w:val="Milk"/></w:ddList>'),
  ];
  expect(await read(`<w:p>${boxes.join("")}</w:p>`)).toBe("☒☐☑μMilk");
});

it("keeps an equation that stands between paragraphs", async () => {
  const equation = "<m:oMathPara><m:oMath><m:r><m:t>x=2</m:t></m:r></m:oMath></m:oMathPara>";
  expect(await read(line("So") + equation + line("holds"))).toBe("So\n\nx=2\n\nholds");
});

it("keeps an outer table's columns, and gives the inner table after it", async () => {
  expect(await markdownOf("office/docx-nested-table.docx")).toMatch(
    /\| Petrel \| \| 14 \|\n\| Skua \| \[inner table 1, below\] \| \|\n\nInner table 1:\n\n\| Ida \| Olaf \|/,
  );
});

it("keeps cells under their headings across merges and late starts", async () => {
  const rows = [
    cell("Boat", '<w:vMerge w:val="restart"/>') + cell("Catch", '<w:gridSpan w:val="2"/>'),
    cell("", "<w:vMerge/>") + cell("Cod") + cell("Ling"),
    `<w:trPr><w:gridBefore w:val="2"/></w:trPr>${cell("9")}`,
  ];
  expect(await read(`<w:tbl><w:tr>${rows.join("</w:tr><w:tr>")}</w:tr></w:tbl>`)).toBe(
    "| Boat | Catch | Catch |\n|---|---|---|\n| Boat | Cod | Ling |\n| | | 9 |",
  );
});

it("shows tracked changes as accepted, says so, and lists them", async () => {
  const text = await markdownOf("office/docx-tracked.docx");
  expect(text).toMatch(/^\[It has 2 tracked changes, shown as accepted/);
  expect(text.split("## Tracked changes")).toEqual([
    expect.not.stringContaining("forty"),
    expect.stringContaining('deleted "forty'),
  ]);
});

it("keeps fills, highlights, colours, strike-through and hidden text", async () => {
  expect(await markdownOf("office/docx-colours.docx")).toMatch(/\[green #00FF00\]/);
  const red = '<w:color w:val="FF0000"/>';
  const runs = [
    run("Ol", red),
    run("af ", red),
    run("Ines ", '<w:highlight w:val="darkGreen"/>'),
    run("Otto ", "<w:strike/>"),
    run("7", "<w:vanish/>"),
  ];
  expect(await read(`<w:p>${runs.join("")}</w:p>`)).toBe(
    "[red #FF0000 text: Olaf] [dark green highlight: Ines] ~~Otto~~ [hidden text: 7]",
  );
});

it("marks a colour that a paragraph's style gives, and states the colour of most of the text once", async () => {
  const styles = '<w:styles><w:style w:styleId="Late"><w:rPr><w:color w:val="FF0000"/></w:rPr></w:style></w:styles>';
  const late = (text) => line(text, '<w:pStyle w:val="Late"/>');
  expect(await read(line("Ines") + late("Olaf"), { styles })).toBe("Ines\n\n[red #FF0000 text: Olaf]");
  expect(await read(late("Olaf ".repeat(300)), { styles })).toMatch(/^\[Most of the text is red #FF0000\.\]\n\nOlaf /);
});

const math = (name, content) => `<m:${name}>${content}</m:${name}>`;
const term = (name, text) => math(name, math("r", math("t", text)));
it.each([
  [
    math("nary", math("naryPr", '<m:chr m:val="∑"/>') + term("sub", "i=1") + term("sup", "n") + term("e", "i")),
    "∑_(i=1)^(n) i",
  ],
  [math("nary", term("sub", "0") + term("sup", "1") + term("e", "x")), "∫_(0)^(1) x"],
  [math("rad", term("deg", "3") + term("e", "8")), "(8)^(1/(3))"],
  [math("d", math("dPr", '<m:begChr m:val="|"/><m:endChr m:val="|"/>') + term("e", "x")), "|x|"],
  [
    math("m", math("mr", term("e", "1") + term("e", "2")) + math("mr", term("e", "3") + term("e", "4"))),
    "[1, 2; 3, 4]",
  ],
  [math("func", term("fName", "sin") + term("e", "2x")), "sin(2x)"],
  [math("sSup", term("e", "a+b") + term("sup", "2")), "(a+b)^(2)"],
])("writes equation %# as linear text", async (equation, text) => {
  expect(await read(`<w:p><m:oMath>${equation}</m:oMath></w:p>`)).toBe(text);
});

it("gives footnotes and comments after the text, with what each comment is about", async () => {
  const body = `<w:p><w:commentRangeStart w:id="4"/>${run("Forty boats")}<w:commentRangeEnd w:id="4"/>
    <w:r><w:commentReference w:id="4"/><w:footnoteReference w:id="9"/></w:r></w:p>`;
  const parts = {
    footnotes: `<w:footnotes><w:footnote w:id="0">${line("separator")}</w:footnote><w:footnote w:id="9">${line("In 1911.")}</w:footnote></w:footnotes>`,
    comments: `<w:comments><w:comment w:id="4" w:author="Ines">${line("Too few")}</w:comment></w:comments>`,
  };
  expect(await read(body, parts)).toBe(
    'Forty boats[^comment 1][^1]\n\n[^1]: In 1911.\n\n[^comment 1]: (Ines, on "Forty boats") Too few',
  );
});

it("gives a text box once, and a field by its result", async () => {
  const box = `<w:txbxContent>${line("Boxed")}</w:txbxContent>`;
  const step = (type) => `<w:r><w:fldChar w:fldCharType="${type}"/></w:r>`;
  const link = `${step("begin")}<w:r><w:instrText>HYPERLINK "https://example.org/"</w:instrText></w:r>${step("separate")}${run("Site")}${step("end")}`;
  expect(
    await read(
      `<w:p>${link}<w:r><mc:AlternateContent><mc:Choice>${box}</mc:Choice><mc:Fallback>${box}</mc:Fallback></mc:AlternateContent></w:r></w:p>`,
    ),
  ).toBe("[Site](https://example.org/)\nBoxed");
});
