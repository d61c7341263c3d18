import type { ButtonHTMLAttributes, ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { shortId } from "../../green/analysis/wording.js";
import type { TaskLine } from "../data.js";
import { openTask } from "./address.js";

type Children = ComponentChildren;

export interface PageProps<Page> {
  page: Page;
  address: URLSearchParams;
  /** Says that the server is lost, if it is. */
  banner?: Children;
}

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
export function Table({ rows: all, firstNumber = Infinity }: { rows: Children[][]; firstNumber?: number }): VNode {
  const [head = [], ...rows] = all;
  const align = (at: number): string => (at >= firstNumber ? "number" : "text");
  const cell = (content: Children, at: number): VNode => (
    <td class={align(at)} data-name={typeof head[at] === "string" ? head[at] : ""}>
      {content}
    </td>
  );
  const heads = head.map((name, at) => <th class={align(at)}>{name}</th>);
  const body = rows.map((row) => <tr>{row.map(cell)}</tr>);
  return <TableFrame heads={heads}>{body}</TableFrame>;
}

export function TableFrame({ heads, kind, children }: { heads?: VNode[]; kind?: string; children: Children }): VNode {
  return (
    <div class="scroll">
      <table class={kind}>
        <thead>{heads && <tr>{heads}</tr>}</thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function Warnings({ texts }: { texts: string[] }): VNode | null {
  return texts.length > 0 ? <ul class="warnings">{texts.map(item)}</ul> : null;
}

export function Caveats({ texts }: { texts: string[] }): VNode | null {
  const list = <ul class="caveats">{texts.map(item)}</ul>;
  return texts.length > 0 ? <Card title="Caveats">{list}</Card> : null;
}

const item = (text: string): VNode => <li>{text}</li>;

export function Button(props: ButtonHTMLAttributes<HTMLButtonElement>): VNode {
  return <button type="button" {...props} />;
}

export function TaskLink({ line, repeat }: { line: TaskLine; repeat: number }): VNode {
  return (
    <Button class="link id" onClick={() => openTask(line.key, String(repeat))}>
      {shortId(line.id)}
    </Button>
  );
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
