import { isDeepStrictEqual } from "node:util";
import type { AttemptContext, Budget, Settle } from "../../contract/attempt.js";
import { Failure } from "../../contract/failure.js";
import { type BilledExtras, costOf, type Prices } from "../../contract/prices.js";
import type { Tokens } from "../../contract/trace.js";
import { type CatalogEntry, catalogCost, priceTierOf } from "./catalog.js";

export const MAIN_PRICE_SETTING = "--prices";

export interface PriceSources {
  model: string;
  /** The flag or variable with which the user prices this model. */
  priceSetting: string;
  /** By the user. They beat all others. */
  given?: Prices | undefined;
  /** The same for a model that is billed by time, in dollars a minute. */
  givenPerMinute?: number | undefined;
  /** In the endpoint's list of models. */
  listed?: Prices | undefined;
  catalog?: CatalogEntry | undefined;
  /** Dollars for a hosted search, which a provider bills alike for a whole family of models. */
  search?: number | undefined;
}

/** Whatever a model gives back for money. */
export interface Paid {
  tokens: Tokens;
  extras?: BilledExtras | undefined;
  text?: string;
}

export interface Call<T> {
  /** Of the request, in bytes. A larger one is expected to cost more. */
  size: number;
  /** Set for a call that is no step of an agent, which is then traced here. A step is traced by whoever takes it. */
  purpose?: string | undefined;
  send(): Promise<T>;
  /** Why a reply that was paid for is of no use. */
  flawIn?(reply: T): Failure | undefined;
}

const RECENT_CALLS = 20;
/** A run has stopped by then, and a service's next one may bring prices. */
const UNPRICED_MS = 10_000;

/** Prices one model's calls, and keeps them within the run's cap. Every paid call passes through here. */
export class Billing {
  readonly #recent: { size: number; cost: number }[] = [];
  /** The latest reply without a price under a cap, and the evaluator's prices then. */
  #unpricedReply: { at: number; prices: Prices | undefined } | undefined;

  constructor(private readonly sources: PriceSources) {}

  async call<T extends Paid>({ size, purpose, send, flawIn }: Call<T>, context: AttemptContext): Promise<T> {
    const { budget, clock } = context;
    const settle = await this.#reserve(size, context);
    const started = clock.worked;
    let cost: number | null = null;
    try {
      if (budget.isCapped && this.#wouldBeUnpriced(budget)) throw context.abandon(this.#unpriced());
      const given = await send();
      cost = this.costOf(given, budget.prices);
      const reply = { ...given, tokens: { ...given.tokens, cost } };
      if (cost !== null) this.#recent.splice(0, this.#recent.push({ size, cost }) - RECENT_CALLS);
      else if (budget.isCapped) this.#unpricedReply = { at: performance.now(), prices: budget.prices };
      const flaw =
        flawIn?.(reply) ?? (cost === null && budget.isCapped ? context.abandon(this.#unpriced()) : undefined);
      if (purpose || flaw) {
        const seconds = Math.max(clock.worked - started, 0);
        const call = { step: 0, seconds, text: reply.text ?? "", calls: [], tokens: reply.tokens };
        context.emit({ type: "model", ...call, purpose: purpose ?? "discarded", model: this.sources.model });
      }
      if (flaw) throw flaw;
      return reply;
    } finally {
      settle(cost ?? 0);
    }
  }

  /** US dollars, or null where no source has a price. */
  costOf({ tokens, extras = {} }: Paid, evaluatorPrices?: Prices): number | null {
    const { given, givenPerMinute, listed, catalog, priceSetting, search } = this.sources;
    if (givenPerMinute !== undefined) return ((extras.audioSeconds ?? 0) / 60) * givenPerMinute;
    const own = given ?? (priceSetting === MAIN_PRICE_SETTING ? evaluatorPrices : undefined);
    // A server that is given as free need not count its tokens.
    if (own?.prompt === 0 && own.completion === 0) return 0;
    const byUser = costOf(tokens, given);
    const withSearches = (cost: number | null): number | null =>
      cost === null ? null : cost + (extras.searches ?? 0) * (search ?? catalog?.search ?? 0);
    if (byUser !== null) return withSearches(byUser);
    const [byList, byCatalog] = [costOf(tokens, listed), catalog ? catalogCost(catalog, tokens, extras) : null];
    // A list has only the plain prices.
    const isPlain =
      !(extras.searches || extras.longCacheWrite || /^(flex|priority)$/.test(extras.serviceTier ?? "")) &&
      (tokens.prompt ?? 0) <= (priceTierOf(catalog) ?? Infinity);
    return (
      tokens.cost ?? (isPlain ? (byList ?? byCatalog) : (byCatalog ?? byList)) ?? withSearches(costOf(tokens, own))
    );
  }

  /** Until one call has shown what this model costs, each is given all the room that is left. */
  #reserve(size: number, context: AttemptContext): Settle | Promise<Settle> {
    const { budget, signal } = context;
    if (!budget.isCapped) return budget.reserve(0, signal);
    const estimates = this.#recent.map((call) => call.cost * Math.max(size / call.size, 1));
    const dollars = estimates.length > 0 ? Math.max(...estimates) : null;
    const cause = { kind: "rate_limit", reason: "A call waits for room under --max-cost." } as const;
    return context.wait(cause, async (pause) => budget.reserve(dollars, pause));
  }

  /** The calls that waited for the first one's price, or came just after it, must not go ahead without one. */
  #wouldBeUnpriced({ prices }: Budget): boolean {
    const latest = this.#unpricedReply;
    return (
      latest !== undefined && performance.now() - latest.at < UNPRICED_MS && isDeepStrictEqual(latest.prices, prices)
    );
  }

  #unpriced(): Failure {
    const { model, priceSetting } = this.sources;
    const remedy = `Set ${priceSetting}${priceSetting.startsWith("--") ? " (GAIA_PRICES)" : ""}, to 0,0 if it is free.`;
    return new Failure(
      "cost",
      `A cap on cost (--max-cost) cannot be kept, because ${model} has no known price. ${remedy}`,
    );
  }
}
