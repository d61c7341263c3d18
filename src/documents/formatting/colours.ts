import convert from "color-convert";

const HUES: [number, string][] = [
  [15, "red"],
  [46, "orange"],
  [70, "yellow"],
  [165, "green"],
  [190, "cyan"],
  [255, "blue"],
  [295, "purple"],
  [345, "pink"],
  [361, "red"],
];

export const WHITE = "white #FFFFFF";

/** The colours that a file of any age may name by number. */
export const STANDARD_PALETTE =
  `000000 FFFFFF FF0000 00FF00 0000FF FFFF00 FF00FF 00FFFF 000000 FFFFFF FF0000 00FF00 0000FF
  FFFF00 FF00FF 00FFFF 800000 008000 000080 808000 800080 008080 C0C0C0 808080 9999FF 993366 FFFFCC CCFFFF 660066 FF8080
  0066CC CCCCFF 000080 FF00FF FFFF00 00FFFF 800080 800000 008080 0000FF 00CCFF CCFFFF CCFFCC FFFF99 99CCFF FF99CC CC99FF
  FFCC99 3366FF 33CCCC 99CC00 FFCC00 FF9900 FF6600 666699 969696 003366 339966 003300 333300 993300 993366 333399
  333333`.split(/\s+/);

/** Such as `green #00B050`: questions name colours in words. Nothing for white, which looks like no fill. */
export function fillName(colour: string | undefined): string | undefined {
  const hex = /[0-9a-f]{6}$/i.exec(colour ?? "")?.[0].toUpperCase();
  return hex === undefined || hex === "FFFFFF" ? undefined : `${colourWord(hex)} #${hex}`;
}

/** Nothing for black and the dark grays, which templates use for ordinary text. */
export function textColourName(colour: string | undefined): string | undefined {
  if (!colour || !/[0-9a-f]{6}$/i.test(colour)) return undefined;
  const name = fillName(colour) ?? WHITE;
  return /black|gray/.test(name) && convert.hex.hsl.raw(colour.slice(-6))[2] < 40 ? undefined : name;
}

function colourWord(hex: string): string {
  const [r = 0, g = 0, b = 0] = convert.hex.rgb(hex).map((channel) => channel / 255);
  const [most, least] = [Math.max(r, g, b), Math.min(r, g, b)];
  const [light, chroma] = [(most + least) / 2, most - least];
  const shade = light > 0.78 ? "light " : light < 0.22 ? "dark " : "";
  if (chroma < 0.06) return light < 0.12 ? "black" : `${shade}gray`;
  const hue = ((Math.atan2(Math.sqrt(3) * (g - b), 2 * r - g - b) * 180) / Math.PI + 360) % 360;
  const word = HUES.find(([below]) => hue < below)?.[1] ?? "red";
  if (word === "orange" && light < 0.36) return "brown";
  if (word === "pink" && light < 0.36) return "purple";
  if (word === "pink" && hue < 315 && light < 0.6) return "magenta";
  return shade + word;
}

/** Excel's tint: it moves a colour's lightness toward white or black, and keeps its hue and saturation. */
export function tinted(hex: string, tint: number): string {
  const [hue, saturation, light] = convert.hex.hsl.raw(hex.slice(-6));
  return convert.hsl.hex(hue, saturation, tint < 0 ? light * (1 + tint) : light + (100 - light) * Math.min(tint, 1));
}
