import { memoize } from "es-toolkit";
import { numeral } from "../../formatting/numerals.js";
import { attribute, child, children, type Element, first } from "../../xml.js";
import { bulletOf, isOn, type StyleChain, valueAt } from "./styles.js";

interface ListItem {
  /** As Word shows it, such as `2.1` or `(iv)`. A bullet is `-`. */
  label: string;
  level: number;
  /** Equal for the items of one list. */
  list: string;
}

/** Gives the next item for a paragraph's properties and styles, so it must see the paragraphs in order. */
export type Numbering = (properties: Element | undefined, chain: Element[]) => ListItem | undefined;

interface Level {
  definition: Element | undefined;
  start: number;
  /** The list starts this level anew where it first uses it. */
  restarts: boolean;
}

interface List {
  /** Lists with one abstract definition share their counters: that is how a list goes on after a gap. */
  counters: (number | undefined)[];
  levels: Level[];
}

const LEVELS = 9;

export function readNumbering(xml: Element | undefined, styles: StyleChain): Numbering {
  const listOf = listReader(child(xml, "numbering"), styles);
  return (properties, chain) => {
    const layers = [properties, ...chain.map((style) => child(style, "pPr"))];
    const setting = (name: string): string | undefined =>
      layers.map((layer) => valueAt(layer, "numPr", name)).find(Boolean);
    const id = setting("numId") ?? "0";
    const list = id === "0" ? undefined : listOf(id);
    if (!list) return undefined;
    const level = Number(valueAt(properties, "numPr", "ilvl") ?? linkedLevel(list, chain) ?? setting("ilvl") ?? 0);
    if (!list.levels[level]?.definition) return undefined;
    advance(list, level);
    return { label: labelOf(list, level), level, list: id };
  };
}

function listReader(root: Element | undefined, styles: StyleChain): (id: string) => List | undefined {
  const byId = (name: string, key: string): Map<string | undefined, Element> =>
    new Map(children(root, name).map((element) => [attribute(element, key), element]));
  const [abstracts, instances] = [byId("abstractNum", "abstractNumId"), byId("num", "numId")];
  const abstractOf = (id: string | undefined): Element | undefined =>
    abstracts.get(valueAt(instances.get(id), "abstractNumId"));
  const countersOf = memoize((_abstract: Element): List["counters"] => []);
  return memoize((id: string) => {
    const own = abstractOf(id);
    const [listStyle] = styles(valueAt(own, "numStyleLink"));
    const abstract = (listStyle && abstractOf(valueAt(listStyle, "pPr", "numPr", "numId"))) ?? own;
    return abstract && { counters: countersOf(abstract), levels: levelsOf(abstract, instances.get(id)) };
  });
}

function levelsOf(abstract: Element, instance: Element | undefined): Level[] {
  return Array.from({ length: LEVELS }, (_, level) => {
    const isThis = (element: Element): boolean => Number(attribute(element, "ilvl")) === level;
    const override = children(instance, "lvlOverride").find(isThis);
    const definition = child(override, "lvl") ?? children(abstract, "lvl").find(isThis);
    const restart = valueAt(override, "startOverride");
    return { definition, start: Number(restart ?? valueAt(definition, "start") ?? 0), restarts: restart !== undefined };
  });
}

/** A numbered heading style is named by its level, and need not name the level itself. */
function linkedLevel({ levels }: List, chain: Element[]): number | undefined {
  return chain
    .map((style) => levels.findIndex(({ definition }) => valueAt(definition, "pStyle") === attribute(style, "styleId")))
    .find((level) => level >= 0);
}

function advance({ counters, levels }: List, current: number): void {
  for (const [index, level] of levels.entries()) {
    const count = counters[index];
    if (index < current) counters[index] = count ?? level.start;
    else if (index === current) {
      counters[index] = level.restarts || count === undefined ? level.start : count + 1;
      level.restarts = false;
    } else if (current < Number(valueAt(level.definition, "lvlRestart") ?? index)) counters[index] = undefined;
  }
}

function labelOf({ counters, levels }: List, level: number): string {
  const formatOf = (index: number): string | undefined => {
    const definition = levels[index]?.definition;
    const format = child(definition, "numFmt") ?? first(first(definition, "Fallback"), "numFmt");
    return attribute(format, "val");
  };
  const definition = levels[level]?.definition;
  const pattern = valueAt(definition, "lvlText") ?? "";
  if (formatOf(level) === "bullet") return bulletOf(pattern, attribute(child(definition, "rPr", "rFonts"), "ascii"));
  const isLegal = isOn(child(definition, "isLgl"));
  const label = pattern.replace(/%([1-9])/g, (_, place: string) => {
    const index = Number(place) - 1;
    const format = isLegal && formatOf(index) !== "decimalZero" ? "decimal" : formatOf(index);
    return numeral(counters[index] ?? levels[index]?.start ?? 1, format);
  });
  return label.trim();
}
