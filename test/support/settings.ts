export { readHost as hostOf } from "../../src/core/settings/host.js";
export { readGreenSettings as greenOf, readPurpleSettings as purpleOf } from "../../src/core/settings/settings.js";
