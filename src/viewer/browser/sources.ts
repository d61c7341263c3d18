// Where data comes from after the first screen: the file itself, or the server.
import { useEffect, useState } from "preact/hooks";
import { type RunsPage, type SearchHit, searchPattern, searchTask, type TaskData } from "../data.js";

export interface Loaded<T> {
  value?: T;
  problem?: string;
  /** The first of the inputs that it was loaded for. */
  subject?: unknown;
}

/** Loads again when an input changes. The last value stays until the next is in. */
export function useLoaded<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[]): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    const [stop, [subject]] = [new AbortController(), inputs];
    load(stop.signal).then(
      (value) => stop.signal.aborted || setLoaded({ value, subject }),
      ({ message: problem }: Error) =>
        stop.signal.aborted || setLoaded((old) => ({ ...(old.subject === subject && old), subject, problem })),
    );
    return () => stop.abort();
  }, inputs);
  return loaded;
}

export async function get<T>(route: string, parameters: Record<string, string> = {}, signal?: AbortSignal): Promise<T> {
  const response = await fetch(urlOf(route, parameters), { signal }).catch(() => {
    throw new Error("The viewer does not answer. Is gaia view still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** With the page's own runs. The origin drops a password typed into the address, which `fetch` refuses. */
function urlOf(route: string, parameters: Record<string, string>): string {
  const url = new URL(route, location.origin + location.pathname);
  url.search = String(new URLSearchParams([...new URLSearchParams(location.search), ...Object.entries(parameters)]));
  return url.href;
}

/** The server leaves out the traces of attempts other than `repeats`, which has one for each run. */
export async function loadTask({ served, lines }: RunsPage, key: string, repeats: number[] = []): Promise<TaskData> {
  if (served) return get("task", { id: key, repeat: repeats.join() });
  const block = document.getElementById(`task-${lines.findIndex((line) => line.key === key)}`) as HTMLScriptElement;
  if (block.type === "application/json") return JSON.parse(block.text);
  const binary = atob(block.text);
  const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

export async function search(page: RunsPage, query: string, signal: AbortSignal): Promise<SearchHit[]> {
  if (!query || page.isPublic) return [];
  if (page.served) return get("search", { search: query }, signal);
  const hits: (SearchHit | undefined)[] = [];
  for (const { key } of page.lines)
    if (!signal.aborted) hits.push(searchTask(await loadTask(page, key), searchPattern(query)));
  return hits.filter((hit) => hit !== undefined);
}

/** Undefined for an image that the file had no room for. */
export function imageUrl({ served }: RunsPage, name: string): string | undefined {
  if (served) return urlOf("image", { name });
  const block = document.getElementById(`image-${name}`);
  return block ? `data:image/${name.split(".")[1]?.replace("jpg", "jpeg")};base64,${block.textContent}` : undefined;
}
