import { LRUCache } from "lru-cache";
import type { Turn } from "../../core/contract/solver.js";

const MOST_TURNS = 10;
const MOST_CHARS = 20_000;

/** The latest turns of the latest conversations. Attachments are not kept. */
export class Conversations {
  readonly #turns = new LRUCache<string, Turn[]>({
    max: 1000,
    maxSize: 8_000_000,
    sizeCalculation: (turns, id) =>
      turns.reduce((size, turn) => size + turn.question.length + turn.reply.length, id.length),
  });

  of(id: string): Turn[] {
    return this.#turns.get(id) ?? [];
  }

  add(id: string, { question, reply }: Turn): void {
    // A slice would keep the whole of a huge text alive.
    const kept = (text: string): string => Buffer.from(text.slice(0, MOST_CHARS)).toString();
    this.#turns.set(id, [...this.of(id), { question: kept(question), reply: kept(reply) }].slice(-MOST_TURNS));
  }
}
