import { isSelfHosted, type Model, type ModelReply, type ModelRequest } from "../../contract/model.js";
import type { ModelInfo } from "../../contract/profile.js";
import { awakeSeconds } from "../../process/suspension.js";
import { Scope, termsOf } from "../../process/waiting.js";
import type { EndpointHealth } from "./health.js";

/** The least silence after which a request is sent again, in seconds, or else this share of its task's remaining time. */
const QUICK = { seconds: 30, share: 0.25 };
/** For a model that thinks, or a server that must read a long prompt by itself. */
const SLOW = { seconds: 300, share: 0.5 };
const MIN_SECONDS = 1;
const FELLOWS = 50;
const LOOK_MS = 250;

/** How long a model may be silent, by what is known of it so far. */
export class SilenceLimit {
  #isSlow: boolean;

  constructor({ server, sampling }: ModelInfo) {
    this.#isSlow = isSelfHosted(server) || (sampling.reasoning_effort ?? "none") !== "none";
  }

  learn(reply: ModelReply): void {
    this.#isSlow ||= Boolean(reply.thinking || reply.tokens.reasoning || reply.text.includes("</think>"));
  }

  seconds(taskSeconds: number): number {
    const { seconds, share } = this.#isSlow ? SLOW : QUICK;
    return Math.max(Math.min(seconds, share * taskSeconds), MIN_SECONDS);
  }
}

/**
 * Sends a request again that stays silent far longer than its fellows. The first copy stays open and the first reply
 * wins, so a long think is never cut off. Only the winner's own time counts against the task.
 */
export function withResending(model: Model, health: EndpointHealth, where: string): Model {
  const durations: number[] = [];
  const least = new SilenceLimit(model.info);

  function limitFor(secondsLeft: number): number {
    const sorted = durations.toSorted((a, b) => a - b);
    const [median, slowest] = [sorted[sorted.length >> 1], sorted.at(-1)];
    if (median === undefined || slowest === undefined) return SLOW.seconds;
    return Math.max(10 * median, 2 * slowest, least.seconds(secondsLeft));
  }

  return {
    info: model.info,
    async reply(request): Promise<ModelReply> {
      const { reply, seconds } = await new Copies(model, request, limitFor).firstReply(health, where);
      durations.push(seconds);
      durations.splice(0, durations.length - FELLOWS);
      least.learn(reply);
      return reply;
    },
  };
}

interface Answered {
  reply: ModelReply;
  seconds: number;
  sentAt: number;
}

/** The copies of one request. */
class Copies {
  readonly #scope: Scope;
  readonly #startedAt = awakeSeconds();
  readonly #secondsLeft: number;
  #first: Promise<Answered>;
  /** Seconds that are off the task's clock until it is known which copy wins. */
  #credited = 0;

  constructor(
    private readonly model: Model,
    private readonly request: ModelRequest,
    private readonly limitFor: (secondsLeft: number) => number,
  ) {
    const terms = termsOf(request.signal);
    this.#secondsLeft = (terms?.timeout ?? Infinity) - (terms?.clock.seconds ?? 0);
    this.#scope = new Scope(request.signal);
    this.#first = this.#send();
  }

  async firstReply(health: EndpointHealth, where: string): Promise<Answered> {
    const terms = termsOf(this.request.signal);
    const clock = terms?.evaluator && terms.clock;
    let isResent = false;
    let refund = 0;
    try {
      isResent = await this.#staysSilent();
      if (isResent) {
        // Otherwise the task's time could run out before the second copy has had its chance.
        this.#credited = awakeSeconds() - this.#startedAt;
        clock?.refund(this.#credited);
        this.#resend();
      }
      // Two silent copies may mean that the whole endpoint is.
      if (isResent && (await this.#staysSilent())) {
        const heldAt = awakeSeconds();
        const release = clock?.hold({ kind: "outage", reason: `${where} does not answer.` });
        const first = await Promise.race([this.#first, health.untilUp(this.#scope.signal)]).finally(() => {
          release?.();
          this.#credited += awakeSeconds() - heldAt;
        });
        if (!first) this.#resend();
      }
      const answered = await this.#first;
      refund = answered.sentAt - this.#startedAt;
      return answered;
    } finally {
      if (isResent) clock?.refund(refund - this.#credited);
      // Stops the copies that lost.
      if (isResent) this.#scope.abort();
      else this.#scope.end();
    }
  }

  async #send(): Promise<Answered> {
    const sentAt = awakeSeconds();
    const reply = await this.model.reply({ ...this.request, signal: this.#scope.signal });
    return { reply, seconds: awakeSeconds() - sentAt, sentAt };
  }

  #resend(): void {
    const text = `No reply in ${Math.round(awakeSeconds() - this.#startedAt)} s, so the request is sent again.`;
    this.request.emit({ type: "note", kind: "retry", text });
    const earlier = this.#first;
    this.#first = Promise.race([earlier, this.#send().catch(() => earlier)]);
  }

  /** The limit is taken anew at each look, since fellows end meanwhile. */
  #staysSilent(): Promise<boolean> {
    const since = awakeSeconds();
    let timer: NodeJS.Timeout | undefined;
    return new Promise<boolean>((resolve, reject) => {
      timer = setInterval(() => awakeSeconds() - since > this.limitFor(this.#secondsLeft) && resolve(true), LOOK_MS);
      this.#first.then(() => resolve(false), reject);
    }).finally(() => clearInterval(timer));
  }
}
