/** Levels 2 and 3: too many steps for a calculator or for reading, so they need a program. */
import { best, csvFile, dice, type PracticeTask, sum, textFile } from "../task.js";

export function tasks(): PracticeTask[] {
  return [lockers(), coinMachine(), gateLog(), marshWalk()].map((task) => ({ ...task, tools: ["python"] }));
}

type Task = Omit<PracticeTask, "tools">;

function range(from: number, to: number): number[] {
  return Array.from({ length: to - from + 1 }, (_, at) => from + at);
}

function lockers(): Task {
  const [first, last, digitSum] = [2000, 9000, 23];
  const isPrime = (n: number): boolean => range(2, Math.floor(Math.sqrt(n))).every((divisor) => n % divisor !== 0);
  const answer = range(first, last).filter((n) => sum([...String(n)].map(Number)) === digitSum && isPrime(n)).length;
  return {
    key: "prime-lockers",
    level: 2,
    question: `A depot's lockers are numbered from ${first} to ${last}. How many have a prime number whose digits add up to ${digitSum}?`,
    answer,
    steps: ["Test each number for its digit sum and for primality.", `${answer} pass both tests.`],
  };
}

function coinMachine(): Task {
  const [coins, fare] = [[3, 7, 20, 45, 110], 1234];
  const ways: number[] = range(0, fare).map((amount) => (amount === 0 ? 1 : 0));
  for (const coin of coins) {
    for (const amount of range(coin, fare)) ways[amount] = (ways[amount] ?? 0) + (ways[amount - coin] ?? 0);
  }
  const answer = ways[fare] ?? 0;
  return {
    key: "token-fare",
    level: 2,
    question: `A ticket machine takes any number of tokens worth ${coins.join(", ")} marks. In how many ways can exactly ${fare} marks be paid, if the order of the tokens does not matter?`,
    answer,
    steps: ["Count the ways for every amount, adding one kind of token at a time.", `For ${fare} there are ${answer}.`],
  };
}

function gateLog(): Task {
  const roll = dice(6021);
  const badges = range(101, 140).map((number) => `B${number}`);
  const minutes = new Map(badges.map((badge) => [badge, 0]));
  const rows = range(1, 20).flatMap((day) => {
    const at = (minute: number): string => new Date(Date.UTC(2021, 2, day, 0, minute)).toISOString().slice(0, 16);
    return badges.flatMap((badge) => {
      const [arrival, stay] = [roll.between(360, 1300), roll.between(20, 480)];
      minutes.set(badge, (minutes.get(badge) ?? 0) + stay);
      return [
        { time: at(arrival), badge, gate: "in" },
        { time: at(arrival + stay), badge, gate: "out" },
      ];
    });
  });
  const [badge, total] = best([...minutes], ([, stayed]) => stayed);
  return {
    key: "gate-log",
    level: 3,
    question:
      "The attached log records each time a badge went in or out of a workshop. Some stays run past midnight. How many minutes in total did the badge with the most time inside spend there?",
    file: csvFile(rows.toSorted((a, b) => Date.parse(`${a.time}Z`) - Date.parse(`${b.time}Z`))),
    answer: total,
    steps: ["Pair each entry with the same badge's next exit.", "Add up the stays.", `${badge} leads with ${total}.`],
  };
}

function marshWalk(): Task {
  const [roll, size] = [dice(6047), 40];
  const grid = range(1, size).map(() => range(1, size).map(() => roll.between(1, 9)));
  const answer = cheapestWalk(grid.flat(), size);
  return {
    key: "marsh-walk",
    level: 3,
    question:
      "Each digit of the attached map is the minutes that it takes to enter that square of a marsh. You start on the top left square, which costs nothing, and may step up, down, left or right. What is the fewest minutes in which you can reach the bottom right square?",
    file: textFile(
      "txt",
      grid.map((row) => row.join("")),
    ),
    answer,
    steps: ["Read the map as a grid.", "Find the shortest path with Dijkstra's algorithm.", `It takes ${answer}.`],
  };
}

function cheapestWalk(costs: number[], size: number): number {
  const least = new Map([[0, 0]]);
  const queue = [0];
  for (const at of queue) {
    const beside = [at % size > 0 ? at - 1 : -1, at % size < size - 1 ? at + 1 : -1, at - size, at + size];
    for (const next of beside) {
      const total = (least.get(at) ?? 0) + (costs[next] ?? Infinity);
      if (total >= (least.get(next) ?? Infinity)) continue;
      least.set(next, total);
      queue.push(next);
    }
  }
  return least.get(costs.length - 1) ?? 0;
}
