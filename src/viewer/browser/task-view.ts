import { spanFinder } from "../../green/analysis/gold.js";
import { type AttemptData, searchPattern, stateLabels, type TaskData, type TurnData } from "../data.js";
import { partingSteps, type TurnContext, turnView } from "./conversation.js";
import { button, type Child, element, picker } from "./dom.js";
import { type Marks, marked } from "./text.js";

export interface TaskViewOptions {
  query: string;
  imageUrl: TurnContext["imageUrl"];
  onRepeat(run: number, repeat: number): void;
}

/** One open task. Parts that an update leaves unchanged keep their elements, and so stay unfolded. */
export class TaskView {
  readonly root = element("div");
  readonly #members = new Map<number, string | undefined>();
  #parts = new Map<string, HTMLElement>();

  constructor(private readonly options: TaskViewOptions) {}

  /** `repeats` says for each run which attempt to show. */
  show(data: TaskData, repeats: (number | undefined)[]): void {
    const [earlier, parts] = [this.#parts, new Map<string, HTMLElement>()];
    const part = (key: unknown, make: () => HTMLElement): HTMLElement => {
      const text = fingerprint(key);
      const node = earlier.get(text) ?? make();
      parts.set(text, node);
      return node;
    };
    const { query, imageUrl, onRepeat } = this.options;
    const context = {
      search: query ? searchPattern(query, "g") : undefined,
      gold: spanFinder(data.task.gold ?? ""),
      imageUrl,
    };
    const marks = { search: context.search };
    const chosen = data.runs.map(
      ({ attempts }, run) => attempts.find(({ repeat }) => repeat === repeats[run]) ?? attempts[0],
    );
    const partings = partingSteps(chosen.map((attempt) => attempt?.turns ?? []));

    const sections = data.runs.map(({ side, name, attempts }, run) => {
      const attempt = chosen[run];
      const title = data.runs.length > 1 && element("h3", "", element("span", "badge", side), ` ${name}`);
      if (!attempt) return element("section", "", title, element("p", "note", `${stateLabels.pending}.`));
      const members = [...new Set(attempt.turns.flatMap(({ member }) => member ?? []))];
      const member = members.find((each) => each === this.#members.get(run));
      const items = attempt.turns.map((turn, at) => {
        const isParting = turn === partings[run];
        const item = part([run, attempt.repeat, at, turn, isParting], () =>
          withParting(turnView(turn, members, context), isParting),
        );
        item.hidden = member !== undefined && turn.member !== member;
        return item;
      });
      const names = attempts.map(({ repeat, state }) => `Repeat ${repeat}: ${stateLabels[state].toLowerCase()}`);
      const chooseMember = (at: number): void => {
        this.#members.set(run, members[at - 1]);
        this.show(data, repeats);
      };
      return element(
        "section",
        "",
        element(
          "div",
          "run-head",
          title,
          attempts.length > 1 &&
            picker("Repeat", names, attempts.indexOf(attempt), (at) => onRepeat(run, attempts[at]?.repeat ?? 0)),
          resultView(attempt, marks, jumps(attempt.turns, items, partings[run])),
          members.length > 1 &&
            picker("Member", ["Everyone", ...members], members.indexOf(member ?? "") + 1, chooseMember),
        ),
        element("ol", "conversation", items),
      );
    });
    this.#parts = parts;
    this.root.replaceChildren(
      part(data.task, () => briefView(data, marks)),
      element("div", "runs", sections),
    );
  }
}

/** Tells whether data has changed, without a second copy of its long texts. */
export function fingerprint(data: unknown): string {
  return JSON.stringify(data, (_, value) => (typeof value === "string" ? value.length + value.slice(0, 200) : value));
}

function withParting(item: HTMLElement, isParting: boolean): HTMLElement {
  if (isParting) item.querySelector(".who")?.append(element("span", "tag parting", "The traces part here"));
  return item;
}

function briefView({ task, stepsTitle }: TaskData, marks: Marks): HTMLElement {
  const { level, file_name, question, gold, steps } = task;
  const solution = element(
    "details",
    "",
    element("summary", "", stepsTitle),
    element("div", "prose", marked(steps ?? "", marks)),
  );
  solution.open = solution.querySelector("mark") !== null;
  return element(
    "div",
    "brief",
    element("p", "eyebrow", `Question · level ${level}`),
    element("div", "prose", marked(question, marks)),
    file_name && element("p", "muted", marked(`Attachment: ${file_name}`, marks)),
    gold !== null && element("p", "pair", element("span", "muted", "Gold"), element("strong", "", marked(gold, marks))),
    steps && solution,
  );
}

function resultView(
  { state, answer, error, judgement, cause, opinion, facts }: AttemptData,
  marks: Marks,
  links: Child[],
): HTMLElement {
  const tagged = (label: string, text: string): HTMLElement =>
    element("p", "", element("span", "tag", marked(label, marks)), " ", marked(text, marks));
  return element(
    "div",
    `outcome ${state}`,
    element(
      "p",
      "pair",
      element("span", "verdict", stateLabels[state]),
      element("strong", "", marked(answer ?? "", marks)),
    ),
    judgement && tagged("The judge", judgement),
    cause && tagged(cause.label, cause.detail),
    error && element("div", "output", marked(error, marks)),
    opinion &&
      element("div", "opinion-box", element("p", "note", opinion.source), tagged(opinion.label, opinion.advice)),
    facts.length > 0 &&
      element(
        "p",
        "note totals",
        facts.map((fact) => element("span", "", fact)),
      ),
    links.length > 0 && element("p", "jumps", links),
  );
}

/** Links to the steps that are worth reading first. */
function jumps(turns: TurnData[], items: HTMLElement[], parting: TurnData | undefined): Child[] {
  const names = { "gold-seen": "Gold first seen", opinion: "First wrong" };
  return turns.flatMap((turn, at) =>
    [...(turn === parting ? ["Traces part"] : []), ...(turn.tags ?? []).map(({ kind }) => names[kind])].map((name) =>
      button("link", `${name}: step ${turn.step} ↓`, () => items[at]?.scrollIntoView({ block: "start" })),
    ),
  );
}
