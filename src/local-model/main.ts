/** The model's process, which start.ts starts. */

import type { RequestListener } from "node:http";
import { messageOf, UsageError } from "../core/contract/errors.js";
import type { Progress } from "../core/contract/progress.js";
import { openHub } from "../core/hub/client.js";
import { HubError } from "../core/hub/errors.js";
import { listen } from "../core/net/listen.js";
import { loadEnvironment } from "../core/settings/environment.js";
import { readHost } from "../core/settings/host.js";
import { loadLlamaCpp } from "./install.js";
import { startLlama } from "./serve/engine.js";
import type { ModelConfig, ModelMessage } from "./start.js";

function report(message: ModelMessage): void {
  process.send?.(message, () => {});
}

/** An orderly exit would wait for llama.cpp's threads, and nothing here needs one. */
function die(): void {
  process.kill(process.pid, "SIGKILL");
}

let reportedAt = 0;

/** A download reports every few kilobytes, which is more than the channel needs to carry. */
function onProgress(progress: Progress): void {
  if (progress.type === "bytes" && progress.done < progress.total && performance.now() - reportedAt < 100) return;
  reportedAt = performance.now();
  report(progress);
}

const whileLoading: RequestListener = (_, response) => {
  response.writeHead(503, { "content-type": "application/json" });
  response.end(JSON.stringify({ error: { code: 503, message: "Loading model", type: "unavailable_error" } }));
};

async function serve({ source, settings, port, ...config }: ModelConfig): Promise<ModelMessage> {
  let handle = whileLoading;
  let loading = false;
  try {
    // The port and the engine come first, so that neither fails after a long download.
    const { url } = await listen((request, response) => handle(request, response), port);
    const env = loadEnvironment("");
    const library = await loadLlamaCpp(settings.gpu, { cache: config.hub.cache, env, onProgress });
    const loadEngine = await startLlama(library, settings);

    const { obtainModel } = await import("./obtain.js");
    const hub = { ...openHub(config.hub, readHost(env)), onProgress };
    const file = await obtainModel(hub, source);

    onProgress({ type: "notice", text: `Loading the model ${file.name}.` });
    loading = true;
    const engine = await loadEngine(file, hub.cache);
    handle = (await import("./serve/server.js")).modelApp(engine);
    return { baseUrl: `${url}/v1`, model: engine.name, window: engine.window };
  } catch (error) {
    const message = messageOf(error);
    if (error instanceof UsageError) return { message, cause: "usage" };
    const refused = error instanceof HubError && error.fault !== "network" && error.fault !== "offline";
    return { message, cause: refused || loading ? "model" : "machine" };
  }
}

process.on("disconnect", die);
if (!process.connected) die();
// Ctrl-C reaches the whole process group. The parent cancels its work first, and then ends this process.
process.on("SIGINT", () => {});
report(await serve(JSON.parse(process.argv[2] ?? "")));
