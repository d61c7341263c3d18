import { attribute, child, children, type Element, textOf } from "../xml.js";

/** An Office equation as linear text, such as `∑_(i=1)^(n) (a)/(2)`. */
export function equationText(element: Element | undefined): string {
  if (!element || element.name.endsWith("Pr") || element.name === "del") return "";
  const part = (name: string): string => equationText(child(element, name));
  const each = (name: string): string[] => children(element, name).map(equationText);
  const setting = (name: string): string | undefined => attribute(child(element, `${element.name}Pr`, name), "val");
  const script = (sign: string, name: string): string => part(name) && `${sign}(${part(name)})`;
  const scripts = (): string => script("_", "sub") + script("^", "sup");
  switch (element.name) {
    case "t":
      return textOf(element);
    case "f":
      return setting("type") === "noBar" ? `${part("num")} choose ${part("den")}` : `(${part("num")})/(${part("den")})`;
    case "sSub":
    case "sSup":
    case "sSubSup":
      return grouped(child(element, "e")) + scripts();
    case "sPre":
      return scripts() + part("e");
    case "rad":
      return part("deg") ? `(${part("e")})^(1/(${part("deg")}))` : `√(${part("e")})`;
    case "nary":
      return `${setting("chr") ?? "∫"}${scripts()} ${part("e")}`;
    case "d":
      return (setting("begChr") ?? "(") + each("e").join(setting("sepChr") ?? "|") + (setting("endChr") ?? ")");
    case "func":
      return part("fName") + (child(element, "e", "d") ? part("e") : `(${part("e")})`);
    case "limLow":
      return part("e") + script("_", "lim");
    case "limUpp":
      return part("e") + script("^", "lim");
    case "acc":
      return grouped(child(element, "e")) + (setting("chr") ?? "\u0302");
    case "bar":
      return `${setting("pos") === "top" ? "overline" : "underline"}(${part("e")})`;
    case "m":
      return `[${each("mr").join("; ")}]`;
    case "mr":
      return each("e").join(", ");
    case "eqArr":
      return each("e").join("; ");
    case "oMathPara":
      return each("oMath").join("\n");
    default:
      return children(element).map(equationText).join("");
  }
}

/** In brackets, unless it is one name or number, or has brackets of its own. */
function grouped(base: Element | undefined): string {
  const text = equationText(base);
  const parts = children(base).filter(({ name }) => !name.endsWith("Pr"));
  const isBracketed = parts.length === 1 && parts[0]?.name === "d";
  return isBracketed || !/[-+−×/ ]/.test(text.trim().slice(1)) ? text : `(${text})`;
}
