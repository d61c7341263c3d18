import { choice, number, text } from "../values.js";
import { ownedBy } from "./row.js";

export const backendNames = ["bubblewrap", "landlock", "sandbox-exec", "none"] as const;
export type Backend = (typeof backendNames)[number];

export const pythonRows = ownedBy("purple", {
  sandbox: {
    variable: "GAIA_SANDBOX",
    type: choice(["auto", ...backendNames]),
    default: "auto",
    help: "auto, bubblewrap, landlock or sandbox-exec; none runs the model's code unconfined, with your files in reach",
  },
  python: { variable: "GAIA_PYTHON", type: text, help: "a Python program, or the folder of a virtual environment" },
  pythonTimeout: {
    variable: "GAIA_PYTHON_TIMEOUT",
    type: number({ min: 0.1, max: 86_400 }),
    default: "60",
    help: "seconds for one call",
    recorded: "require",
  },
  pythonMemoryMb: {
    variable: "GAIA_PYTHON_MEMORY_MB",
    type: number({ min: 64, max: 2 ** 20, whole: true }),
    default: "2048",
    help: "megabytes of memory",
    recorded: "require",
  },
  pythonFileMb: {
    variable: "GAIA_PYTHON_FILE_MB",
    type: number({ min: 1, max: 2 ** 20, whole: true }),
    default: "512",
    help: "megabytes in one file",
    recorded: "require",
  },
});
