import { number, onOff, text, url } from "../values.js";
import { ownedBy } from "./row.js";

const token = text.regex(/^[!-~]+$/, "holds a space or a stray character. Copy it again.");

export const hubRows = {
  ...ownedBy("green", {
    hubToken: {
      variable: "HF_TOKEN",
      aliases: ["HUGGING_FACE_HUB_TOKEN"],
      type: token,
      help: "a read token. First accept the terms at https://huggingface.co/datasets/gaia-benchmark/GAIA",
      secret: true,
      common: true,
    },
    hubTokenPath: {
      variable: "HF_TOKEN_PATH",
      type: text,
      help: "a file with the token, if not `token` in HF_HOME",
      path: true,
    },
  }),
  ...ownedBy("both", {
    hubHome: {
      variable: "HF_HOME",
      type: text,
      example: "~/.cache/huggingface",
      help: "Hugging Face's folder, shared with its Python tools",
      path: true,
    },
    hubCache: {
      variable: "HF_HUB_CACHE",
      aliases: ["HUGGINGFACE_HUB_CACHE"],
      type: text,
      help: "where datasets and models are kept, if not `hub` in HF_HOME",
      path: true,
    },
    hubEndpoint: {
      variable: "HF_ENDPOINT",
      type: url,
      default: "https://huggingface.co",
      help: "the Hub, or a mirror of it",
    },
    hubOffline: { variable: "HF_HUB_OFFLINE", type: onOff, default: "off", help: "use only what is cached" },
    hubLookupTimeout: {
      variable: "HF_HUB_ETAG_TIMEOUT",
      type: number({ min: 0.001 }),
      default: "10",
      help: "seconds to wait for a look-up",
    },
    hubDownloadTimeout: {
      variable: "HF_HUB_DOWNLOAD_TIMEOUT",
      type: number({ min: 0.001 }),
      default: "30",
      help: "seconds of silence before a download is resumed",
    },
  }),
};
