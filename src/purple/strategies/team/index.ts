import { sortBy } from "es-toolkit";
import { sameAnswer, tally } from "../../../core/answers/tally.js";
import type { EndedBy } from "../../../core/contract/solver.js";
import type { PurpleSettings } from "../../../core/settings/settings.js";
import { plannerNeedsEndpoint } from "../../../core/settings/side-models.js";
import { clipped } from "../../../core/text/shorten.js";
import { type Ballot, describeTally, type NamedChoice, type StrategyMaker } from "../common.js";
import { CRITIC, directoryOf, FINDER, type Member, PLANNER, rosterFor } from "./roster.js";
import { type Phase, Team } from "./team.js";

const PLAIN_JOB = "Answer the question with your own tools.";
const PROPOSE_PROMPT = "Give the final answer to the question, from what the team found.";
const FREE_PHASE: Phase = { audience: ({ isWorker }) => (isWorker ? [PLANNER] : []) };

/** A planner, a critic, workers and an answer finder, who talk on threads and share one budget and one workspace. */
export const team: StrategyMaker = async (settings, describe) => {
  const agent = await describe();
  const choice = plannerChoice(settings);
  // That server answers with its one model whatever name is asked for, and the run would record the wrong one.
  if (choice && !choice.baseUrl && agent.model.server === "gaia-model") throw plannerNeedsEndpoint();
  const planner = { choice, info: (await describe(choice)).model };
  return {
    facts: { planner_model: planner.info.name, team: rosterFor(agent, planner, true).compact ? "compact" : "full" },
    async strategy(question, context) {
      if (agent.model.slots === 1) {
        const text = "The endpoint has one slot, so the team's members take turns. Give it a longer --timeout.";
        context.emit({ type: "note", kind: "info", text });
      }
      const members = new Team(rosterFor(agent, planner, question.files.length > 0), question, context);
      const { answer, endedBy } = await runRounds(members);
      return { reply: `<answer>${answer}</answer>`, endedBy };
    },
  };
};

function plannerChoice(settings: PurpleSettings): NamedChoice | undefined {
  const { plannerModel: name, plannerBaseUrl: baseUrl, plannerKey: apiKey, plannerPrices: prices } = settings;
  if (!name && !baseUrl) return undefined;
  const keyName = baseUrl || apiKey ? "GAIA_PLANNER_API_KEY" : undefined;
  return { name, baseUrl, apiKey, prices, priceSetting: "GAIA_PLANNER_PRICES", keyName };
}

/** Rounds of planning, work, a proposal and a count, until the team agrees or must stop. */
async function runRounds(team: Team): Promise<{ answer: string; endedBy: EndedBy }> {
  const { limitReached } = team.context;
  /** The best supported answer so far. */
  let best: string | undefined;
  for (let roundsLeft = team.roster.compact ? 2 : 3; ; ) {
    await work(team);
    const proposal = (await team.runPhase({ cues: { [FINDER]: PROPOSE_PROMPT } }, [FINDER])).get(FINDER);
    if (proposal === undefined) return conclude(team, best, limitReached() ?? "fault");
    const { agreed, leader } = await count(team, proposal);
    if (agreed) return { answer: proposal, endedBy: "answer" };
    best = leader;
    const limit = limitReached() ?? (--roundsLeft === 0 ? "repetition" : undefined);
    if (limit) return { answer: best, endedBy: limit };
  }
}

async function work(team: Team): Promise<void> {
  const workers = team.roster.members.filter(({ isWorker }) => isWorker);
  const hasFiles = team.question.files.length > 0;
  const useful = workers.map(({ name }) => name).filter((name) => hasFiles || name !== "documents");
  const listed = sortBy(workers, [({ name }) => hasFiles && name === "web"]);
  team.commonThread();
  await team.runPhase(team.roster.compact ? guidedPhase(listed, useful, team.findings.size === 0) : FREE_PHASE, [
    PLANNER,
  ]);
  if (team.findings.size > 0 || team.context.limitReached()) return;
  // The planner set nobody to work, or nobody found anything.
  team.post(PLANNER, PLAIN_JOB, useful);
  await team.runPhase({});
}

/**
 * A small model cannot write a plan. Given a list, it tends to pick the first name or to guess the answer. So its pick
 * only adds `web` to the other useful workers, and its own words are not posted.
 */
function guidedPhase(listed: Member[], useful: string[], apart: boolean): Phase {
  const cue = `Do not answer that question. These agents can work on it:\n${directoryOf(listed)}\nWhich agents are needed? Give only their names.`;
  return {
    cues: { [PLANNER]: cue },
    posts: { [PLANNER]: PLAIN_JOB },
    apart,
    audience: ({ name }, report) =>
      name === PLANNER ? useful.filter((worker) => worker !== "web" || /\bweb\b/i.test(report)) : [],
  };
}

/** The team agrees when more than half of the critic and the workers who took part give the proposed answer. */
async function count(team: Team, proposal: string): Promise<{ agreed: boolean; leader: string }> {
  const convinced = new Map([...team.findings].filter(([, finding]) => sameAnswer(finding, proposal)));
  const voters = [...team.findings.keys(), CRITIC];
  const asked = voters.filter((name) => !convinced.has(name));
  const cue = `The proposed answer is "${proposal}". If it is right, give it as your answer. If not, give the right one.`;
  team.post(FINDER, `I propose: ${proposal}`, asked);
  const answers = await team.runPhase({ cues: Object.fromEntries(asked.map((name) => [name, cue])) });

  const ballots = ballotsOf(new Map([...convinced, ...answers])).filter(({ member }) => voters.includes(member));
  const inFavour = ballots.filter(({ answer }) => sameAnswer(answer, proposal)).length;
  const agreed = inFavour * 2 > ballots.length;
  const groups = tally([{ member: FINDER, answer: proposal }, ...ballots]);
  const text = `${agreed ? "Consensus" : "No consensus"}: ${inFavour} of ${ballots.length} for "${proposal}". ${describeTally(groups)}`;
  team.context.emit({ type: "note", kind: "vote", text });
  const summary = clipped([text, ...(agreed ? [] : team.lastReports(voters))].join("\n"), 3000);
  team.board.close(PLANNER, team.commonThread(), summary);
  return { agreed, leader: groups[0]?.answer ?? proposal };
}

/** With no proposal in hand. Whatever was found before serves if the last call fails too. */
async function conclude(team: Team, best: string | undefined, endedBy: EndedBy): ReturnType<typeof runRounds> {
  const fallback = best ?? tally(ballotsOf(team.findings).reverse())[0]?.answer;
  try {
    return { answer: (await team.finalTurn(PROPOSE_PROMPT)).answer || (fallback ?? ""), endedBy };
  } catch (error) {
    if (fallback === undefined) throw error;
    return { answer: fallback, endedBy };
  }
}

function ballotsOf(answers: Map<string, string>): Ballot[] {
  return [...answers].map(([member, answer]) => ({ member, answer }));
}
