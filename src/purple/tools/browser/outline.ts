/** A node of Playwright's `ariaSnapshotJSON`. */
export interface AriaNode {
  role: string;
  name?: string;
  text?: string;
  children?: (AriaNode | string)[];
  ref?: string;
  url?: string;
  placeholder?: string;
  cursor?: string;
  level?: number;
  ariaHidden?: boolean;
  checked?: boolean | "mixed";
  disabled?: boolean;
  expanded?: boolean;
  pressed?: boolean | "mixed";
  selected?: boolean;
}

/** Something that can be clicked or filled in. */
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
const states = ["checked", "selected", "pressed", "expanded", "disabled"] as const;
const mostOptions = 40;
/** A card or list item up to this long reads best as one line. */
const shortBlock = 300;

/** A page's text with its controls in place, at a fraction of the size of the tree. */
export function outline(nodes: AriaNode[], enrol: Enrol): string {
  return draw({ role: "generic", children: nodes }, enrol).split("\n").map(flatten).filter(Boolean).join("\n");
}

/** Every word of the tree, with nothing in between. */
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
      return node.name ? `image "${node.name}"` : content;
    case "superscript":
      return `^${content}`;
    case "subscript":
      return `_${content}`;
    case "heading":
      return `\n${"#".repeat(Math.min(node.level ?? 2, 6))} ${flatten(content)}\n`;
    case "row": {
      // Old pages use a table for their whole layout.
      const isLayout = parts.some((part) => part.includes("\n") && part.length > shortBlock);
      return isLayout || parts.length === 0 ? `\n${content}\n` : `\n| ${parts.map(flatten).join(" | ")} |\n`;
    }
    case "paragraph":
      return `\n${flatten(content)}\n`;
    case "listitem":
    case "article":
      return content && `\n- ${content.length <= shortBlock ? flatten(content) : content}\n`;
    case "dialog":
    case "alertdialog":
      return `\nDialog: ${content}\n`;
    default:
      return `\n${content}\n`;
  }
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
  const content = hasInner || options.length ? "" : flatten(textOf({ ...node, name: undefined }));
  const name = node.name || node.placeholder || (isField ? "" : content);
  const role = isField || clickables.test(node.role) ? node.role : "button";
  const ref = enrol({ target: node.ref ?? "", role, name, url: node.url, options: options.map(textOf) });
  const flags = states.filter((state) => node[state]).map((state) => ` (${state})`);
  const head = `${role} ${name ? `"${name}" ` : ""}[${ref}]${flags.join("")}`;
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
  const more = options.length > mostOptions ? ` and ${options.length - mostOptions} more` : "";
  return `= "${chosen.join(", ")}" (options: ${options.slice(0, mostOptions).map(textOf).join(" | ")}${more})`;
}

function flatten(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
