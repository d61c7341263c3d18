import { choice, number, PORTS, redisUrl, text, url } from "../values.js";
import { ownedBy } from "./row.js";

export const serviceRows = {
  ...ownedBy("all", {
    authToken: {
      variable: "GAIA_AUTH_TOKEN",
      type: text,
      help: "callers of `gaia green`, `purple` and `wrap` must send this as a bearer token",
      secret: true,
    },
    maxTasks: {
      variable: "GAIA_MAX_TASKS",
      type: number({ min: 1, whole: true }),
      default: "128",
      help: "tasks at once on a purple; more get 429",
    },
    heartbeat: {
      variable: "GAIA_HEARTBEAT",
      type: number({ min: 0.01, max: 3600 }),
      default: "20",
      help: "seconds between updates on a quiet stream",
    },
    logLevel: {
      variable: "GAIA_LOG_LEVEL",
      type: choice(["debug", "info", "warn", "error", "silent"]),
      default: "info",
      help: "debug, info, warn, error or silent",
    },
  }),
  ...ownedBy("green", {
    agentToken: { variable: "GAIA_AGENT_TOKEN", type: text, help: "sent to the agent of --agent", secret: true },
    agentUrl: {
      variable: "GAIA_AGENT_URL",
      type: url,
      help: "the one agent to which a served green sends GAIA_AGENT_TOKEN",
    },
    servedDataset: { variable: "GAIA_DATASET", type: text, help: "a served green's dataset, if not gaia" },
    runsDir: {
      variable: "GAIA_RUNS_DIR",
      type: text,
      default: "runs",
      help: "where a served green keeps its run folders",
    },
    maxEvaluations: {
      variable: "GAIA_MAX_EVALUATIONS",
      type: number({ min: 1, whole: true }),
      default: "32",
      help: "evaluations at once on a green; more get 429",
    },
    maxVerdicts: {
      variable: "GAIA_MAX_VERDICTS",
      type: number({ min: 0, whole: true }),
      default: "500",
      help: "the most attempts that one request to a served green may have judged by a model",
    },
    sitePort: {
      variable: "GAIA_SITE_PORT",
      type: number(PORTS),
      help: "the loopback port of the practice web and the shop, if not 9003 or else a free one",
    },
  }),
  ...ownedBy("both", {
    maxOutage: {
      variable: "GAIA_MAX_OUTAGE",
      flag: "--max-outage <seconds>",
      type: number({ min: 0, max: 604_800 }),
      default: "600",
      help: "seconds to wait for an endpoint or agent that went down, before the run stops",
    },
    queueUrl: {
      variable: "GAIA_QUEUE",
      type: redisUrl,
      example: "redis://127.0.0.1:6379",
      help: "the Redis or Valkey server of `gaia worker`",
    },
    queueLease: {
      variable: "GAIA_QUEUE_LEASE",
      type: number({ min: 2, max: 3600 }),
      default: "15",
      help: "seconds of silence after which a worker or launcher counts as dead",
    },
  }),
};
