import { singleSpaced } from "../../../core/text/shorten.js";
import type { Box } from "./page-scripts.js";

const states = ["checked", "selected", "pressed", "expanded", "disabled"] as const;

/** A node of Playwright's `ariaSnapshotJSON`. */
export interface AriaNode extends Partial<Record<(typeof states)[number], boolean | "mixed">> {
  role: string;
  name?: string;
  text?: string;
  children?: (AriaNode | string)[];
  ref?: string;
  url?: string;
  /** Ours: where a link leads or an image lies, as the outline shows it. */
  address?: string;
  box?: Box;
  placeholder?: string;
  cursor?: string;
  level?: number;
  ariaHidden?: boolean;
}

export interface Control {
  /** Playwright's own ref. */
  target: string;
  role: string;
  name: string;
  url?: string;
  /** The labels of a native drop-down's options. */
  options: string[];
}

/** Gives a control the ref that the model will know it by. */
export type Enrol = (control: Control) => string;

const fields = new Set(["textbox", "searchbox", "spinbutton", "combobox", "slider"]);
const clickables = /^(link|button|checkbox|radio|switch|tab|option|treeitem|menuitem\w*)$/;
const inline = /^(text|emphasis|strong|code|time|mark|insertion|deletion|cell|gridcell|columnheader|rowheader)$/;
export const MAX_OPTIONS = 40;
/** A card or list item up to this long reads best as one line. */
const MAX_ONE_LINE_CHARS = 300;

/** An image with no description is named only from this size, in pixels. */
const MIN_IMAGE_SIDE = 100;
/** Marks a place in the text while it is drawn. It is not a character, so no page has a use for it. */
const MARK = "\uffff";

/** A page's text with its controls in place, at a fraction of the tree's size, and where the part in view begins. */
export function outline(nodes: AriaNode[], enrol: Enrol): { text: string; viewStart: number } {
  const root = { role: "generic", children: nodes };
  markLastAboveView(root);
  const marked = draw(root, enrol).split("\n").map(singleSpaced).filter(Boolean).join("\n");
  const viewStart = marked.lastIndexOf("\n", marked.indexOf(MARK)) + 1;
  const text = marked.slice(0, viewStart) + marked.slice(viewStart).replace(/\uffff\s?/g, "");
  return { text: text.trimEnd(), viewStart };
}

function markLastAboveView(root: AriaNode): void {
  let last: { siblings: (AriaNode | string)[]; node: AriaNode; bottom: number } | undefined;
  const visit = ({ children: siblings = [] }: AriaNode): void => {
    for (const node of siblings) {
      if (typeof node === "string") continue;
      const bottom = node.box ? node.box.y + node.box.height : 0;
      if (bottom < 0 && bottom > (last?.bottom ?? -Infinity)) last = { siblings, node, bottom };
      if (bottom >= 0 && !isControl(node) && node.role !== "row") visit(node);
    }
  };
  visit(root);
  last?.siblings.splice(last.siblings.indexOf(last.node), 0, MARK);
}

export function textOf(node: AriaNode | string): string {
  if (typeof node === "string") return node;
  return [node.name, node.text, ...(node.children ?? []).map(textOf)].filter(Boolean).join(" ");
}

function draw(node: AriaNode | string, enrol: Enrol): string {
  if (typeof node === "string") return node;
  if (node.ariaHidden) return "";
  if (isControl(node)) return drawControl(node, enrol);
  const parts = (node.children ?? []).map((child) => draw(child, enrol));
  const content = [node.text ?? "", ...parts].join(" ").trim() || (node.name ?? "");
  if (inline.test(node.role)) return content;
  switch (node.role) {
    case "img":
    case "image":
      return drawImage(node) || content;
    case "superscript":
      return `^${content}`;
    case "subscript":
      return `_${content}`;
    case "heading":
      return `\n${"#".repeat(Math.min(node.level ?? 2, 6))} ${singleSpaced(content)}\n`;
    case "row": {
      // Old pages use a table for their whole layout.
      const isLayout = parts.some((part) => part.includes("\n") && part.length > MAX_ONE_LINE_CHARS);
      return isLayout || parts.length === 0 ? `\n${content}\n` : `\n| ${parts.map(singleSpaced).join(" | ")} |\n`;
    }
    case "paragraph":
      return `\n${singleSpaced(content)}\n`;
    case "listitem":
    case "article":
      return content && `\n- ${content.length <= MAX_ONE_LINE_CHARS ? singleSpaced(content) : content}\n`;
    case "dialog":
    case "alertdialog":
      return `\nDialog: ${content}\n`;
    default:
      return `\n${content}\n`;
  }
}

function drawImage({ name, address, box }: AriaNode): string {
  const isLarge = !!box && Math.min(box.width, box.height) >= MIN_IMAGE_SIDE;
  if (!name && !isLarge) return "";
  return ["image", name && `"${name}"`, address && `(${address})`].filter(Boolean).join(" ");
}

function isControl(node: AriaNode): boolean {
  if (!node.ref) return false;
  if (fields.has(node.role) || clickables.test(node.role) || optionsOf(node).length > 0) return true;
  // A `<summary>` comes as a generic with a name.
  return node.cursor === "pointer" || (node.role === "generic" && Boolean(node.name) && !node.children);
}

/** Playwright gives no ref to the options of a closed `<select>`. */
function optionsOf(node: AriaNode): AriaNode[] {
  if (!/^(combobox|listbox|group)$/.test(node.role)) return [];
  return (node.children ?? []).flatMap((child) => {
    if (typeof child === "string") return [];
    return child.role === "option" && !child.ref ? [child] : optionsOf(child);
  });
}

function drawControl(node: AriaNode, enrol: Enrol): string {
  const options = optionsOf(node);
  const isField = fields.has(node.role) || options.length > 0;
  const hasInner = !options.length && (node.children ?? []).some(holdsControl);
  const content = hasInner || options.length ? "" : singleSpaced(textOf({ ...node, name: undefined }));
  const name = node.name || node.placeholder || (isField ? "" : content);
  const role = isField || clickables.test(node.role) ? node.role : "button";
  const ref = enrol({ target: node.ref ?? "", role, name, url: node.url, options: options.map(textOf) });
  const flags = states.filter((state) => node[state]).map((state) => ` (${state})`);
  const head = `${role} ${name ? `"${name}" ` : ""}[${ref}]${node.address ? `(${node.address})` : ""}${flags.join("")}`;
  if (options.length) return `${head} ${drawOptions(options)}`;
  if (hasInner) return `${head} ${draw({ role: "text", children: node.children }, enrol)}`;
  if (isField) return content ? `${head} = "${content}"` : head;
  return content.length > name.length ? `${head} ${content}` : head;
}

function holdsControl(node: AriaNode | string): boolean {
  return typeof node !== "string" && (isControl(node) || (node.children ?? []).some(holdsControl));
}

function drawOptions(options: AriaNode[]): string {
  const chosen = options.filter((option) => option.selected).map(textOf);
  const more = options.length > MAX_OPTIONS ? ` and ${options.length - MAX_OPTIONS} more` : "";
  return `= "${chosen.join(", ")}" (options: ${options.slice(0, MAX_OPTIONS).map(textOf).join(" | ")}${more})`;
}
