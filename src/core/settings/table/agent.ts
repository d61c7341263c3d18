import { ranges } from "../../contract/request.js";
import { list, number, onOff, pricesByModel, text } from "../values.js";
import { endpointRows, ownedBy, pricesRow } from "./row.js";

export const agentRows = {
  ...ownedBy("purple", {
    strategy: {
      variable: "GAIA_STRATEGY",
      flag: "--strategy <name>",
      type: text.transform((name) => (/^(solo|vote|team)$/i.test(name) ? name.toLowerCase() : name)),
      default: "solo",
      help: "solo, vote, team, or one of --config",
      recorded: "restore",
    },
    votes: {
      variable: "GAIA_VOTES",
      flag: "--votes <n>",
      type: number({ min: 1, max: 25, whole: true }),
      default: "3",
      help: "attempts in a vote",
      recorded: "restore",
    },
    voteModels: {
      variable: "GAIA_VOTE_MODELS",
      flag: "--vote-models <a,b,c>",
      type: list,
      help: "different models that vote, one attempt each; implies --strategy vote",
      recorded: "restore",
    },
    voteTemperature: {
      variable: "GAIA_VOTE_TEMPERATURE",
      type: number({ min: 0, max: 2 }),
      help: "the temperature of every voter but the first",
      recorded: "restore",
    },
    votePrices: {
      variable: "GAIA_VOTE_PRICES",
      type: pricesByModel,
      example: "model-a=2.5,10;model-b=1,5",
      help: "the prices of other models that vote, where they are not known",
    },
    plannerModel: {
      variable: "GAIA_PLANNER_MODEL",
      flag: "--planner-model <name>",
      type: text,
      help: "another model for the team's planner",
      recorded: "restore",
    },
    ...endpointRows("planner", "restore"),
    plannerPrices: pricesRow("GAIA_PLANNER_PRICES"),
    delegateModel: {
      variable: "GAIA_DELEGATE_MODEL",
      flag: "--delegate-model <name>",
      type: text,
      help: "another model for sub-agents, such as a cheaper one",
      recorded: "restore",
    },
    ...endpointRows("delegate", "restore"),
    delegatePrices: pricesRow("GAIA_DELEGATE_PRICES"),
    tools: {
      variable: "GAIA_TOOLS",
      flag: "--tools <names>",
      type: list.transform((names) => names.filter((name) => name !== "none")),
      example: "web_search,read_page,read_file,python",
      help: "offer only these tools, or none",
      recorded: "restore",
    },
    systemPrompt: {
      variable: "GAIA_SYSTEM_PROMPT",
      flag: "--system-prompt <file>",
      type: text,
      help: "a file that replaces the system prompt",
      path: true,
      recorded: "restore",
    },
    taskMaxSeconds: {
      variable: "GAIA_TASK_MAX_SECONDS",
      type: number(ranges.timeout),
      help: "a cap on one task's time, whatever its caller asks for",
    },
    taskMaxSteps: {
      variable: "GAIA_TASK_MAX_STEPS",
      type: number(ranges.maxSteps),
      help: "a cap on one task's model calls",
    },
    taskMaxCost: {
      variable: "GAIA_TASK_MAX_COST",
      type: number({ min: 0 }),
      help: "dollars that one task may spend before it must answer",
    },
  }),
  ...ownedBy("both", {
    config: {
      variable: "GAIA_CONFIG",
      flag: "--config <file>",
      type: text,
      example: "gaia.config.mjs",
      help: "a JavaScript or TypeScript module with your own prompt, tools, strategies, agents, benchmarks and more",
      path: true,
      recorded: "restore",
    },
  }),
};

export const memoryRows = ownedBy("purple", {
  memory: {
    variable: "GAIA_MEMORY",
    flag: "--memory <dir>",
    type: text,
    help: "a folder for the agent's memory",
    path: true,
    recorded: "restore",
  },
  sharedMemory: {
    variable: "GAIA_SHARED_MEMORY",
    flag: "--shared-memory",
    type: onOff,
    default: "off",
    help: "one memory for all conversations",
    recorded: "restore",
  },
  ...endpointRows("embedding", "require", "an embedding endpoint, for recall by meaning"),
  embeddingModel: { variable: "GAIA_EMBEDDING_MODEL", type: text, help: "the embedding model", recorded: "require" },
  embeddingPrices: pricesRow("GAIA_EMBEDDING_PRICES"),
});
