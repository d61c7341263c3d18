import pLimit from "p-limit";
import { extractAnswer } from "../../core/answers/extract.js";
import { type Group, tally } from "../../core/answers/tally.js";
import { alongside, within } from "../../core/attempt/context.js";
import { messageOf } from "../../core/contract/errors.js";
import { Failure, stopsRun } from "../../core/contract/failure.js";
import type { EndedBy } from "../../core/contract/solver.js";
import { Scope } from "../../core/process/waiting.js";
import type { Agent, Ending } from "../agent/session.js";
import { type BallotWithEvidence, judge } from "./judge.js";
import { describeTally, openMemberLog } from "./member.js";
import { solveAlone } from "./solo.js";
import type { Job, StrategyMaker } from "./strategy.js";
import { prepareVoters, type Voter } from "./voters.js";

interface Vote extends BallotWithEvidence {
  endedBy: EndedBy;
}

/** Independent attempts at one question. The commonest answer wins, and one more call breaks a tie. */
export const vote: StrategyMaker = async (agent, settings, agentFor) => {
  const { draw, facts } = await prepareVoters(agent, settings, agentFor);
  return { facts, solve: (job) => new VoteRun(agent, draw(job.question.repeat), job).run() };
};

class VoteRun {
  /** By voter, so that the result does not depend on who ends first. Null is no vote; undefined is yet to come. */
  readonly #votes: (Vote | null | undefined)[];
  readonly #failures: unknown[] = [];
  readonly #started: number;
  /** Aborts when no further vote can matter. */
  readonly #voting: Scope;
  #quickest: number | undefined;

  constructor(
    private readonly agent: Agent,
    private readonly voters: Voter[],
    private readonly job: Job,
  ) {
    this.#votes = voters.map(() => undefined);
    this.#voting = new Scope(job.signal);
    this.#started = job.clock.seconds;
  }

  async run(): Promise<Ending> {
    const inTurn = pLimit(Math.ceil(this.agent.model.info.slots ?? Infinity));
    await Promise.all(this.voters.map((voter, index) => inTurn(() => this.#collectVote(voter, index))));
    this.#voting.end();
    this.job.signal.throwIfAborted();
    // The votes of the others would pass for the whole vote, and later tasks would lose this voter too.
    const fatal = this.#failures.find(stopsRun);
    if (fatal) throw fatal;

    const groups = this.#groups();
    const [leader] = groups;
    if (!leader) return this.#withoutVotes();
    const tied = groups.filter(({ ballots }) => ballots.length === leader.ballots.length);
    const { answer, ballots } = tied.length > 1 ? await this.#breakTie(leader, tied) : leader;
    this.#note(`"${answer}" wins with ${ballots.length} of ${this.voters.length}. ${describeTally(groups)}`);
    const endedBy = ballots.some(choseToAnswer) ? "answer" : (ballots[0]?.endedBy ?? "answer");
    return { reply: `<answer>${answer}</answer>`, endedBy };
  }

  async #collectVote({ name: member, agent }: Voter, index: number): Promise<void> {
    if (this.#voting.signal.aborted) return;
    const cast = await this.#attempt(agent, member).catch((error: unknown) => {
      if (this.#voting.signal.aborted) return undefined;
      this.#failures.push(error);
      if (stopsRun(error)) this.#voting.abort(error);
      this.#note(`No vote: ${messageOf(error)}`, member);
      return undefined;
    });
    this.#votes[index] = cast?.answer ? cast : null;
    if (cast) this.#note(cast.answer ? `Votes for "${cast.answer}".` : "No vote: the answer is empty.", member);
    const [first = 0, second = 0] = this.#groups().map(({ ballots }) => ballots.length);
    const open = this.#votes.filter((each) => each === undefined).length;
    if (first > second + open) this.#voting.abort(new Error("The vote is decided."));
  }

  /** A voter may use all the time that is left, so that a slow task gets one whole attempt, not several cut ones. */
  async #attempt(agent: Agent, member: string): Promise<Vote> {
    const { allowance } = this.job;
    const before = this.#secondsLeft();
    const seconds = before - Math.min(allowance.seconds / 10, 30);
    if (seconds <= (this.#quickest ?? 0) / 2)
      throw new Failure("timeout", "Too little time is left for another attempt.");
    const log = openMemberLog(member, this.job.emit);
    const cost = allowance.cost === undefined ? undefined : allowance.cost / this.voters.length;
    const own = {
      ...this.job,
      allowance: { ...allowance, seconds, cost },
      signal: this.#voting.signal,
      emit: log.emit,
    };
    const { reply, endedBy } = await alongside(own, (job) => solveAlone(agent, job));
    this.#quickest = Math.min(this.#quickest ?? Infinity, before - this.#secondsLeft());
    return { member, answer: extractAnswer(reply), reply, endedBy, log };
  }

  /** Without a verdict, an answer that a voter chose to give beats one that a limit forced out of it. */
  async #breakTie(first: Group<Vote>, tied: Group<Vote>[]): Promise<Group<Vote>> {
    const { emit } = openMemberLog("judge", this.job.emit);
    try {
      const chosen = await within({ ...this.job, emit }, this.#secondsLeft(), (job) =>
        judge(this.agent.model, tied, job),
      );
      this.#note(chosen ? `Breaks the tie for "${chosen.answer}".` : "Names none of the tied answers.", "judge");
      if (chosen) return chosen;
    } catch (error) {
      this.job.signal.throwIfAborted();
      this.#note(`No verdict: ${messageOf(error)}`, "judge");
    }
    return tied.find(({ ballots }) => ballots.some(choseToAnswer)) ?? first;
  }

  #withoutVotes(): Ending {
    if (this.#failures.length === this.voters.length) throw this.#failures[0];
    return { reply: "", endedBy: "repetition" };
  }

  #groups(): Group<Vote>[] {
    return tally(this.#votes.flatMap((each) => each ?? []));
  }

  #secondsLeft(): number {
    return this.job.allowance.seconds - (this.job.clock.seconds - this.#started);
  }

  #note(text: string, member?: string): void {
    this.job.emit({ type: "note", kind: "vote", text, member });
  }
}

function choseToAnswer({ endedBy }: Vote): boolean {
  return endedBy === "answer";
}
