import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";

type Children = ComponentChildren;

export function Card({ title, note, children }: { title: string; note?: Children; children: Children }): VNode {
  return (
    <div class="card">
      <h3>{title}</h3>
      {children}
      {note && <p class="note">{note}</p>}
    </div>
  );
}

/** The first row is the head. Columns from `firstNumber` on are aligned right. */
export function Table({
  rows: [head = [], ...rows],
  firstNumber = Infinity,
}: {
  rows: Children[][];
  firstNumber?: number;
}): VNode {
  const align = (at: number): string => (at >= firstNumber ? "number" : "text");
  const cell = (content: Children, at: number): VNode => (
    <td class={align(at)} data-name={typeof head[at] === "string" ? head[at] : ""}>
      {content}
    </td>
  );
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {head.map((name, at) => (
              <th class={align(at)}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>{row.map(cell)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function List({
  kind,
  texts,
}: {
  kind: "warnings" | "caveats";
  texts: (string | false | undefined)[];
}): VNode | null {
  const items = texts.filter(Boolean).map((text) => <li>{text}</li>);
  return items.length > 0 ? <ul class={kind}>{items}</ul> : null;
}

export function Button(props: {
  class?: string;
  onClick(): void;
  children: Children;
  [attribute: string]: unknown;
}): VNode {
  return <button type="button" {...props} />;
}

export function Badge({ side, name }: { side: string; name?: string | undefined }): VNode {
  return (
    <>
      <span class="badge">{side}</span> {name}
    </>
  );
}

/** Widths by the class that colours them. */
export function Track({ parts, total }: { parts: Record<string, number>; total: number }): VNode {
  const fills = Object.entries(parts).map(
    ([fill, count]) => count > 0 && <i class={fill} style={{ width: `${((100 * count) / total).toFixed(2)}%` }} />,
  );
  return (
    <span class="track" aria-hidden="true">
      {fills}
    </span>
  );
}

/** The figures always stand beside it in words, so it is hidden from screen readers. */
export function Interval({ percent, range: [low, high] }: { percent: number; range: [number, number] }): VNode {
  return (
    <div class="interval" aria-hidden="true">
      <i style={{ left: `${low.toFixed(1)}%`, width: `${(high - low).toFixed(1)}%` }} />
      <b style={{ left: `${percent.toFixed(1)}%` }} />
    </div>
  );
}

export function Axis(): VNode {
  return (
    <div class="row spread note" aria-hidden="true">
      {["0", "25", "50", "75", "100%"].map((tick) => (
        <span>{tick}</span>
      ))}
    </div>
  );
}

/** A click on the text selects it, for where the browser allows no clipboard. */
export function Command({ text }: { text: string }): VNode {
  const [copied, setCopied] = useState("");
  const copy = (): void =>
    void navigator.clipboard?.writeText(text).then(
      () => setCopied(text),
      () => {},
    );
  return (
    <p class="command row">
      <code>{text}</code>
      <Button class="link" onClick={copy}>
        {copied === text ? "Copied" : "Copy"}
      </Button>
    </p>
  );
}

export function startText(startedAt: string): string {
  return startedAt.replace(/^(.{10})T(\d\d:\d\d).*Z$/, "$1 $2 UTC");
}

export function runsUrl(names: string[]): string {
  return `run?${new URLSearchParams(names.map((name) => ["run", name]))}`;
}
