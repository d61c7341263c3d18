import { fork } from "node:child_process";
import type { OnProgress } from "../core/contract/progress.js";
import { packagePath } from "../core/process/package.js";
import { childEnvironment, type Host } from "../core/settings/host.js";
import { oneLine } from "../core/text/terminal-text.js";
import type { ModelConfig, ModelFailed, ModelMessage, ModelReady } from "./protocol.js";

export interface ModelProcess {
  started: Promise<ModelReady | ModelFailed>;
  /** Says how the process ended, once it has. */
  ended: Promise<string>;
  close(): Promise<void>;
}

/** The parent's side of the model's process. That process ends by itself when its channel to the parent closes. */
export function forkModel(config: ModelConfig, host: Host, onProgress: OnProgress): ModelProcess {
  const child = fork(packagePath("dist/local-model/main.js"), [JSON.stringify(config)], {
    env: childEnvironment(host, "network", "gpu", "npm"),
    execArgv: [],
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  let stderr = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-600);
  });

  const ended = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(`The model's process could not start: ${error.message}`));
    child.on("exit", (status, signal) => {
      const cause = signal === "SIGKILL" ? "The machine may be out of memory." : oneLine(stderr, 600);
      resolve(`The model's process ended (${signal ?? `status ${status}`}). ${cause}`.trim());
    });
  });
  const started = new Promise<ModelReady | ModelFailed>((resolve) => {
    child.on("message", (report: ModelMessage) => {
      if (report.type === "ready" || report.type === "failed") resolve(report);
      else onProgress(report);
    });
    // llama.cpp aborts on some files that it cannot load.
    void ended.then((message) => resolve({ type: "failed", message, cause: "model" }));
  });
  const close = async (): Promise<void> => {
    child.kill("SIGKILL");
    await ended;
  };
  return { started, ended, close };
}
