const hues: [number, string][] = [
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

function channels(hex: string): number[] {
  return [0, 2, 4].map((at) => Number.parseInt(hex.slice(at, at + 2), 16) / 255);
}

function lightnessOf(rgb: number[]): number {
  return (Math.max(...rgb) + Math.min(...rgb)) / 2;
}

/** Such as `green #00B050`: questions name colours in words. Nothing for white, which looks like no fill. */
export function fillName(colour: string | undefined): string | undefined {
  const hex = /[0-9a-f]{6}$/i.exec(colour ?? "")?.[0].toUpperCase();
  return hex === undefined || hex === "FFFFFF" ? undefined : `${colourWord(channels(hex))} #${hex}`;
}

function colourWord(rgb: number[]): string {
  const [r = 0, g = 0, b = 0] = rgb;
  const light = lightnessOf(rgb);
  const chroma = Math.max(...rgb) - Math.min(...rgb);
  const shade = light > 0.78 ? "light " : light < 0.22 ? "dark " : "";
  if (chroma < 0.06) return light < 0.12 ? "black" : `${shade}gray`;
  const hue = ((Math.atan2(Math.sqrt(3) * (g - b), 2 * r - g - b) * 180) / Math.PI + 360) % 360;
  const word = hues.find(([below]) => hue < below)?.[1] ?? "red";
  if (word === "orange" && light < 0.36) return "brown";
  if (word === "pink" && light < 0.36) return "purple";
  if (word === "pink" && hue < 315 && light < 0.6) return "magenta";
  return shade + word;
}

/** Excel's tint: it moves a colour's lightness toward white or black, and keeps its hue and saturation. */
export function tinted(hex: string, tint: number): string {
  const rgb = channels(hex.slice(-6));
  const light = lightnessOf(rgb);
  const next = tint < 0 ? light * (1 + tint) : light + (1 - light) * tint;
  const room = (lightness: number): number => 1 - Math.abs(2 * lightness - 1);
  const scale = room(light) === 0 ? 0 : room(next) / room(light);
  return rgb
    .map((value) =>
      Math.round((next + (value - light) * scale) * 255)
        .toString(16)
        .padStart(2, "0"),
    )
    .join("");
}
