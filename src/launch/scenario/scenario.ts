import { type Connection, connect } from "../../core/a2a/client.js";
import { exchange } from "../../core/a2a/exchange.js";
import { Scope } from "../../core/process/waiting.js";
import type { Environment } from "../../core/settings/environment.js";
import type { Scenario, ScenarioAgent } from "./file.js";
import { type ParticipantSandbox, refuseTakenEndpoint, startAgent } from "./process.js";
import { participantSandbox, type SandboxFlags } from "./sandbox.js";
import { greenEnvironment, participantEnvironment, requestOf, type ScenarioContext } from "./settings.js";

export interface ScenarioOptions extends ScenarioContext, SandboxFlags {
  /** Seconds for which each agent's card is waited for. */
  cardTimeout: number;
  /** Gets each line that a command prints. Without it, the last lines of one that dies are in the error. */
  onLog?: ((agent: string, line: string) => void) | undefined;
}

/** What the platform commits to a leaderboard. */
export interface ResultsFile {
  status: string;
  participants: Record<string, string>;
  results: unknown[];
  /** Set where participants were started with `--unconfined`. */
  unconfined?: true;
}

export interface RunningScenario {
  /** Aborts when the caller stops, and when a command dies, with the cause as its reason. */
  signal: AbortSignal;
  /** Sends the request, and gives the results with the green's final message. */
  assess(): Promise<{ file: ResultsFile; summary: string }>;
}

/** Starts each command, to end with `cleanup`, and resolves once every agent's card has loaded. */
export async function startScenario(scenario: Scenario, options: ScenarioOptions): Promise<RunningScenario> {
  const scope = new Scope(options.signal);
  const { signal } = scope;
  await startCommands(scenario, options, scope);
  options.cleanup.add({ close: async () => scope.abort() });
  const { settings, cardTimeout } = options;
  const reach = ({ endpoint, command }: ScenarioAgent): Promise<Connection> => {
    const token = command.length > 0 ? settings.authToken : settings.agentToken;
    return connect(endpoint, { host: settings.host, token, signal, startupSeconds: cardTimeout });
  };
  // A participant that runs elsewhere may be within the green's reach alone, as on a container network.
  const [green] = await Promise.all([reach(scenario.green), ...scenario.participants.filter(hasCommand).map(reach)]);
  return { signal, assess: () => assess(scenario, green, { ...options, signal }) };
}

function hasCommand({ command }: ScenarioAgent): boolean {
  return command.length > 0;
}

async function startCommands(scenario: Scenario, options: ScenarioOptions, scope: Scope): Promise<void> {
  const { onLog, cleanup } = options;
  const forGreen = await greenEnvironment(scenario, options);
  await Promise.all([scenario.green, ...scenario.participants].filter(hasCommand).map(refuseTakenEndpoint));
  const forParticipant = await participantEnvironment(scenario, options);

  const start = async (agent: ScenarioAgent, env: Environment, sandbox?: ParticipantSandbox): Promise<void> => {
    const { died } = cleanup.add(await startAgent(agent, env, sandbox, onLog && ((line) => onLog(agent.name, line))));
    void died.then((error) => scope.abort(error));
  };
  for (const agent of scenario.participants.filter(hasCommand))
    await start(agent, forParticipant(agent), participantSandbox(scenario, agent, options));
  if (hasCommand(scenario.green)) await start(scenario.green, forGreen);
}

async function assess(
  scenario: Scenario,
  green: Connection,
  { signal, onProgress, unconfined }: ScenarioOptions,
): ReturnType<RunningScenario["assess"]> {
  let shown = "";
  const onUpdate = (text: string, _: unknown, ended: boolean): void => {
    if (!text || text === shown || ended) return;
    shown = text;
    onProgress({ type: "notice", text });
  };
  const { state, text, statusText, data } = await exchange(green, { text: requestOf(scenario) }, { signal, onUpdate });
  const ids = scenario.participants.flatMap(({ name, agentbeatsId }) => (agentbeatsId ? [[name, agentbeatsId]] : []));
  const isComplete = state === "completed";
  return {
    file: {
      status: state,
      participants: Object.fromEntries(ids),
      results: isComplete ? data : [],
      ...(unconfined && { unconfined }),
    },
    summary: isComplete ? text || statusText : statusText,
  };
}
