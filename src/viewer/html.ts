import escapeHtml from "escape-html";

/** Markup that is safe to send. Only `html` makes it, so any plain string in a page is escaped. */
export interface Html {
  readonly markup: string;
}

export type Content = Html | string | number | false | null | undefined | readonly Content[];

/** The templates' own indentation is dropped; it would be a third of a long table. */
const compacted = new WeakMap<TemplateStringsArray, string[]>();

export function html(strings: TemplateStringsArray, ...values: Content[]): Html {
  const parts = compacted.get(strings) ?? strings.map((part) => part.replace(/\n\s+/g, "\n"));
  compacted.set(strings, parts);
  return { markup: parts.reduce((markup, part, at) => markup + render(values[at - 1]) + part) };
}

function render(content: Content): string {
  if (content === false || content === null || content === undefined) return "";
  if (typeof content !== "object") return escapeHtml(String(content));
  return "markup" in content ? content.markup : content.map(render).join("");
}

/** A table that scrolls sideways on a phone. Columns from `firstNumber` on are aligned right. */
export function table(label: string, head: Content[], rows: Content[][], firstNumber = head.length): Html {
  const align = (at: number): string => (at >= firstNumber ? "number" : "text");
  const line = (row: Content[]): Html =>
    html`<tr>${row.map((cell, at) => html`<td class="${align(at)}">${cell}</td>`)}</tr>`;
  return html`<div class="scroll" role="region" aria-label="${label}" tabindex="0"><table>
    <thead><tr>${head.map((cell, at) => html`<th scope="col" class="${align(at)}">${cell}</th>`)}</tr></thead>
    <tbody>${rows.map(line)}</tbody>
  </table></div>`;
}

export function card(title: string, body: Content, note?: Content): Html {
  return html`<div class="card"><h3>${title}</h3>${body}${note && html`<p class="note">${note}</p>`}</div>`;
}

export function warnings(texts: readonly string[]): Content {
  return texts.length > 0 && html`<ul class="warnings">${texts.map((text) => html`<li>${text}</li>`)}</ul>`;
}

/** Sets the task table's filters. `label` names the filter where no menu shows it. */
export function filterButton(kind: string, filter: Record<string, string>, label: string, body: Content): Html {
  return html`<button type="button" class="${kind}" data-filter="${String(new URLSearchParams(filter))}" data-label="${label}" title="Show these tasks">${body}</button>`;
}

/** Opens a task on one of its attempts. */
export function taskLink(id: string, repeat: number, body: Content): Html {
  return html`<button type="button" class="link id" data-task="${id}" data-repeat="${repeat}">${body}</button>`;
}

/** Items whose key is undefined are left out. */
export function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key | undefined): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key === undefined) continue;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(item);
  }
  return groups;
}
