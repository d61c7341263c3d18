import { spawn } from "node:child_process";
import { once } from "node:events";
import { Redis } from "ioredis";
import { onTestFinished } from "vitest";
import { which } from "../../../src/core/process/which.js";
import { until } from "../../support/cli.js";
import { tempFolder } from "../../support/files.js";
import { deadUrl } from "../../support/http.js";
import { hostOf } from "../../support/settings.js";

export const redisProgram = which(hostOf(process.env), "redis-server", "valkey-server");

/** A real server on a free loopback port, which keeps nothing across a restart. */
export async function redisServer({ password } = {}) {
  const { port } = new URL(await deadUrl());
  const args = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", tempFolder()];
  let child;
  const start = async () => {
    child = spawn(redisProgram, password ? [...args, "--requirepass", password] : args);
    let output = "";
    child.stdout.on("data", (text) => {
      output += text;
    });
    await until(() => /Ready to accept/.test(output));
  };
  const stop = async () => child.kill("SIGKILL") && (await once(child, "exit"));
  await start();
  const bare = `redis://127.0.0.1:${port}`;
  const url = password ? bare.replace("//", `//:${password}@`) : bare;
  const client = new Redis(url).on("error", () => {});
  onTestFinished(async () => {
    client.disconnect();
    await stop();
  });
  /** The data of every job that Redis holds. */
  const jobs = async () => {
    const keys = (await client.keys("gaia:tasks:*")).filter((key) => /:[\da-f-]{36}$/.test(key));
    return (await Promise.all(keys.map((key) => client.hget(key, "data")))).filter(Boolean);
  };
  return { url, bare, client, jobs, start, stop };
}

/** Holds back whatever awaits `gate.passed` until `gate.open()`. */
export function gate() {
  let open;
  const passed = new Promise((resolve) => {
    open = resolve;
  });
  return { passed, open };
}
