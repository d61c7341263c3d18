export type Child = Node | string | false | null | undefined | readonly Child[];

/** Strings become text nodes, which is what keeps an agent's words from becoming markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  if (className) node.className = className;
  append(node, children);
  return node;
}

export function append(parent: Element, child: Child): void {
  if (typeof child === "string" || child instanceof Node) child && parent.append(child);
  else if (child) for (const each of child) append(parent, each);
}

export function button(className: string, content: Child, onClick: () => void): HTMLButtonElement {
  const node = element("button", className, content);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

/** An element that the page's markup always has. */
export function required<Found extends HTMLElement = HTMLElement>(selector: string): Found {
  const found = document.querySelector<Found>(selector);
  if (!found) throw new Error(`The page has no ${selector}.`);
  return found;
}

export function all<Found extends HTMLElement = HTMLElement>(selector: string, root: ParentNode = document): Found[] {
  return [...root.querySelectorAll<Found>(selector)];
}

/** Listens on the document, so that it also serves elements that an update brings later. */
export function onClick(selector: string, handle: (target: HTMLElement, event: MouseEvent) => void): void {
  document.addEventListener("click", (event) => {
    const target = event.target instanceof Element && event.target.closest<HTMLElement>(selector);
    if (target) handle(target, event);
  });
}

/** A row of buttons of which one is pressed. */
export function picker(label: string, names: string[], chosen: number, choose: (at: number) => void): HTMLElement {
  const buttons = names.map((name, at) => button("", name, () => choose(at)));
  for (const [at, each] of buttons.entries()) each.setAttribute("aria-pressed", String(at === chosen));
  const group = element("div", "picker", buttons);
  group.setAttribute("role", "group");
  group.setAttribute("aria-label", label);
  return group;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
