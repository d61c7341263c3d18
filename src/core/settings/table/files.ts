import { number, onOff, text, url } from "../values.js";
import { apiKey, endpointRows, ownedBy, pricesRow } from "./row.js";

export const fileRows = ownedBy("purple", {
  visionModel: {
    variable: "GAIA_VISION_MODEL",
    type: text,
    help: "describes images to a model that cannot see",
    recorded: "require",
  },
  ...endpointRows("vision", "require"),
  visionPrices: pricesRow("GAIA_VISION_PRICES"),
  transcriptionModel: {
    variable: "GAIA_TRANSCRIPTION_MODEL",
    type: text,
    help: "turns speech into text",
    recorded: "require",
  },
  ...endpointRows("transcription", "require"),
  transcriptionPrice: {
    variable: "GAIA_TRANSCRIPTION_PRICE",
    type: number({ min: 0 }),
    help: "its dollars a minute, where that is not known",
  },
  transcriptionMaxMb: {
    variable: "GAIA_TRANSCRIPTION_MAX_MB",
    type: number({ min: 0.05, max: 1000 }),
    default: "24",
    help: "the most that it takes in one request",
  },
  imageSide: {
    variable: "GAIA_IMAGE_SIDE",
    type: number({ min: 64, max: 8000, whole: true }),
    default: "1568",
    help: "the longest side, in pixels, of an image that goes to a model",
    recorded: "require",
  },
  parseTimeout: {
    variable: "GAIA_PARSE_TIMEOUT",
    type: number({ min: 0.001, max: 3600 }),
    default: "60",
    help: "seconds to parse one file",
    recorded: "require",
  },
  parseMemory: {
    variable: "GAIA_PARSE_MEMORY",
    type: number({ min: 128, max: 65_536, whole: true }),
    default: "1024",
    help: "megabytes to parse one file",
    recorded: "require",
  },
  chunkrKey: apiKey("CHUNKR_API_KEY", "with this key, downloads that cannot be read here are uploaded to Chunkr"),
  chunkrTaskFiles: {
    variable: "GAIA_CHUNKR_TASK_FILES",
    type: onOff,
    default: "off",
    help: "upload a task's own files to Chunkr too. GAIA's terms forbid resharing its files",
    recorded: "require",
  },
  chunkrUrl: { variable: "CHUNKR_BASE_URL", type: url, default: "https://api.chunkr.ai", help: "Chunkr's address" },
});
