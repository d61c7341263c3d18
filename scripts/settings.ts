/** Writes the files that are made from the table of settings: `npm run settings`. */
import { writeFileSync } from "node:fs";
import { packagePath } from "../src/core/process/package.js";
import { generatedFiles } from "./settings-files.js";

for (const [path, content] of Object.entries(generatedFiles)) writeFileSync(packagePath(path), content);
