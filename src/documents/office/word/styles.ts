import { memoize } from "es-toolkit";
import { fillName, textColourName } from "../../formatting/colours.js";
import type { Look } from "../../formatting/spans.js";
import { attribute, child, children, type Element, parseXml } from "../../xml.js";

/** A style and those that it is based on, nearest first. */
export type StyleChain = (id: string | undefined) => Element[];

const MAX_STYLE_DEPTH = 20;

/** Symbol fonts draw their own pictures for ordinary character codes. Each pair is a code, as Latin-1, and its picture. */
const FONTS: Record<string, string> = {
  wingdings: "o☐ p☐ q☐ r☐ ¨☐ x☒ ý☒ þ☑ û✗ ü✓ l● ¡○ m○ n■ §▪ J☺ K😐 L☹ «★ ß← à→ á↑ â↓ ç← è→ Ø➢ (☎ *✉",
  "wingdings 2": "£☐ *☐ 0☐ O✗ P✓ Q☒ R☑ S☒ T☒ \x98● \x99○",
  symbol: `aα bβ cχ dδ eε fφ gγ hη iι jϕ kκ lλ mμ nν oο pπ qθ rρ sσ tτ uυ wω xξ yψ zζ DΔ FΦ GΓ LΛ PΠ QΘ SΣ WΩ XΞ YΨ
    "∀ $∃ -− @≅ ^⊥ ¢′ £≤ ¥∞ «↔ ¬← \xad↑ ®→ ¯↓ ²″ ³≥ ´× µ∝ ¶∂ ·• ¸÷ ¹≠ º≡ »≈ Æ∅ Ç∩ È∪ Ì⊂ Î∈ Ñ∇ Ò® Ó© Ô™ Ö√ ×⋅ Û⇔ Þ⇒ â® ã© ä™ å∑ ò∫`,
};

const PICTURES = new Map(
  Object.entries(FONTS).map(([font, pairs]) => [
    font,
    new Map(pairs.split(/[ \n]+/).map((pair) => [pair.charAt(0), pair.slice(1)])),
  ]),
);

export function valueAt(parent: Element | undefined, ...path: string[]): string | undefined {
  return attribute(child(parent, ...path), "val");
}

/** A switch such as `<w:b/>` is on unless its value says otherwise. */
export function isOn(toggle: Element | undefined): boolean {
  return toggle !== undefined && !/^(0|false|off|none)$/.test(attribute(toggle, "val") ?? "");
}

export function readStyles(xml: string): StyleChain {
  // These make up most of the part, and nothing in them is used.
  const slim = xml.replace(/<w:(latentStyles|tblStylePr|tblPr)\b[^>]*(?<!\/)>[\s\S]*?<\/w:\1>/g, "");
  const styles = new Map(
    children(child(parseXml(slim), "styles"), "style").map((style) => [attribute(style, "styleId"), style]),
  );
  const chainOf = (id: string | undefined, room: number): Element[] => {
    const style = id && room > 0 && styles.get(id);
    return style ? [style, ...chainOf(valueAt(style, "basedOn"), room - 1)] : [];
  };
  return memoize((id: string | undefined) => chainOf(id, MAX_STYLE_DEPTH));
}

/** From 1 to 6, or 0 for body text. */
export function headingLevel(chain: Element[]): number {
  for (const style of chain) {
    const name = valueAt(style, "name") ?? "";
    const outline = valueAt(style, "pPr", "outlineLvl");
    const level = /^title$/i.test(name) ? 1 : Number(/^heading ?(\d)$/i.exec(name)?.[1] ?? Number(outline) + 1);
    if (level) return level > 9 ? 0 : Math.min(level, 6);
  }
  return 0;
}

/** The run properties of a paragraph's styles. The look of a heading and of the default style is the norm. */
export function inheritedLook(paragraph: Element, styles: StyleChain): (Element | undefined)[] {
  const chain = styles(valueAt(paragraph, "pPr", "pStyle"));
  if (headingLevel(chain) || /^(subtitle|caption|toc|header|footer)/i.test(valueAt(chain[0], "name") ?? "")) return [];
  return chain.filter((style) => !attribute(style, "default")).map((style) => child(style, "rPr"));
}

/** Emphasis counts only where it sets a run apart from its paragraph, so it is not inherited. */
export function runLook(properties: Element | undefined, styles: StyleChain, inherited: (Element | undefined)[]): Look {
  const chain = styles(valueAt(properties, "rStyle")).filter(
    (style) => !/hyperlink/i.test(valueAt(style, "name") ?? ""),
  );
  const layers = [properties, ...chain.map((style) => child(style, "rPr"))];
  const own = (name: string): Element | undefined => layers.map((layer) => child(layer, name)).find(Boolean);
  const setting = (name: string): Element | undefined =>
    own(name) ?? inherited.map((layer) => child(layer, name)).find(Boolean);
  const script = attribute(setting("vertAlign"), "val");
  const highlight = isOn(setting("highlight")) ? attribute(setting("highlight"), "val") : undefined;
  return {
    bold: isOn(own("b")),
    italic: isOn(own("i")),
    underline: isOn(own("u")),
    strike: isOn(setting("strike")) || isOn(setting("dstrike")),
    hidden: isOn(setting("vanish")),
    script: script === "superscript" ? "sup" : script === "subscript" ? "sub" : undefined,
    colour: textColourName(attribute(setting("color"), "val")),
    highlight:
      highlight && highlight !== "white" ? highlight.replace(/[A-Z]/, " $&").toLowerCase() : shading(setting("shd")),
  };
}

export function shading(shade: Element | undefined): string | undefined {
  return fillName(attribute(shade, attribute(shade, "val") === "solid" ? "color" : "fill"));
}

/** Word stores a symbol font's code either as it is or moved up to U+F000. */
export function symbolText(text: string, font = ""): string {
  const name = font.toLowerCase();
  const pictures = PICTURES.get(name);
  if (!pictures && !/^w(ing|eb)dings/.test(name)) return text;
  return text.replace(/[\x21-\xff\uf020-\uf0ff]/g, (character) => {
    const code = character.charCodeAt(0) & 0xff;
    const plain = String.fromCharCode(code);
    return pictures?.get(plain) ?? (name === "symbol" || plain === " " ? plain : `[${font} symbol ${code}]`);
  });
}

/** A bullet that is a box or a tick carries meaning. */
export function bulletOf(text: string, font: string | undefined): string {
  const symbol = symbolText(text, font);
  return /^[☐☑☒✓✔✗✘]$/.test(symbol) ? `- ${symbol}` : "-";
}
