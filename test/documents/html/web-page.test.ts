import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { webPageToMarkdown } from "../../../src/documents/html/html.js";
import { LATER_PART } from "../../../src/documents/source.js";

const paragraph = `<p>${"The keeper trimmed the wick at dusk. ".repeat(12)}</p>`;
const article = paragraph.repeat(4);
const links = (label, count) =>
  Array.from({ length: count }, (_, n) => `<a href="/${n}">${label} number ${n}</a> `).join("");
const partsOf = (html) => webPageToMarkdown(html, "https://example.org/list").markdown.split(LATER_PART);

describe("main content", () => {
  it("is told from menus and side bars that have no telling name", () => {
    const [main, later] = partsOf(
      `<div>${links("Section", 30)}</div><div><h1>Lamps</h1><i>By Una Bell</i><div>${article}</div></div><div>${links("Story", 30)}</div>`,
    );
    expect(main).toMatch(/^# Lamps\n\n\*By Una Bell\*\n\nThe keeper/);
    expect(main).not.toMatch(/Section|Story/);
    expect(later).toMatch(/Section number 0.*Story number 29/s);
  });

  it("keeps the next page and the table of contents out of the menus around them", () => {
    const [main] = partsOf(
      `<nav>${links("Section", 9)}<a href="?p=2">Next »</a><div class="toc"><a href="/ch2">Wicks</a></div></nav>${article}`,
    );
    expect(main).toMatch(/list\?p=2.*Wicks/s);
    expect(main).not.toContain("Section");
  });

  it.each([
    ["numbered pages", '<nav>1 <a href="/on">2</a> <a href="/last">3</a> <a href="/on">›</a></nav>'],
    ["a next chapter by its title", '<nav><a href="/on">Next: The lamp room</a></nav>'],
    ["contents under their heading", '<aside><h2>Contents</h2><a href="/on">The lamp room of Orvane</a></aside>'],
  ])("keeps %s", (_, html) => {
    const [main, later] = partsOf(`<main>${article}</main>${html}<footer>${links("Section", 40)}</footer>`);
    expect(main).toContain("/on)");
    expect(later).toContain("Section");
  });

  it("is all of a listing, and all the posts of a thread", () => {
    expect(partsOf(`<h1>Index</h1><ul><li>${links("Ledger", 80)}</ul><p>Updated daily.</p>`)).toHaveLength(1);
    expect(partsOf(`<div class="post">${article}</div><div class="post">${links("Thanks", 30)}</div>`)).toHaveLength(1);
  });

  it("includes a question that stands between the title and its longer answers", () => {
    const asked = `<div>${"<p>Who lit the lamp?</p>".repeat(12)}${links("Tag", 4)}</div>`;
    const [main] = partsOf(`<h1>Lamps</h1><div>${asked}<div>${article}</div></div><div>${links("Story", 30)}</div>`);
    expect(main).toContain("Who lit");
    expect(main).not.toContain("Story");
  });

  it("includes an article's references", () => {
    expect(
      partsOf(`${article}<h2>References</h2><div class="reflist"><ol><li>${links("Source", 40)}</ol></div>`),
    ).toHaveLength(1);
  });

  it("names the navigation boxes that it leaves for later", () => {
    const [main, later] = partsOf(
      `${article}<div class="navbox"><table><tr><th colspan=2>Keepers<tr><th>1900s<td>${links("Keeper", 40)}</table></div>`,
    );
    expect(main).toMatch(/Navigation boxes are left out here.*Keepers/);
    expect(later).toContain("Keeper number 39");
  });

  it("loses no word, however the page is built", () => {
    const tags = [
      "nav",
      "aside",
      "footer",
      "header",
      "main",
      "article",
      "div class=sidebar",
      "div class=toc",
      "h1",
      "ul",
      "li",
      "table",
      "tr",
      "td",
      "a href=/x",
      "p",
    ];
    const pieces = fc.array(
      fc.constantFrom(...tags.flatMap((tag) => [`<${tag}>`, `</${tag.split(" ")[0]}>`]), paragraph),
      { maxLength: 40, size: "max" },
    );
    const property = fc.property(pieces, (parts) => {
      const { markdown } = webPageToMarkdown(parts.map((part, n) => `${part} w${n}w `).join(""));
      expect(parts.map((_, n) => `w${n}w`).filter((word) => !markdown.includes(word))).toEqual([]);
    });
    fc.assert(property, { seed: 17, numRuns: 300 });
  });
});

it("gives authors and dates from meta tags and JSON-LD", () => {
  const data = {
    "@graph": [{ author: [{ name: "Piet Marrow" }], dateModified: "2020-01-02", articleBody: "The keeper trimmed" }],
  };
  const [main] =
    partsOf(`<meta name="citation_author" content="Una Bell"><meta property="article:published_time" content="2019-03-04">
    <script type="application/ld+json">${JSON.stringify(data)}</script><script type="application/ld+json">{broken</script>${paragraph}`);
  expect(main).toMatch(/^Author: Una Bell; Piet Marrow · Published: 2019-03-04 · Modified: 2020-01-02\n\n[^\n]+$/);
});

const script = '<script src="/app.js"></script>';

it.each([
  [
    "an empty page within a menu and a footer",
    `<div class="menu">${links("Section", 40)}</div><div id="root"></div><div class="footer">${paragraph}</div>${script}`,
    "shell",
  ],
  [
    "an empty page within a menu and a footer that have no names",
    `<div>${links("Section", 20)}</div><div></div><div>© The Harbour Society. ${"It is a registered charity. ".repeat(12)}</div>${script}`,
    "shell",
  ],
  [
    "a wall in new words between a menu and a footer",
    `<nav>${links("Section", 20)}</nav><p>${"Solve the puzzle to carry on. ".repeat(9)}</p><div id="puzzle"></div>${script}`,
    "shell",
  ],
  ["an introduction above an empty table", `${paragraph}<table><tr><th>Port<th>Ships</table>${script}`, "shell"],
  ["an element that a script fills", `${paragraph}<div id="fees"></div><script>fill("#fees")</script>`, "shell"],
  ["a placeholder", `${paragraph}<div>Loading…</div>${script}`, "placeholder"],
  ["a wall by its words", "<h1>One more step</h1><p>We have seen unusual traffic from your network.</p>", "wall"],
  [
    "a wall by its form",
    '<meta name="robots" content="noindex"><p>Vahvista jatkaaksesi.</p><form><button>OK</button></form>',
    "wall",
  ],
  ["an article about walls", `<h1>Are you a robot?</h1>${article}${script}`, undefined],
  ["a short page with a script", `${paragraph}${links("Story", 4)}${script}`, undefined],
  ["a wall in unknown words", `<p>${"Odota hetki, tarkistamme selaintasi. ".repeat(12)}</p>${script}`, "shell"],
  ["a listing with a script", `<main>${links("Ledger", 90)}</main>${script}`, undefined],
])("judges %s", (_, html, doubt) => expect(webPageToMarkdown(html).doubt).toBe(doubt));

it("puts an article before the links to other stories that stand above its headline", () => {
  const teasers = Array.from(
    { length: 20 },
    (_, at) => `<h3><a href="/s/${at}">Story ${at}</a></h3><p>Read on, as ${at} do.</p>`,
  );
  const article = `<h1>Harbour dredged</h1>${`<p>${"The channel is deeper now. ".repeat(10)}</p>`.repeat(3)}`;
  const { markdown } = webPageToMarkdown(`<main>${teasers.join("")}${article}</main>`, "https://example.org/");
  expect(markdown).toMatch(/^# Harbour dredged.*Menus, side bars.*Story 19/s);
});
