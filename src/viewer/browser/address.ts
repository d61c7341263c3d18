// The page's whole state is the fragment of its address, so a link, a reload and Back all work.
import { useLayoutEffect, useMemo, useState } from "preact/hooks";

type Changes = Record<string, string | string[] | null | undefined>;

const TASK_ENTRY = "task";

/** It is empty at first, as it was where the first markup was written. */
export function useAddress(): URLSearchParams {
  const [hash, setHash] = useState("");
  useLayoutEffect(() => {
    const follow = (): void => setHash(location.hash.slice(1));
    window.addEventListener("popstate", follow);
    const { task, repeat } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    if (task && history.state !== TASK_ENTRY) {
      // A link straight to a task gets an entry without it, so that Back closes it too.
      change({ task: null, repeat: null }, "replace");
      openTask(task, repeat);
    }
    follow();
  }, []);
  return useMemo(() => new URLSearchParams(hash), [hash]);
}

export function change(changes: Changes, how: "push" | "replace" = "push", entry: string | null = null): void {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const [name, given] of Object.entries(changes)) {
    state.delete(name);
    for (const value of [given].flat()) if (value) state.append(name, value);
  }
  const fragment = String(state).replaceAll("%2C", ",");
  const url = `${location.href.split("#")[0]}${fragment && `#${fragment}`}`;
  if (how === "replace") history.replaceState(history.state, "", url);
  else if (url !== location.href) history.pushState(entry, "", url);
  window.dispatchEvent(new Event("popstate"));
}

export function openTask(task: string, repeat?: string): void {
  change({ task, repeat }, history.state === TASK_ENTRY ? "replace" : "push", TASK_ENTRY);
}

export function closeTask(): void {
  if (history.state === TASK_ENTRY) history.back();
  else change({ task: null, repeat: null }, "replace");
}
