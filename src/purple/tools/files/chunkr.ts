import { posix } from "node:path";
import { z } from "zod";
import { codeOf, GaiaError, messageOf } from "../../../core/contract/errors.js";
import type { Question } from "../../../core/contract/solver.js";
import { Scope, sleep } from "../../../core/process/waiting.js";
import { redactor } from "../../../core/settings/secrets.js";
import { asBuffer, extensionOf, type Source } from "../../../documents/source.js";
import type { ReadContext } from "./media-readers.js";

const taskSchema = z.object({
  task_id: z.string(),
  status: z.string(),
  message: z.string().nullish(),
  output: z.object({ chunks: z.array(z.object({ content: z.string().nullish() })) }).nullish(),
});

const TIMEOUT_SECONDS = 300;

/** Only documents are worth uploading: not programs, archives or recordings. */
export function isForChunkr(source: Source, contentExtension: string): boolean {
  const documents = /^(pdf|docx?|pptx?|xlsx?|cfb|png|jpe?g|webp|bmp|tiff?|heic|avif)$/;
  return documents.test(contentExtension) || documents.test(extensionOf(source.name));
}

/**
 * Any file of the task may be a gated dataset's, or made from one, and no evaluator has to say so. Only a download is
 * known to be public, unless it comes from a site that the question names, as when the attachment is a link.
 */
function isPublic({ route }: Source, { text, history = [] }: Question): boolean {
  const asked = [text, ...history.map(({ question }) => question)].join("\n").toLowerCase();
  return Boolean(route?.length && route.every((url) => !asked.includes(new URL(url).hostname)));
}

/** Has the hosted service parse a document. The upload is set to expire in an hour. */
export async function askChunkr(source: Source, context: ReadContext): Promise<string> {
  const { host, settings } = context;
  const { baseUrl, apiKey = "", takesTaskFiles } = settings.chunkr ?? {};
  if (!takesTaskFiles && !isPublic(source, context.question))
    throw new GaiaError("It was not sent to Chunkr, since a task's files may be gated (GAIA_CHUNKR_TASK_FILES).");
  const fetch = (await import("../../../core/net/http.js")).fetchFor(host);
  const mediaType = (await import("mime-types")).lookup(source.name) || source.mediaType || "application/octet-stream";
  using scope = new Scope(context.signal);
  const { signal } = scope.abortAfter(TIMEOUT_SECONDS, new Error(`it took more than ${TIMEOUT_SECONDS} s`));
  const call = async (path: string, body?: object): Promise<z.infer<typeof taskSchema>> => {
    const headers = { authorization: apiKey, "content-type": "application/json" };
    const content = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(baseUrl + path, { ...content, headers, redirect: "error", signal });
    if (!response.ok) throw new Error(`status ${response.status}, ${await response.text()}`);
    const task = taskSchema.safeParse(await response.json()).data;
    if (!task) throw new Error("its reply is not a task");
    return task;
  };
  try {
    const file = `data:${mediaType};base64,${asBuffer(source.bytes).toString("base64")}`;
    const { task_id } = await call("/tasks/parse", { file, file_name: posix.basename(source.name), expires_in: 3600 });
    context.emit({ type: "note", kind: "info", text: `${source.name} was sent to Chunkr.` });
    for (let pause = 200; ; pause = Math.min(pause * 2, 3000)) {
      const { status, message, output } = await call(`/tasks/${encodeURIComponent(task_id)}/parse?include_chunks=true`);
      const chunks = output?.chunks.flatMap(({ content }) => content ?? []) ?? [];
      if (status === "Succeeded") return `[As Chunkr reads it.]\n\n${chunks.join("\n\n")}`;
      if (status !== "Starting" && status !== "Processing") throw new Error(message || status);
      await sleep(pause, signal);
    }
  } catch (error) {
    context.signal.throwIfAborted();
    const cause = scope.aborted ? messageOf(scope.reason) : (codeOf(error) ?? messageOf(error));
    throw new GaiaError(`Chunkr could not read ${source.name}: ${redactor(host)(cause).slice(0, 300)}`);
  }
}
