import { z } from "zod";
import type { AttemptContext, Budget, Settle } from "../contract/attempt.js";
import { type Prices, pricesSchema } from "../contract/prices.js";
import { abortable } from "../process/waiting.js";

// The evaluator keeps the run's ledger, and an agent in another process asks it before each call.

/** Tells an agent that the run has a cap. `prices` are the evaluator's for the main model. */
export const costCapSchema = z.object({ prices: pricesSchema.optional() });

export function costCapOf({ isCapped, prices }: Budget): z.infer<typeof costCapSchema> | undefined {
  return isCapped ? { prices } : undefined;
}

/** What an attempt has spent, and its calls that have not ended, by number. Each report replaces the one before. */
export const spendingSchema = z.object({
  spent: z.number().nonnegative(),
  calls: z.array(z.object({ id: z.int(), dollars: z.number().nonnegative().nullable() })).max(1000),
});
export type Spending = z.infer<typeof spendingSchema>;

/** The agent's side. */
export class RemoteBudget implements Budget {
  readonly isCapped = true;
  readonly #calls = new Map<number, { dollars: number | null; grant(): void }>();
  #spent = 0;
  #count = 0;

  constructor(
    private readonly onChange: (spending: Spending) => void,
    readonly prices: Prices | undefined,
  ) {}

  async reserve(dollars: number | null, signal: AbortSignal): Promise<Settle> {
    const id = ++this.#count;
    const settle: Settle = (cost) => {
      this.#calls.delete(id);
      this.#spent += cost;
      this.#report();
    };
    const granted = new Promise<void>((grant) => this.#calls.set(id, { dollars, grant }));
    this.#report();
    await abortable(granted, signal).catch((error: unknown) => {
      settle(0);
      throw error;
    });
    return settle;
  }

  grant(id: number): void {
    this.#calls.get(id)?.grant();
  }

  #report(): void {
    this.onChange({ spent: this.#spent, calls: [...this.#calls].map(([id, { dollars }]) => ({ id, dollars })) });
  }
}

/** The evaluator's side: it reserves for each call that is reported, and tells the agent through `grant`. */
export function followSpending(
  context: AttemptContext,
  grant: (id: number) => Promise<unknown>,
): (spending: Spending) => void {
  /** Undefined until the ledger has room. */
  const open = new Map<number, Settle | undefined>();
  let [latest, counted] = [0, 0];

  async function reserve({ id, dollars }: Spending["calls"][number]): Promise<void> {
    open.set(id, undefined);
    const settle = await context.budget.reserve(dollars, context.signal);
    if (!open.has(id)) return settle(0);
    open.set(id, settle);
    await grant(id);
  }

  function take({ spent, calls }: Spending): void {
    for (const [id, settle] of open) {
      if (calls.some((call) => call.id === id)) continue;
      open.delete(id);
      settle?.(Math.max(spent - counted, 0));
      if (settle) counted = Math.max(spent, counted);
    }
    for (const call of calls.filter(({ id }) => id > latest && !context.signal.aborted)) {
      latest = call.id;
      reserve(call).catch((error: unknown) => context.abandon(error));
    }
  }

  context.signal.addEventListener("abort", () => take({ spent: counted, calls: [] }), { once: true });
  return take;
}
