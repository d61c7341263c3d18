import { messageOf } from "../../../core/contract/errors.js";
import type { Image, ToolContext, ToolResult } from "../../../core/contract/tool.js";
import { cutMiddle } from "../cut.js";

/** Reads a file of the task's folder as `read_file` does: as an image for a model with vision, else in words. */
export type ViewFile = (path: string, context: ToolContext) => Promise<ToolResult>;

const MAX_FIGURES = 8;

/** The pictures that code has shown, or that tools have returned to it, since the last result. */
export class Figures {
  #files: string[] = [];
  #images: Image[] = [];
  #leftOut = 0;

  addFile(path: string): void {
    if (this.#hasRoom()) this.#files.push(path);
  }

  addImages(images: Image[]): void {
    for (const image of images) if (this.#hasRoom()) this.#images.push(image);
  }

  /** Empties the list. The text is at most `context.maxChars` long. */
  async take(view: ViewFile, context: ToolContext): Promise<{ text: string; images: Image[] }> {
    const [files, returned, leftOut] = [this.#files, this.#images, this.#leftOut];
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
    [this.#files, this.#images, this.#leftOut] = [[], [], 0];
  }

  #hasRoom(): boolean {
    const hasRoom = this.#files.length + this.#images.length < MAX_FIGURES;
    if (!hasRoom) this.#leftOut++;
    return hasRoom;
  }
}
