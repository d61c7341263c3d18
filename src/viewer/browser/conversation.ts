import type { CallData, TurnData } from "../data.js";
import { button, type Child, element } from "./dom.js";
import { folded, type Marks, marked, richText } from "./text.js";

export interface TurnContext extends Marks {
  imageUrl(name: string): string | undefined;
}

/** How many lines of a turn's own text show before it is unfolded. A kind that is not here shows whole. */
const previewLines: Partial<Record<TurnData["kind"], number>> = {
  setup: 0,
  side: 0,
  prompt: 3,
  message: 4,
  note: 4,
  warning: 4,
};
const MEMBER_COLOURS = 5;

export function turnView(turn: TurnData, members: string[], context: TurnContext): HTMLElement {
  const { kind, title, meta, member, text, thinking, calls = [], images = [], tags = [] } = turn;
  const marks = { search: context.search };
  const lines = previewLines[kind];
  const head = element(
    "div",
    "who",
    member && element("span", "member", marked(member, marks)),
    element("strong", "", marked(title, marks)),
    meta && element("span", "muted", marked(meta, marks)),
    tags.map((tag) => element("span", `tag ${tag.kind}`, marked(tag.text, marks))),
  );
  return element(
    "li",
    `turn ${kind}${member ? ` member-${members.indexOf(member) % MEMBER_COLOURS}` : ""}`,
    head,
    thinking && thinkingView(thinking, marks),
    text &&
      (lines === undefined ? element("div", "prose", richText(text, marks)) : folded(text, "prose", lines, marks)),
    images.length > 0 &&
      element(
        "div",
        "images",
        images.map((name) => imageView(context.imageUrl(name))),
      ),
    calls.map((call) => callView(call, context)),
  );
}

function thinkingView(thinking: string, marks: Marks): HTMLElement {
  const view = element(
    "details",
    "thinking",
    element("summary", "", "Thinking"),
    element("div", "prose", marked(thinking, marks)),
  );
  view.open = view.querySelector("mark") !== null;
  return view;
}

function imageView(url: string | undefined): Child {
  if (!url) return element("p", "note", "An image that this file has no room for. gaia view shows it.");
  const image = Object.assign(element("img"), { src: url, loading: "lazy", alt: "An image that the model saw" });
  const view = button("image", image, () => view.classList.toggle("large"));
  view.title = "Change the size";
  return view;
}

function callView({ name, status, failed, input, output, holdsGold }: CallData, { search, gold }: Marks): HTMLElement {
  return element(
    "div",
    failed ? "call failed" : "call",
    element(
      "div",
      "call-head",
      element("code", "", marked(name, { search })),
      element("span", "", marked(status, { search })),
    ),
    input && folded(input, "input", 12, { search }),
    output !== undefined && folded(output || "(empty)", "output", 10, { search, gold: holdsGold ? gold : undefined }),
  );
}

/** For each trace, the first step at which it does something else than the first trace, or the second for the first. */
export function partingSteps(traces: TurnData[][]): (TurnData | undefined)[] {
  const steps = traces.map((turns) => turns.filter(({ kind }) => kind === "step"));
  // The words around a call differ by chance, so they count only in a step without one.
  const action = (step: TurnData | undefined): string | undefined =>
    step?.calls?.length ? JSON.stringify(step.calls.map(({ name, input }) => [name, input])) : step?.text;
  return steps.map((own, at) => {
    const other = steps[at === 0 ? 1 : 0] ?? [];
    return other.length === 0 ? undefined : own.find((step, index) => action(step) !== action(other[index]));
  });
}
