/** The most that one tool result may hold: an eighth of the window, and no more than a model reads with care. */
export function maxCharsFor(window: number): number {
  return Math.min(Math.floor(window / 8) * 3, 24_000);
}

export function cutMiddle(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const gap = `\n[… cut from ${text.length} characters. Ask for less at a time to see the rest …]\n`;
  const room = Math.max(maxChars - gap.length, 4);
  return (text.slice(0, Math.floor(room * 0.75)) + gap + text.slice(-Math.floor(room * 0.25))).toWellFormed();
}
