import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { plural } from "../../green/analysis/wording.js";
import { type CallData, type RunsPage, type TurnData, turnsMatch } from "../data.js";
import { Button, Command } from "./parts.js";
import { imageUrl } from "./sources.js";
import { Disclosure, Folded, type Marks, marked } from "./text.js";

export interface TurnContext extends Marks {
  page: RunsPage;
  parting: TurnData | undefined;
}

/** How many lines of a turn's own text show before it is unfolded. A kind that is not here shows whole. */
const PREVIEW_LINES: Partial<Record<TurnData["kind"], number>> = {
  setup: 0,
  side: 0,
  prompt: 3,
  message: 4,
  note: 4,
  warning: 4,
};
const MEMBER_COLOURS = 5;

export function membersIn(turns: TurnData[]): string[] {
  return [...new Set(turns.flatMap(({ member }) => member ?? []))];
}

export function Turns({ turns, only, context }: { turns: TurnData[]; only?: string; context: TurnContext }): VNode {
  const members = membersIn(turns);
  const items = turns.map((turn) => {
    const { kind, title, meta, member, rerun, text, thinking, calls = [], images = [], tags = [] } = turn;
    // What is the same for every task is not searched.
    const marks = { search: kind === "setup" ? undefined : context.search };
    return (
      <li
        class={`turn ${kind}${member ? ` member-${members.indexOf(member) % MEMBER_COLOURS}` : ""}`}
        hidden={only !== undefined && member !== only}
      >
        <div class="who row">
          {member && <span class="member">{member}</span>}
          <strong>{title}</strong>
          {meta && <span class="muted">{meta}</span>}
          {tags.map((tag) => (
            <span class={`tag ${tag.kind}`}>{tag.text}</span>
          ))}
          {turn === context.parting && <span class="tag parting">The traces part here</span>}
          {rerun && (
            <details class="rerun">
              <summary>Rerun from here</summary>
              <Command text={rerun} />
            </details>
          )}
        </div>
        {thinking && <Disclosure title="Thinking" text={thinking} search={marks.search} />}
        {text && <Folded kind="prose" text={text} lines={PREVIEW_LINES[kind] ?? Infinity} marks={marks} />}
        {images.length > 0 && (
          <div class="row">
            {images.map((name) => (
              <Picture url={imageUrl(context.page, name)} />
            ))}
          </div>
        )}
        {calls.map((call) => (
          <Call call={call} context={context} />
        ))}
      </li>
    );
  });
  return <ol>{items}</ol>;
}

function Picture({ url }: { url: string | undefined }): VNode {
  const [isFull, setFull] = useState(false);
  if (!url) return <p class="note">An image that this file has no room for. gaia view shows it.</p>;
  return (
    <Button class="image" title="Show at full size" aria-pressed={isFull} onClick={() => setFull(!isFull)}>
      <img src={url} loading="lazy" alt="What the model saw" />
    </Button>
  );
}

function Call({ call, context }: { call: CallData; context: TurnContext }): VNode {
  const { name, status, failed, input, output, holdsGold, turns } = call;
  const [{ search }, gold] = [context, holdsGold ? context.gold : undefined];
  const [isFound] = useState(() => search && turns && turnsMatch(turns, new RegExp(search.source, "i")));
  return (
    <div class={failed ? "call failed" : "call"}>
      <div class="call-head row spread">
        <code>{marked(name, { search })}</code>
        <span class="note">{status}</span>
      </div>
      {input && <Folded kind="input" text={input} lines={12} marks={{ search }} />}
      {turns && (
        <details class="sub-agent" open={isFound}>
          <summary>The sub-agent's {plural(turns.filter(({ kind }) => kind === "step").length, "step")}</summary>
          <Turns turns={turns} context={context} />
        </details>
      )}
      {output !== undefined && <Folded kind="output" text={output || "(empty)"} lines={10} marks={{ search, gold }} />}
    </div>
  );
}
