// The page's whole state is the fragment of its address, so a link, a reload and Back all work.

type Changes = Record<string, string | null | undefined>;

const listeners: (() => void)[] = [];
/** Marks the history entry that opening a task added. */
const TASK_ENTRY = "task";

export function address(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

export function onAddress(listener: () => void): void {
  listeners.push(listener);
}

export function followAddress(): void {
  window.addEventListener("popstate", notify);
  const [task, repeat] = [address().get("task"), address().get("repeat")];
  if (task === null || history.state === TASK_ENTRY) notify();
  else {
    // A link straight to a task gets an entry without it, so that Back closes it too.
    history.replaceState(null, "", urlWith({ task: null, repeat: null }));
    openTask(task, repeat);
  }
}

export function change(changes: Changes): void {
  history.replaceState(history.state, "", urlWith(changes));
  notify();
}

export function openTask(task: string, repeat: string | null = null): void {
  if (!address().has("task")) history.pushState(TASK_ENTRY, "", urlWith({ task, repeat }));
  change({ task, repeat });
}

export function closeTask(): void {
  if (history.state === TASK_ENTRY) history.back();
  else change({ task: null, repeat: null });
}

function urlWith(changes: Changes): string {
  const state = address();
  for (const [name, value] of Object.entries(changes)) value ? state.set(name, value) : state.delete(name);
  const fragment = String(state).replaceAll("%2C", ",");
  return `${location.href.replace(/#.*/, "")}${fragment && `#${fragment}`}`;
}

function notify(): void {
  for (const listener of listeners) listener();
}
