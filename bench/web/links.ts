import { type DefaultTreeAdapterTypes as Dom, parse } from "parse5";

export interface PageLink {
  /** Its path, which a reading holds whether it shows the link whole or short. */
  path: string;
  /** It wraps an image, an icon or a card, and not a few words. */
  isPictured: boolean;
}

const PICTURED = /^(img|svg|picture|div|p|h\d)$/;

/** The links to other pages, found without the product's own reader. */
export function linksOf(html: string, pageUrl: string): PageLink[] {
  const elements = elementsIn(parse(html));
  const base = URL.parse(hrefOf(elements.find(({ tagName }) => tagName === "base")) ?? "", pageUrl)?.href;
  return elements.flatMap((element) => {
    const href = element.tagName === "a" ? hrefOf(element)?.trim() : undefined;
    const url = href && !href.startsWith("#") ? URL.parse(href, base) : null;
    if (!url?.protocol.startsWith("http") || url.href.replace(/#.*/, "") === pageUrl) return [];
    const hasText = (node: Dom.ChildNode): boolean =>
      "value" in node ? node.value.trim() !== "" : "childNodes" in node && node.childNodes.some(hasText);
    const isPictured = !hasText(element) || elementsIn(element).some(({ tagName }) => PICTURED.test(tagName));
    return [{ path: url.pathname, isPictured }];
  });
}

export function isLost({ path }: PageLink, markdown: string): boolean {
  // A long address is shown as a reference, which keeps the path's end.
  const end = path.replace(/[()]|%2[89]|\/$/g, "").slice(-16);
  return ![path, path.replaceAll("(", "%28").replaceAll(")", "%29"), end].some((form) => markdown.includes(form));
}

function elementsIn(parent: Dom.ParentNode): Dom.Element[] {
  return parent.childNodes.flatMap((node) => ("tagName" in node ? [node, ...elementsIn(node)] : []));
}

function hrefOf(element: Dom.Element | undefined): string | undefined {
  return element?.attrs.find(({ name }) => name === "href")?.value;
}
