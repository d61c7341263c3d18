import type { Element } from "domhandler";
import { singleSpaced } from "../../core/text/shorten.js";
import { descendants, textOf } from "./dom.js";
import { absolute } from "./links.js";

const MAX_FIELDS = 20;
const MAX_VALUE_CHARS = 40;

export function inputText({ attribs }: Element): string {
  const type = attribs.type?.toLowerCase() ?? "text";
  if (type === "checkbox" || type === "radio") return "checked" in attribs ? " ☒ " : " ☐ ";
  return attribs.value && type !== "hidden" && type !== "password" ? ` ${singleSpaced(attribs.value)} ` : "";
}

/** An option's value is what a request must send for it. */
export function selectText(select: Element): string {
  const options = descendants(select, "option").map((option) => {
    const label = singleSpaced(textOf(option));
    const value = select.attribs.name && option.attribs.value;
    return label + (value && value !== label ? `=${value}` : "") + ("selected" in option.attribs ? " (selected)" : "");
  });
  return ` [options: ${options.join("; ")}] `;
}

/** How to send a form. One sent by GET is a URL with `{name}` for each value to fill in. */
export function formRequest(form: Element, baseUrl: string | undefined, pageUrl: string | undefined): string {
  const fields = [...new Map(descendants(form, "input", "select", "textarea", "button").flatMap(fieldOf))];
  const action = form.attribs.action?.replace(/^#.*/, "").trim() ? absolute(form.attribs.action, baseUrl) : pageUrl;
  if (!action || fields.length === 0) return "";
  const shown = fields.slice(0, MAX_FIELDS);
  const more = fields.length > MAX_FIELDS ? `, ${fields.length - MAX_FIELDS} more fields in the page's source` : "";
  if (form.attribs.method?.toLowerCase() === "post") {
    const names = shown.map(([name, value]) => (value && value.length <= MAX_VALUE_CHARS ? `${name}=${value}` : name));
    return `[POST form: ${singleSpaced(names.join(", "))}${more}](${action})`;
  }
  const encoded = (text: string): string => String(new URLSearchParams({ v: text })).slice(2);
  const query = shown.map(([name, value]) => `${encoded(name)}=${value ? encoded(value) : `{${encoded(name)}}`}`);
  return `[GET form${more}](${action.replace(/[?#].*/, "")}?${query.join("&")})`;
}

/** A field's name, with its value where the visitor does not choose that. */
function fieldOf({ name: tag, attribs }: Element): [string, string | undefined][] {
  const type = attribs.type?.toLowerCase() ?? (tag === "button" ? "submit" : "text");
  if (!attribs.name || "disabled" in attribs || type === "button" || type === "reset") return [];
  if (type === "checkbox") return [[attribs.name, attribs.value ?? "on"]];
  if (type !== "hidden" && type !== "submit") return [[attribs.name, undefined]];
  return attribs.value ? [[attribs.name, attribs.value]] : [];
}
