import { expect, it } from "vitest";
import { htmlToMarkdown, webPageToMarkdown } from "../../../../src/purple/tools/files/html/html.js";

it("keeps the title and content, drops scripts, and puts navigation last", () => {
  const html = `<html><head><title>Tides &amp; times</title><style>p{}</style></head><body>
    <header><a href="/">Logo</a></header><nav><a href="/">Home</a></nav><script>track("<p>x</p>")</script>
    <h2>High <em>water</em><span class="mw-editsection">[edit]</span></h2><p>At   noon.<p>Or later.
    <footer>Last edited in May.</footer></body></html>`;
  expect(webPageToMarkdown(html).markdown).toBe(
    "# Tides & times\n\n## High *water*\n\nAt noon.\n\nOr later.\n\nLast edited in May." +
      "\n\n## [Menus, side bars and footers]\n\n[Logo](/)\n\n[Home](/)",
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
