import type { PurpleSettings } from "../core/settings/settings.js";
import type { WrappedCommand } from "../purple/wrap/command.js";

/** From the launcher to the purple's process. The settings go this way, and so stay out of the process table. */
export type PurpleRequest = { type: "check" | "serve"; settings: PurpleSettings; command?: WrappedCommand | undefined };

export type PurpleReply = { type: "done"; url: string } | { type: "failed"; message: string; usage: boolean };
