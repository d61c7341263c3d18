import { sameAnswer, tally } from "../../../core/answers/tally.js";
import type { EndedBy } from "../../../core/contract/solver.js";
import type { StrategyReply } from "../../../core/contract/strategy.js";
import { type Ballot, clip, describeTally } from "../member.js";
import { CRITIC, directoryOf, FINDER, type Member, PLANNER } from "./roster.js";
import type { Phase, Team } from "./team.js";

const PLAIN_JOB = "Answer the question with your own tools.";
const PROPOSE_PROMPT = "Give the final answer to the question, from what the team found.";
const FREE_PHASE: Phase = { audience: ({ isWorker }) => (isWorker ? [PLANNER] : []) };

/** Rounds of planning, work, a proposal and a count, until the team agrees or must stop. */
export class Rounds {
  readonly #workers: Member[];
  /** The latest finding of each worker who took part. */
  readonly #findings = new Map<string, string>();
  /** The best supported answer so far. */
  #best: string | undefined;

  constructor(private readonly team: Team) {
    this.#workers = team.roster.members.filter(({ isWorker }) => isWorker);
  }

  async run(): Promise<StrategyReply> {
    const { limitReached } = this.team.context;
    for (let roundsLeft = this.team.roster.compact ? 2 : 3; ; ) {
      await this.#work();
      const proposal = await this.#propose();
      if (proposal === undefined) return this.#conclude(limitReached() ?? "fault");
      if (await this.#count(proposal)) return ending(proposal, "answer");
      const limit = limitReached() ?? (--roundsLeft === 0 ? "repetition" : undefined);
      if (limit) return ending(this.#best ?? proposal, limit);
    }
  }

  async #work(): Promise<void> {
    const phase = this.team.roster.compact ? this.#guidedPhase() : FREE_PHASE;
    await this.team.commonThread();
    this.#keepFindings(await this.team.runPhase(phase, [PLANNER]));
    if (this.#findings.size > 0 || this.team.context.limitReached()) return;
    // The planner set nobody to work, or nobody found anything.
    await this.team.post(PLANNER, PLAIN_JOB, this.#everyone());
    this.#keepFindings(await this.team.runPhase({}));
  }

  /** The workers who have something to work on. */
  #everyone(): string[] {
    const hasFiles = this.team.question.files.length > 0;
    return this.#workers.map(({ name }) => name).filter((name) => hasFiles || name !== "documents");
  }

  /**
   * A small model cannot write a plan. Given a list, it tends to pick the first name or to guess the answer. So its pick
   * only adds `web` to the others, and its own words are not posted.
   */
  #guidedPhase(): Phase {
    const hasFiles = this.team.question.files.length > 0;
    const isLast = ({ name }: Member): number => Number(hasFiles && name === "web");
    const listed = this.#workers.toSorted((a, b) => isLast(a) - isLast(b));
    const cue = `Do not answer that question. These agents can work on it:\n${directoryOf(listed)}\nWhich agents are needed? Give only their names.`;
    const names = this.#everyone();
    return {
      cues: { [PLANNER]: cue },
      posts: { [PLANNER]: PLAIN_JOB },
      apart: this.#findings.size === 0,
      audience: ({ name }, report) =>
        name === PLANNER ? names.filter((worker) => worker !== "web" || /\bweb\b/i.test(report?.text ?? "")) : [],
    };
  }

  #keepFindings(answers: Map<string, string>): void {
    for (const { name } of this.#workers) {
      const answer = answers.get(name);
      if (answer) this.#findings.set(name, answer);
    }
  }

  async #propose(): Promise<string | undefined> {
    return (await this.team.runPhase({ cues: { [FINDER]: PROPOSE_PROMPT } }, [FINDER])).get(FINDER);
  }

  /** True when more than half of the critic and the workers who took part give the proposed answer. */
  async #count(proposal: string): Promise<boolean> {
    const convinced = [...this.#findings].filter(([, finding]) => sameAnswer(finding, proposal));
    const voters = [...this.#findings.keys(), CRITIC];
    const asked = voters.filter((name) => !convinced.some(([worker]) => worker === name));
    const cue = `The proposed answer is "${proposal}". If it is right, give it as your answer. If not, give the right one.`;
    await this.team.post(FINDER, `I propose: ${proposal}`, asked);
    const answers = await this.team.runPhase({ cues: Object.fromEntries(asked.map((name) => [name, cue])) });
    this.#keepFindings(answers);

    const ballots = [...new Map([...convinced, ...answers])]
      .filter(([member]) => voters.includes(member))
      .map(([member, answer]): Ballot => ({ member, answer }));
    const inFavour = ballots.filter(({ answer }) => sameAnswer(answer, proposal)).length;
    const agreed = inFavour * 2 > ballots.length;
    const groups = tally([{ member: FINDER, answer: proposal }, ...ballots]);
    this.#best = groups[0]?.answer;
    const text = `${agreed ? "Consensus" : "No consensus"}: ${inFavour} of ${ballots.length} for "${proposal}". ${describeTally(groups)}`;
    this.team.context.emit({ type: "note", kind: "vote", text });
    await this.team.closeCommonThread(clip([text, ...(agreed ? [] : this.team.lastReports(voters))].join("\n"), 3000));
    return agreed;
  }

  /** With no proposal in hand. Whatever was found before serves if the last call fails too. */
  async #conclude(endedBy: EndedBy): Promise<StrategyReply> {
    const findings = [...this.#findings].map(([member, answer]) => ({ member, answer })).reverse();
    const fallback = this.#best ?? tally(findings)[0]?.answer;
    try {
      return ending((await this.team.finalTurn(PROPOSE_PROMPT)).answer || (fallback ?? ""), endedBy);
    } catch (error) {
      if (fallback === undefined) throw error;
      return ending(fallback, endedBy);
    }
  }
}

function ending(answer: string, endedBy: EndedBy): StrategyReply {
  return { reply: `<answer>${answer}</answer>`, endedBy };
}
