import type { Check } from "../../../core/contract/check.js";
import type { Sandbox } from "../../../core/sandbox/launcher.js";
import { findSandbox } from "../../../core/sandbox/probe.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";

/** What most tasks need: each module, with the package that installs it. */
const NEEDED = {
  pandas: "pandas",
  numpy: "numpy",
  openpyxl: "openpyxl",
  requests: "requests",
  lxml: "lxml",
  matplotlib: "matplotlib",
  PIL: "pillow",
};

export async function checkSandbox(given: PurpleSettings): Promise<Check[]> {
  const found = await findSandbox(given);
  const name = "sandbox";
  if ("reason" in found)
    return [{ name, state: "warn", detail: `The python tool is off. ${found.reason}`, remedy: found.remedy }];
  if (found.backend !== "none")
    return [{ name, state: "ok", detail: `${found.backend} passed the self-test` }, librariesCheck(found)];
  const detail = "GAIA_SANDBOX=none: the model's code can read your files and keys, and use the network.";
  const remedy = "Unset GAIA_SANDBOX, unless this machine is disposable.";
  return [{ name, state: "warn", detail, remedy }, librariesCheck(found)];
}

function librariesCheck({ python, version, libraries }: Sandbox): Check {
  const detail = `${version} at ${python}, with ${libraries.join(", ") || "the standard library only"}`;
  const missing = Object.entries(NEEDED).flatMap(([module, name]) => (libraries.includes(module) ? [] : [name]));
  if (missing.length === 0) return { name: "python", state: "ok", detail };
  const remedy = `Install ${missing.join(", ")} there, or run: python3 -m venv .venv && .venv/bin/pip install ${Object.values(NEEDED).join(" ")}, and set GAIA_PYTHON=.venv`;
  return { name: "python", state: "warn", detail, remedy };
}
