import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A Python with these packages from PyPI, in a venv that later runs use again. pip compiles their bytecode. */
export function pythonWith(name: string, packages: string[]): string {
  const venv = join(tmpdir(), `gaia-bench-${name}-venv`);
  const python = join(venv, process.platform === "win32" ? "Scripts/python" : "bin/python");
  const stamp = join(venv, "installed.txt");
  const wanted = packages.join(" ");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return python;
  console.error(`Installing ${wanted} in ${venv}`);
  execFileSync("python3", ["-m", "venv", venv], { stdio: ["ignore", 2, 2] });
  execFileSync(python, ["-m", "pip", "install", "--quiet", ...packages], { stdio: ["ignore", 2, 2] });
  writeFileSync(stamp, wanted);
  return python;
}
