import { join } from "node:path";
import { which } from "../process/which.js";
import type { Host } from "./host.js";
import type { PurpleSettings } from "./settings.js";

/** The program to start, or why there is none and how to get one. */
export type BrowserSettings = { chromium: string } | { off: string; remedy: string };

const programs = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"];
const macApps = ["Chromium", "Google Chrome", "Microsoft Edge"];
const windowsApps = ["Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe"];

export function browserSettings({ chromium: given, host }: PurpleSettings): BrowserSettings {
  if (given?.toLowerCase() === "off") return { off: "GAIA_CHROMIUM is off.", remedy: "Unset it to use a browser." };
  const chromium = given ? which(host, given) : which(host, ...programs, ...installedApps(host));
  if (chromium) return { chromium };
  if (given) {
    return {
      off: `GAIA_CHROMIUM names ${given}, which is not a program.`,
      remedy: "Set it to Chromium's or Chrome's path.",
    };
  }
  return { off: "No Chromium was found.", remedy: "Install Chromium or Chrome, or set GAIA_CHROMIUM to its path." };
}

/** On macOS and Windows, a browser is not on the PATH. */
function installedApps({ variables }: Host): string[] {
  if (process.platform === "darwin") return macApps.map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`);
  if (process.platform !== "win32") return [];
  const roots = [variables.PROGRAMFILES, variables["PROGRAMFILES(X86)"], variables.LOCALAPPDATA].filter(
    (root) => root !== undefined,
  );
  return windowsApps.flatMap((app) => roots.map((root) => join(root, app)));
}
