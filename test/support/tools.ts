import { onTestFinished } from "vitest";
import { openWorkspace } from "../../src/purple/tools/workspace.js";
import { attemptContext } from "./attempt.js";

export const modelInfo = {
  name: "test",
  server: "other",
  build: null,
  window: 32_768,
  slots: null,
  vision: false,
  tool_calls: "native",
  sampling: {},
};

/** A tool's context over a real workspace that holds `files` (name to content). It is closed when the test ends. */
export async function toolContext({ files = {}, question = {}, maxChars = 12_000, signal = undefined, ...terms } = {}) {
  const attachments = Object.entries(files).map(([name, content]) => ({
    name,
    mediaType: "application/octet-stream",
    bytes: Buffer.from(content),
  }));
  const workspace = await openWorkspace(attachments);
  onTestFinished(() => workspace.close());
  return {
    question: { text: "A question.", files: attachments, limits: {}, ...question },
    workspace,
    maxChars,
    ...attemptContext({ signal, ...terms }),
  };
}
