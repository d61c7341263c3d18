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
