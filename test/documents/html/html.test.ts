import { expect, it } from "vitest";
import { htmlToMarkdown, webPageToMarkdown } from "../../../src/documents/html/html.js";

it("keeps the title and content, drops scripts, and puts navigation last", () => {
  const html = `<html><head><title>Tides &amp; times</title><style>p{}</style></head><body>
    <header><a href="/">Logo</a></header><nav><a href="/">Home</a></nav><script>track("<p>x</p>")</script>
    <h2>High <em>water</em><span class="mw-editsection">[edit]</span></h2><p>At   noon.<p>Or later.
    <footer>Last edited in May.</footer></body></html>`;
  expect(webPageToMarkdown(html).markdown).toBe(
    "# Tides & times\n\n## High *water*\n\nAt noon.\n\nOr later.\n\nLast edited in May." + "\n\n[Logo](/)\n\n[Home](/)",
  );
});

it("makes links absolute, and leaves out those that cannot be followed", () => {
  const html = `<a href="../b?x=1&amp;y=2">next</a> <a href="javascript:go()">go</a> <a href="#top">top</a>
    <img src="//img.example/p.png" alt="A pier"><img src="data:image/png;base64,AAAA"><img src="f.png" width="23" alt="Peru">`;
  expect(htmlToMarkdown(html, "https://example.org/a/c/d")).toBe(
    "[next](https://example.org/a/b?x=1&y=2) go top ![A pier](https://img.example/p.png) Peru",
  );
});

it("keeps superscripts, citations and formulas apart from the numbers beside them", () => {
  const html = `10<sup>3</sup> kg of CO<sub>2</sub> in 1990<sup class="reference"><a href="#n">[4]</a></sup>
    <span style="display: none"><math alttext="x^2"></math></span><img alt="x^2" class="mwe-math-fallback-image-inline" src="/math/1">`;
  expect(htmlToMarkdown(html)).toBe("10<sup>3</sup> kg of CO<sub>2</sub> in 1990[4] x^2");
});

it("repeats a spanning cell in each place that it covers", () => {
  const html = `<table><caption>Medals</caption><tr><th rowspan=2>Year<th colspan=2>Won<tr><th>Gold<th>Silver
    <tr><td rowspan="2"><span style="display:none">0001</span>1996<td>1<td>a|b<br>c<tr><td><td>4</table>`;
  expect(htmlToMarkdown(html).split("\n")).toEqual([
    "Medals",
    "",
    "| Year | Won / Gold | Won / Silver |",
    "|---|---|---|",
    "| 1996 | 1 | a\\|b<br>c |",
    "| 1996 | | 4 |",
  ]);
});

it("unwraps a table that is only layout, and flattens one within a cell of data", () => {
  const inner = "<table><tr><td>a<td>b</table>";
  expect(htmlToMarkdown(`<table><tr><td>Side<td>${inner}</table>`)).toBe("Side\n\n| a | b |\n|---|---|");
  expect(htmlToMarkdown(`<table><tr><th>Key<td>${inner}</table>`)).toBe("| Key | a<br>b |\n|---|---|");
});

it("keeps the nesting and numbers of lists, and the spaces of code", () => {
  const html = '<ol start="3"><li>One<ul><li>Inner</ul><li>Two</ol><pre>if x:\n    y  = 1</pre>';
  expect(htmlToMarkdown(html)).toBe("3. One\n   - Inner\n4. Two\n\n```\nif x:\n    y  = 1\n```");
});

it("keeps a page whose content is all inside what is usually clutter", () => {
  expect(webPageToMarkdown("<nav><p>The whole story is here.").markdown).toBe("The whole story is here.");
});

it("copes with thousands of unclosed tags and with absurd spans", () => {
  expect(htmlToMarkdown(`${"<div><font>".repeat(5000)}deep`)).toBe("deep");
  expect(htmlToMarkdown('<table><tr><td colspan="99999999" rowspan="99999999">a<td>b</table>').length).toBeLessThan(
    2000,
  );
});

const url = "https://example.org/a/";

it.each([
  ["misnested tags", "<b>one<p>two</b> three", "**one**\n\n**two** three"],
  ["XHTML's empty elements", '<?xml version="1.0"?><html><title/><script src="a"/><p>Text</p></html>', "Text"],
  [
    "a card",
    '<a href="b"><img src="c.jpg"><h3>Lamp</h3><p>Brass</p></a>',
    `![](${url}c.jpg)\n\n### [Lamp](${url}b)\n\nBrass`,
  ],
  ["an unquoted address in XHTML", '<html xmlns="x"><a href=b/>Lamps</a>', `[Lamps](${url}b/)`],
  ["a link in a folded menu", '<span hidden><a href="b">Lamps</a></span>', `[Lamps](${url}b)`],
  ["an image map", '<map><area href="b" alt="North"></map>', `[North](${url}b)`],
  ["an embedded document", '<object data="r.pdf" title="Report"></object>', `[embedded: Report](${url}r.pdf)`],
  ["a frame's own document", '<iframe srcdoc="<p>Inner</p>"></iframe>', "Inner"],
  [
    "the widest of a picture's sources",
    '<picture><source srcset="s.jpg 1x, l.jpg 2x"><img></picture>',
    `![](${url}l.jpg)`,
  ],
  ["a lazy image once", '<img data-src="a.jpg"><noscript><img src="a.jpg"></noscript>', `![](${url}a.jpg)`],
  [
    "the links of a file listing",
    '<pre><a href="x.csv">x.csv</a> 2 KB</pre>',
    `\`\`\`\nx.csv 2 KB\n\`\`\`\n[x.csv](${url}x.csv)`,
  ],
  ["a chart's labels", "<svg><style>a{}</style><text>1990</text><text><tspan>41</tspan></text></svg>", "1990; 41"],
  [
    "a shadow root with its slots",
    '<x-a><template shadowrootmode="open">Cast in <slot name="y">?</slot></template><b slot="y">1907</b></x-a>',
    "Cast in **1907**",
  ],
  ["a date in a tooltip", '<span title="5 March 2021">3 years ago</span>', "3 years ago (5 March 2021)"],
  ["underlines", '<u>a</u> <span style="text-decoration:underline">b</span>', "<u>a</u> <u>b</u>"],
  [
    "Roman numerals past an empty item",
    '<ol type="I" start="3"><li>a<li><li value="9">b<li>c</ol>',
    "III. a\nIX. b\nX. c",
  ],
  [
    "letters by a style sheet",
    "<style>.n{list-style:upper-alpha}</style><ol class=n start=26><li>a<li>b</ol>",
    "Z. a\nAA. b",
  ],
  ["a list from zero", '<ol start="0"><li>a</ol>', "0. a"],
  ["numbers in neighbouring spans apart", "<span>12</span><span>31</span> <b>1</b><i>9</i>", "12 31 **1***9*"],
  ["a long hidden remainder", `a<span hidden>${" word".repeat(30)}</span>`, `a${" word".repeat(30)}`],
  [
    "what only a small screen hides",
    "<style>@media (max-width:9px){.w{display:none}}</style><span class=w>a</span>",
    "a",
  ],
  ["a verse's indent", '<div>one</div><div style="margin-left:2em">two</div>', "one\n\n    two"],
  [
    "a GET form as a URL",
    '<form action="find"><input name="mark"><input type=hidden name="in" value="a b"></form>',
    `[GET form](${url}find?mark={mark}&in=a+b)`,
  ],
  [
    "a POST form's fields",
    '<form method=post><select name="y"><option value="7">1907</select><button name=go value=1>Go</button></form>',
    `[options: 1907=7] Go\n\n[POST form: y, go=1](${url})`,
  ],
  ["a drawing's links", '<svg><a xlink:href="n"><title>North</title></a><text>41</text></svg>', `[North](${url}n); 41`],
  [
    "where a script sends a click, unless it computes the address",
    `<button onclick="location.href='b'">More</button><a href="javascript:window.open('c')">Map</a> <a onclick="location='d'+n">X</a>`,
    `[More](${url}b) [Map](${url}c) X`,
  ],
  [
    "an AMP image, and other names for a lazy one",
    '<amp-img src="a.jpg"></amp-img><img lazy-src="b.jpg">',
    `![](${url}a.jpg)![](${url}b.jpg)`,
  ],
  [
    "a video's captions",
    '<video src="v.mp4"><track src="v.vtt"></video>',
    `[video](${url}v.mp4) [captions](${url}v.vtt)`,
  ],
  [
    "numbers apart that a margin, a spacer or a sign divides",
    '1<span style="margin-left:8px">2</span><img src="blank.gif">3 <span>4%</span><span>-5</span> 6<span style="margin-left:.25em">000</span>',
    "1 2 3 4% -5 6000",
  ],
  ["a power set by a style", '10<span style="vertical-align:super">2</span>', "10<sup>2</sup>"],
  ["a value without its sort key", "<table><tr><th>A<td><div hidden>0075</div>75</table>", "| A | 75 |\n|---|---|"],
  ["a clause's own number alone", '<ol style="list-style:none"><li>(c) Fees<li>Dues</ol>', "- (c) Fees\n2. Dues"],
  ["Greek letters", '<ol style="list-style-type:lower-greek" start="2"><li>a</ol>', "β. a"],
  ["ticked boxes", "<input type=checkbox checked>a <input type=checkbox>b", "☒ a ☐ b"],
])("keeps %s", (_, html, markdown) => expect(htmlToMarkdown(html, url)).toBe(markdown));

it("names the colours that set cells apart, and not stripes", () => {
  const marked = `<style>td.won{background:rgb(0,176,80)}</style><table><tr><th>A<th>B
    <tr><td class=won>1<td><font color=red>2</font><tr bgcolor=gold><td>3<td>4</table>`;
  expect(htmlToMarkdown(marked)).toContain("| 1 [fill green #00B050] | 2 [text red] |\n| 3 | 4 [row fill gold] |");
  const named = '<table><tr><td style="background:hsl(0,100%,50%)">1<td class="table-success">2</table>';
  expect(htmlToMarkdown(named)).toContain("| 1 [fill red #FF0000] | 2 [fill green] |");
  const striped = `<table>${"<tr><td>a<td>b<tr bgcolor=#eeeeee><td>c<td>d".repeat(3)}</table>`;
  expect(htmlToMarkdown(striped)).not.toContain("fill");
});

it("puts a table's title above its head, and its foot last", () => {
  const html =
    "<table><thead><tr><th colspan=2>Ships<tr><th>Port<th>Count<tfoot><tr><td>All<td>3<tbody><tr><td>Imber<td>3</table>";
  expect(htmlToMarkdown(html)).toBe("**Ships**\n| Port | Count |\n|---|---|\n| Imber | 3 |\n| All | 3 |");
});

it.each([
  ["<mroot><mi>x</mi><mn>3</mn></mroot><mo>+</mo><msqrt><mn>2</mn></msqrt>", "\\sqrt[3]{x}+\\sqrt{2}"],
  ["<msubsup><mi>a</mi><mn>1</mn><mn>2</mn></msubsup>", "a_{1}^{2}"],
  ["<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>", "{}_{6}^{14}C"],
  ["<mfenced><mn>1</mn><mn>2</mn></mfenced>", "(1,2)"],
  ["<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr></mtable>", "\\begin{matrix}1 & 2\\end{matrix}"],
  ["<semantics><mn>7</mn><annotation-xml><cn>7</cn></annotation-xml></semantics>", "7"],
])("writes the MathML %s as TeX", (inner, tex) => {
  expect(htmlToMarkdown(`<math>${inner}</math>`)).toBe(`$${tex}$`);
});

it("keeps the address of a formula's small picture that has no label", () => {
  const page = '<p>So <img class="latex" width="20" src="/f/1.png"> holds.</p>';
  expect(htmlToMarkdown(page, "https://example.org/")).toBe("So ![](https://example.org/f/1.png) holds.");
});
