import { element } from "./dom.js";

const FOLDED_CHARS = 400;
const FOLDED_LINES = 6;
const threadActions = { create: "opened", add: "added to", remove: "removed from", message: "on", close: "closed" };

/** An attempt as a conversation. Members of a vote or a team can be read together or one at a time. */
export function conversation({ trace, reply, cause }) {
  const members = [...new Set(trace.map((event) => event.member).filter(Boolean))];
  const list = element("ol", "conversation");
  const isGoldStep = (results) => results.includes(trace[cause?.event]);
  for (const { event, results } of turnsOf(trace)) {
    const item = turnView(event, results, isGoldStep(results));
    if (!item) continue;
    item.dataset.member = event.member ?? "";
    if (event.member) {
      item.classList.add(`member-${members.indexOf(event.member) % 5}`);
      item.querySelector(".who").prepend(element("span", "member", event.member));
    }
    list.append(item);
  }
  const lastWords = trace.findLast((event) => event.type === "model")?.text;
  if (reply && reply !== lastWords) list.append(turn("reply", "Reply", "", element("div", "prose", reply)));
  if (trace.length === 0) list.prepend(turn("aside", "No steps were recorded", ""));
  return [members.length > 1 && memberPicker(members, list), list];
}

/** Puts each tool result under the call that asked for it, however the members' events interleave. */
function turnsOf(trace) {
  const turns = [];
  const asking = new Map();
  for (const event of trace) {
    const asker = event.type === "tool" && asking.get(event.member);
    if (asker && asker.event.step === event.step) asker.results.push(event);
    else turns.push({ event, results: [] });
    if (event.type === "model") asking.set(event.member, turns.at(-1));
  }
  return turns;
}

function turnView(event, results, holdsGold) {
  if (event.type === "prompt") return turn("prompt", "Prompt", "", folded(event.text, "prose", 0));
  if (event.type === "tool") return turn("step", `Step ${event.step}`, "", callView(event.call, event));
  if (event.type === "model") return stepView(event, results, holdsGold);
  if (event.type === "thread") {
    const title = `${threadActions[event.action]} thread ${event.thread}`;
    const mentions = event.mentions.map((name) => `@${name}`).join(" ");
    return turn("thread", title, mentions, event.text && element("div", "prose", event.text));
  }
  return event.kind.startsWith("cache_") ? null : turn(`aside ${event.kind}`, event.kind.replace("_", " "), event.text);
}

function turn(kind, title, meta, ...body) {
  const head = element("div", "who", element("strong", "", title), element("span", "muted", meta));
  return element("li", `turn ${kind}`, head, ...body);
}

function stepView({ step, seconds, text, thinking, calls, tokens }, results, holdsGold) {
  const unanswered = calls.filter((call) => !results.some((result) => result.call.id === call.id));
  const view = turn(
    "step",
    `Step ${step}`,
    [duration(seconds), ...tokenTexts(tokens)].join(" · "),
    thinking && element("details", "thinking", element("summary", "", "Thinking"), element("div", "prose", thinking)),
    text && element("div", "prose", text),
    ...results.map((result) => callView(result.call, result)),
    ...unanswered.map((call) => callView(call)),
  );
  if (holdsGold) view.querySelector(".who").append(element("span", "tag gold-seen", "The gold is in a result"));
  return view;
}

function tokenTexts({ prompt, cached, completion, cost }) {
  const count = (value) => value.toLocaleString("en");
  return [
    prompt !== null && `${count(prompt)} in${cached ? ` (${count(cached)} cached)` : ""}`,
    completion !== null && `${count(completion)} out`,
    cost && `$${cost.toFixed(4)}`,
  ].filter(Boolean);
}

function duration(seconds) {
  return `${seconds.toFixed(seconds < 1 ? 2 : 1)} s`;
}

function callView(call, result) {
  const state = result ? `${result.failed ? "failed · " : ""}${duration(result.seconds)}` : "no result";
  return element(
    "div",
    result?.failed ? "call failed" : "call",
    element("div", "call-head", element("code", "", call.name), element("span", "", state)),
    folded(readable(call.arguments), "input", 3 * FOLDED_CHARS),
    result && folded(result.output || "(empty)", "output", FOLDED_CHARS),
  );
}

/** JSON's escapes make code unreadable, so each argument is shown as its own text. */
function readable(json) {
  try {
    const input = JSON.parse(json);
    if (typeof input !== "object") return json;
    const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
    const lines = Object.entries(input).map(([name, value]) => [name, shown(value)]);
    return lines.map(([name, text]) => `${name}:${text.includes("\n") ? "\n" : " "}${text}`).join("\n");
  } catch {
    return json;
  }
}

/** Text longer than `most` shows its first lines and unfolds to the whole. */
function folded(text, kind, most) {
  if (!text) return null;
  if (text.length <= most && text.split("\n").length <= (FOLDED_LINES * most) / FOLDED_CHARS) {
    return element("div", kind, text);
  }
  const preview = element("span", "preview");
  preview.dataset.text = text.slice(0, FOLDED_CHARS).replace(/\s+/g, " ");
  const label = element("span", "unfold", `${text.length.toLocaleString("en")} characters`);
  return element("details", `folded ${kind}`, element("summary", "", preview, label), element("div", "whole", text));
}

function memberPicker(members, list) {
  return picker("Member", ["Everyone", ...members], (at) => {
    for (const item of list.children) item.hidden = at > 0 && item.dataset.member !== members[at - 1];
  });
}

/** A row of buttons of which one is pressed. It calls `choose` with the position, at first with `initial`. */
export function picker(label, names, choose, initial = 0) {
  const buttons = names.map((name) => element("button", "", name));
  const press = (chosen) => {
    for (const [at, button] of buttons.entries()) button.setAttribute("aria-pressed", at === chosen);
    choose(chosen);
  };
  for (const [at, button] of buttons.entries()) button.addEventListener("click", () => press(at));
  press(initial);
  const group = element("div", "picker", buttons);
  group.setAttribute("role", "group");
  group.setAttribute("aria-label", label);
  return group;
}
