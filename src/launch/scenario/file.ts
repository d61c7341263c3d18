import { readFileSync } from "node:fs";
import { parse } from "smol-toml";
import { z } from "zod";
import { codeOf, messageOf, UsageError } from "../../core/contract/errors.js";
import { parseUrl } from "../../core/settings/values.js";
import { decodeText } from "../../core/text/decode.js";
import { splitCommand, withOwnProgram } from "./command.js";

export interface ScenarioAgent {
  /** `green`, or a participant's role. */
  name: string;
  endpoint: string;
  /** A program and its arguments. Empty for an agent that runs already. */
  command: string[];
  agentbeatsId: string | undefined;
}

export interface Scenario {
  green: ScenarioAgent;
  participants: ScenarioAgent[];
  config: Record<string, unknown>;
  /** Keys that mean nothing here. One may be a misspelling. */
  ignored: string[];
}

const text = z.string("must be text in quotes").trim();
const agentSchema = z.looseObject(
  {
    endpoint: z.string('must be the agent\'s URL, such as "http://127.0.0.1:9001"'),
    cmd: text.optional(),
    agentbeats_id: text.optional(),
    role: text.optional(),
    // The Compose leaderboard's keys, so that one file can serve it too.
    name: text.optional(),
    image: z.unknown().optional(),
    env: z.unknown().optional(),
  },
  "must be a table with an endpoint",
);
const fileSchema = z.looseObject({
  green_agent: agentSchema,
  participants: z.array(agentSchema, "must be [[participants]] tables, with double brackets").default([]),
  config: z.record(z.string(), z.unknown(), "must be a [config] table").default({}),
});

/** Reads a scenario in the form of the AgentBeats tutorial, or throws a UsageError that names what is wrong. */
export function readScenario(path: string): Scenario {
  const source = readSource(path);
  try {
    return scenarioOf(fileSchema.parse(parse(source)));
  } catch (error) {
    throw new UsageError(`Bad scenario ${path}: ${problemIn(error)}`);
  }
}

function readSource(path: string): string {
  try {
    return decodeText(readFileSync(path)).replace(/\r\n?/g, "\n");
  } catch (error) {
    const missing = "there is no such file. Name one, or run this in the project's folder.";
    throw new UsageError(
      `Cannot read the scenario ${path}: ${codeOf(error) === "ENOENT" ? missing : messageOf(error)}`,
    );
  }
}

function scenarioOf(file: z.infer<typeof fileSchema>): Scenario {
  const participants = file.participants.map((table, index) => {
    const role = table.role || table.name;
    if (!role) throw new Error(`participant ${index + 1} needs a role, such as role = "agent".`);
    return agentOf(role, table);
  });
  const green = agentOf("green", file.green_agent);
  const role = repeatedIn(participants.map(({ name }) => name));
  if (role) throw new Error(`two participants have the role "${role}".`);
  const started = [green, ...participants].filter(({ command }) => command.length > 0);
  const endpoint = repeatedIn(started.map((agent) => agent.endpoint));
  if (endpoint) throw new Error("two commands would serve the same endpoint. Give each a port of its own.");

  const unknownIn = (table: object, known: object): string[] =>
    Object.keys(table).filter((key) => !Object.hasOwn(known, key));
  const ignored = [file.green_agent, ...file.participants].flatMap((table) => unknownIn(table, agentSchema.shape));
  return { green, participants, config: file.config, ignored: [...unknownIn(file, fileSchema.shape), ...ignored] };
}

function agentOf(name: string, table: z.infer<typeof agentSchema>): ScenarioAgent {
  return {
    name,
    endpoint: parseUrl(`the endpoint of ${name}`, table.endpoint),
    command: withOwnProgram(splitCommand(table.cmd ?? "")),
    agentbeatsId: table.agentbeats_id || undefined,
  };
}

function repeatedIn(values: string[]): string | undefined {
  return values.find((value, index) => values.indexOf(value) < index);
}

function problemIn(error: unknown): string {
  if (!(error instanceof z.ZodError)) return messageOf(error).trim();
  const problems = error.issues.slice(0, 3).map(({ path, message }) => `${z.core.toDotPath(path)} ${message}`);
  return `${problems.join("; ")}.`;
}
