import { type SearchHit, searchPattern, searchTask, type TaskData } from "../data.js";
import { all } from "./dom.js";

/** Where traces come from: the file itself, or the server. */
export interface TaskSource {
  /** It may leave out the traces of attempts other than `repeats`, which has one for each run. */
  task(row: HTMLElement, repeats: number[]): Promise<TaskData | undefined>;
  search(query: string, signal: AbortSignal): AsyncIterable<SearchHit>;
  /** Undefined for an image that the file had no room for. */
  imageUrl(name: string): string | undefined;
}

export const fileSource: TaskSource = {
  async task(row) {
    const block = document.getElementById(`task-${row.dataset.index}`);
    if (!(block instanceof HTMLScriptElement)) return undefined;
    if (block.type === "application/json") return JSON.parse(block.text);
    const binary = atob(block.text);
    const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  },

  async *search(query, signal) {
    const pattern = searchPattern(query);
    for (const row of all("tr[data-id]")) {
      signal.throwIfAborted();
      const data = await this.task(row, []);
      const hit = data && searchTask(data, pattern);
      if (hit) yield hit;
    }
  },

  imageUrl(name) {
    const block = document.getElementById(`image-${name}`);
    return block ? `data:image/${name.split(".")[1]?.replace("jpg", "jpeg")};base64,${block.textContent}` : undefined;
  },
};

export const serverSource: TaskSource = {
  task: async (row, repeats) => (await get(urlOf("task", { id: row.dataset.id ?? "", repeat: repeats.join() }))).json(),

  async *search(search, signal) {
    const response = await get(urlOf("search", { search }), signal);
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) yield JSON.parse(line);
    }
  },

  imageUrl: (name) => urlOf("image", { name }),
};

export async function get(url: string, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal }).catch(() => {
    throw new Error("The viewer does not answer. Is gaia view still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** With the page's own runs. The origin drops a password typed into the address, which `fetch` refuses. */
export function urlOf(route: string, parameters: Record<string, string> = {}): string {
  const url = new URL(route, location.origin + location.pathname);
  url.search = String(new URLSearchParams([...new URLSearchParams(location.search), ...Object.entries(parameters)]));
  return url.href;
}
