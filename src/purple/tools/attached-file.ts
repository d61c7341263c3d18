/** How the first message presents an attachment. Worked examples use it too, so that they look like the real thing. */
export function attachedFile(name: string, content?: string, hasImages = false): string {
  if (content === undefined) return `Attached file, not read yet: ${name}`;
  // A few frames, or a picture at a smaller size, are not the whole file.
  return `${hasImages ? "A first look at" : "Full text of"} ${name}:\n"""\n${content.trimEnd()}\n"""`;
}
