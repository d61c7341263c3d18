const CHARS_KEPT_AT_EACH_END = 200_000;

/** A call's output. Only its start and its end are held, however much is printed. */
export class Output {
  #head = "";
  #tail = "";
  length = 0;

  add(text: string): void {
    const room = CHARS_KEPT_AT_EACH_END - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail = (this.#tail + text.slice(room)).slice(-CHARS_KEPT_AT_EACH_END);
    this.length += text.length;
  }

  /** At most `maxChars`. The end is kept too, since results and errors come last. */
  text(maxChars: number): string {
    const held = this.#head + this.#tail;
    if (this.length <= maxChars && held.length === this.length) return held;
    const gap = `\n[… cut from ${this.length} characters. Print less, or a slice at a time …]\n`;
    const half = Math.max(0, Math.min(Math.floor((maxChars - gap.length) / 2), CHARS_KEPT_AT_EACH_END));
    return (held.slice(0, half) + gap + held.slice(held.length - half)).toWellFormed();
  }
}
