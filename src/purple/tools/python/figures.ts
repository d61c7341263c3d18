import { messageOf } from "../../../core/contract/errors.js";
import type { Image, ToolContext, ToolResult } from "../../../core/contract/tool.js";
import { cutMiddle } from "../cut.js";

/** Reads a file of the task's folder as `read_file` does: as an image for a model with vision, else in words. */
export type ViewFile = (path: string, context: ToolContext) => Promise<ToolResult>;

const MAX_FIGURES = 8;

/** The pictures that code has shown, or that tools have returned to it, since the last result. */
export class Figures {
  /** A file's path, or the image itself. */
  #pictures: (string | Image)[] = [];
  #leftOut = 0;

  add(picture: string | Image): void {
    if (this.#pictures.length < MAX_FIGURES) this.#pictures.push(picture);
    else this.#leftOut++;
  }

  /** Empties the list. The text is at most `context.maxChars` long. */
  async take(view: ViewFile, context: ToolContext): Promise<{ text: string; images: Image[] }> {
    const files = this.#pictures.filter((picture) => typeof picture === "string");
    const returned = this.#pictures.filter((picture) => typeof picture !== "string");
    const leftOut = this.#leftOut;
    this.clear();
    const each = { ...context, maxChars: Math.floor(context.maxChars / (files.length + 1)) };
    const viewOf = (path: string): Promise<ToolResult> =>
      view(path, each).catch((error: unknown) => ({ text: `${path} cannot be shown. ${messageOf(error)}` }));
    const views = await Promise.all(files.map(viewOf));
    const lines = [
      ...views.map(({ text }) => text),
      returned.length > 0 && `[The last ${returned.length} of the images came from tools that the code called.]`,
      leftOut > 0 && `[${leftOut} more pictures are left out, past the first ${MAX_FIGURES}. See them with read_file.]`,
    ];
    return {
      text: cutMiddle(lines.filter(Boolean).join("\n"), context.maxChars),
      images: [...views.flatMap(({ images = [] }) => images), ...returned],
    };
  }

  clear(): void {
    [this.#pictures, this.#leftOut] = [[], 0];
  }
}
