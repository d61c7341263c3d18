import { tinted } from "../../formatting/colours.js";
import { child, children, type Element, first } from "../../xml.js";
import type { Part } from "../package.js";

/** The hex digits of the colour within an element such as `solidFill`. */
export type ColourReader = (holder: Element | undefined) => string | undefined;

const PRESETS: Record<string, string> = {
  red: "FF0000",
  green: "008000",
  blue: "0000FF",
  yellow: "FFFF00",
  orange: "FFA500",
  purple: "800080",
};

/** A master's colour map gives roles, such as `tx1`, to the theme's colours. */
export function colourReader(master: Part | undefined): ColourReader {
  const roles = first(master?.xml(), "clrMap")?.attribs ?? {};
  const scheme = first(master?.related("theme")[0]?.xml(), "clrScheme");
  return (holder) => {
    const [colour] = children(holder);
    const { val = "", lastClr } = colour?.attribs ?? {};
    const themed = colour?.name === "schemeClr" ? children(child(scheme, roles[val] ?? val))[0]?.attribs : undefined;
    const base = themed?.lastClr ?? themed?.val ?? lastClr ?? PRESETS[val] ?? val;
    if (!/^[0-9a-f]{6}$/i.test(base)) return undefined;
    const share = (name: string): number => Number(child(colour, name)?.attribs.val ?? Number.NaN) / 100_000;
    const tint = share("lumOff") || share("lumMod") - 1;
    return tint ? tinted(base, tint) : base;
  };
}
