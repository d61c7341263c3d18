/** Level 3: many steps, where an early slip spoils the answer. */
import { best, csvFile, dice, jsonFile, only, type PracticeTask, sum, textFile } from "../task.js";

export function tasks(): PracticeTask[] {
  const makers = [ledger, routes, runoff, parts, generator, voyage];
  return makers.map((make) => ({ ...make(), level: 3, tools: ["read_file", "python_calculator"] }));
}

type Task = Omit<PracticeTask, "level" | "tools">;

function ledger(): Task {
  const roll = dice(71);
  const rates: Record<string, number> = { crowns: 1, marks: 1.25, florins: 0.4 };
  const entries = Array.from({ length: 14 }, (_, at) => ({
    number: at + 1,
    kind: roll.pick(["received", "received", "paid"]),
    amount: roll.between(5, 90) * 20,
    coin: roll.pick(Object.keys(rates)),
  }));
  const [struck, corrected, trueAmount] = [4, 9, 1260];
  const crowns = entries
    .filter(({ number }) => number !== struck)
    .map((entry) => (entry.number === corrected ? { ...entry, amount: trueAmount } : entry))
    .map(({ kind, amount, coin }) => Math.round((kind === "paid" ? -amount : amount) * (rates[coin] ?? 0)));
  return {
    key: "ledger",
    question: "What is the closing balance of the attached ledger, in crowns, once its auditor's notes are applied?",
    file: textFile("txt", [
      `Opening balance: 5000 crowns. A mark is worth ${rates.marks} crowns and a florin ${rates.florins}.`,
      ...entries.map(({ number, kind, amount, coin }) => `${number}. ${kind} ${amount} ${coin}`),
      `Auditor: entry ${struck} never took place. The amount in entry ${corrected} should be ${trueAmount}.`,
    ]),
    answer: 5000 + sum(crowns),
    steps: [
      `Drop entry ${struck} and correct entry ${corrected}.`,
      `In crowns, the entries are ${crowns.join(", ")}.`,
      "Add them to 5000.",
    ],
  };
}

function routes(): Task {
  const roll = dice(83);
  const towns = ["Arden", "Birk", "Colm", "Dunlin", "Esker", "Fenn", "Garth", "Holt"];
  const roads = towns.flatMap((from, at) =>
    towns.slice(at + 1, at + 4).map((to, skip) => ({
      from,
      to,
      km: roll.between(12, 40) * (skip + 1),
      state: roll.pick(["open", "open", "open", "closed"]),
    })),
  );
  const open = roads.flatMap((road) =>
    road.state === "open" ? [road, { ...road, from: road.to, to: road.from }] : [],
  );
  const ways = (path: string[], km: number): { path: string[]; km: number }[] =>
    path.at(-1) === "Holt"
      ? [{ path, km }]
      : open
          .filter(({ from, to }) => from === path.at(-1) && !path.includes(to))
          .flatMap((road) => ways([...path, road.to], km + road.km));
  const shortest = best(ways(["Arden"], 0), (way) => -way.km);
  return {
    key: "routes",
    question:
      "The attached table lists two-way roads. How many kilometres long is the shortest drive from Arden to Holt on open roads?",
    file: csvFile(roads),
    answer: shortest.km,
    steps: [
      "Leave out the closed roads.",
      "Find each town's distance from Arden, nearest first.",
      `The shortest way is ${shortest.path.join(", ")}.`,
    ],
  };
}

function runoff(): Task {
  const ballots = [
    { voters: 412, ranking: ["Iris", "Moss", "Fern", "Reed"] },
    { voters: 268, ranking: ["Fern", "Reed", "Moss", "Iris"] },
    { voters: 197, ranking: ["Moss", "Reed", "Fern", "Iris"] },
    { voters: 143, ranking: ["Reed", "Moss", "Iris", "Fern"] },
    { voters: 58, ranking: ["Moss", "Iris", "Reed", "Fern"] },
    { voters: 39, ranking: ["Reed", "Fern", "Iris", "Moss"] },
  ];
  let standing = ["Fern", "Iris", "Moss", "Reed"];
  const votes = (name: string): number =>
    sum(ballots.filter((b) => b.ranking.find((each) => standing.includes(each)) === name).map((b) => b.voters));
  const steps: string[] = [];
  while (standing.length > 2) {
    const last = best(standing, (name) => -votes(name));
    steps.push(`The count is ${standing.map((name) => `${name} ${votes(name)}`).join(", ")}, so ${last} drops out.`);
    standing = standing.filter((name) => name !== last);
  }
  const winner = best(standing, votes);
  return {
    key: "runoff",
    question:
      "The attached ballots are counted by instant runoff: the candidate with the fewest votes drops out, and those ballots pass to their next choice, until two are left. Who wins, and with how many votes in the last round? Answer as: name, votes",
    file: jsonFile(ballots),
    answer: `${winner}, ${votes(winner)}`,
    steps: [...steps, `${winner} wins the last round with ${votes(winner)}.`],
  };
}

function parts(): Task {
  const assemblies: Record<string, Record<string, number>> = {
    loom: { frame: 1, shuttle: 3, treadle: 4, screw: 18 },
    frame: { beam: 6, bracket: 8, screw: 24 },
    treadle: { beam: 1, hinge: 2 },
    shuttle: { bobbin: 2, screw: 3 },
    hinge: { bracket: 2, screw: 5 },
    bracket: { plate: 1, screw: 4 },
  };
  const screws = (part: string): number =>
    part === "screw" ? 1 : sum(Object.entries(assemblies[part] ?? {}).map(([inner, count]) => count * screws(inner)));
  const [looms, stock, box] = [37, 1150, 144];
  return {
    key: "parts",
    question: `The attached file says what each assembly is made of. A workshop has ${stock} screws and nothing assembled. How many boxes of ${box} screws must it buy to build ${looms} looms?`,
    file: jsonFile(assemblies),
    answer: Math.ceil((looms * screws("loom") - stock) / box),
    steps: [
      ...Object.keys(assemblies)
        .reverse()
        .map((part) => `A ${part} takes ${screws(part)} screws.`),
      `Calculate (${looms} * ${screws("loom")} - ${stock}) / ${box}, and round up.`,
    ],
  };
}

function generator(): Task {
  const [seed, factor, modulus] = [90_210n, 6_364_136_223n, 1_000_000_007n];
  const states: bigint[] = [];
  for (let turn = 1n; turn <= 6n; turn++) states.push(((states.at(-1) ?? seed) ** 2n * factor + turn) % modulus);
  return {
    key: "generator",
    question: "What does the attached Python program print?",
    file: textFile("py", [
      ...["def advance(state, turn):", `    return (state ** 2 * ${factor} + turn) % ${modulus}`, "", ""],
      ...[`state = ${seed}`, "seen = []", "for turn in range(1, 7):", "    state = advance(state, turn)"],
      ...["    seen.append(state)", "print(max(seen) - min(seen))"],
    ]),
    answer: best(states, Number) - best(states, (state) => -Number(state)),
    steps: ["Read the program.", `With exact integers, the states are ${states.join(", ")}.`, "Subtract the extremes."],
  };
}

function voyage(): Task {
  const roll = dice(97);
  const days = Array.from({ length: 420 }, (_, at) => ({
    day: at + 1,
    miles: roll.between(60, 190),
    sky: roll.pick(["clear", "overcast", "squalls", "fog", "light rain"]),
    sighting: [38, 171, 305, 398].includes(at + 1) ? "an albatross" : roll.pick(["nothing", "dolphins", "a sail"]),
  }));
  const sightings = days.filter(({ sighting }) => sighting === "an albatross");
  const last = only(sightings.slice(-1)).day;
  const week = days.filter(({ day }) => day > last && day <= last + 7).map(({ miles }) => miles);
  return {
    key: "voyage",
    question:
      "According to the attached logbook, how far did the ship sail in the seven days after the day of its last albatross sighting? Give whole kilometres, at 1.852 km to the nautical mile.",
    file: textFile(
      "txt",
      days.map((d) => `Day ${d.day}: sailed ${d.miles} nautical miles; weather ${d.sky}; sighted ${d.sighting}.`),
    ),
    answer: Math.round(sum(week) * 1.852),
    steps: [
      `The log is long: albatrosses appear on days ${sightings.map(({ day }) => day).join(", ")}.`,
      `The seven days after day ${last} add up to ${week.join(" + ")} nautical miles.`,
      "Multiply by 1.852 and round.",
    ],
  };
}
