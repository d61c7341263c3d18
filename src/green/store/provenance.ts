import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { arch, availableParallelism, cpus, release, totalmem, type } from "node:os";
import { promisify } from "node:util";
import { packagePath, packageVersion } from "../../core/process/package.js";
import { childEnvironment, type Host } from "../../core/settings/host.js";
import type { RunEnvironment } from "./records.js";

type Checkout = Pick<RunEnvironment["product"], "commit" | "dirty">;

export async function describeHost(host: Host): Promise<Pick<RunEnvironment, "product" | "machine">> {
  return {
    product: { version: packageVersion(), ...(await describeCheckout(packagePath(""), host)) },
    machine: {
      cpu: cpus()[0]?.model.trim() || arch(),
      cores: availableParallelism(),
      memory_gb: Number((totalmem() / 2 ** 30).toFixed(1)),
      os: `${type()} ${release()} ${arch()}`,
      node: process.versions.node,
    },
  };
}

/** Only a repository whose root is `root` counts: git would otherwise report the project that installed us. */
export async function describeCheckout(root: string, host: Host): Promise<Checkout> {
  const unknown = { commit: null, dirty: null };
  if (!existsSync(`${root}/.git`)) return unknown;
  const status = ["--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"];
  try {
    const options = { cwd: root, env: childEnvironment(host), timeout: 5_000 };
    const { stdout } = await promisify(execFile)("git", ["--git-dir=.git", ...status], options);
    const commit = /^# branch\.oid ([0-9a-f]+)$/m.exec(stdout)?.[1];
    return commit ? { commit, dirty: /^[^#\n]/m.test(stdout) } : unknown;
  } catch {
    return unknown;
  }
}
