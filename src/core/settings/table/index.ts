import { agentRows, memoryRows } from "./agent.js";
import { evaluationRows } from "./evaluation.js";
import { fileRows } from "./files.js";
import { hubRows } from "./hub.js";
import { localModelRows, modelRows } from "./model.js";
import { pythonRows } from "./python.js";
import type { Row, Rows } from "./row.js";
import { serviceRows } from "./services.js";
import { telemetryRows } from "./telemetry.js";
import { webRows } from "./web.js";

/** Every setting. After a change, `npm run settings` writes `.env.example` and `docs/settings.md` again. */
export const table = {
  ...hubRows,
  ...evaluationRows,
  ...modelRows,
  ...localModelRows,
  ...agentRows,
  ...webRows,
  ...fileRows,
  ...pythonRows,
  ...memoryRows,
  ...serviceRows,
  ...telemetryRows,
};

export type Table = typeof table;
export type SettingName = keyof Table;

export const rows = Object.entries(table) as [SettingName, Row][];

/** The headings of the generated files. */
export const sections: Record<string, Rows> = {
  "GAIA and the Hugging Face Hub": hubRows,
  "Your own tasks": evaluationRows,
  "The model": modelRows,
  "The built-in model": localModelRows,
  "The agent": agentRows,
  "Search and the web": webRows,
  "Files, images and speech": fileRows,
  Python: pythonRows,
  Memory: memoryRows,
  "Services and the queue": serviceRows,
  OpenTelemetry: telemetryRows,
};
