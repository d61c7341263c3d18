/** How the first message presents an attachment. Worked examples use it too, so that they look like the real thing. */
export function attachedFile(name: string, content?: string): string {
  return content === undefined
    ? `Attached file, not read yet: ${name}`
    : `Full text of ${name}:\n"""\n${content.trimEnd()}\n"""`;
}
