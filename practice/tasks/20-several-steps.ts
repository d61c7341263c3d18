/** Level 2: select from a file or a question, then calculate. */
import { best, csvFile, dice, jsonFile, only, type PracticeTask, sum, textFile } from "../task.js";

export function tasks(): PracticeTask[] {
  const makers = [cafe, rainfall, savings, chain, serverLog, loopScript, grid, cipher, league, timesheet, checkDigit];
  return makers.map((make) => ({ tools: ["read_file", "python_calculator"], ...make(), level: 2 }));
}

type Task = Omit<PracticeTask, "level" | "tools"> & { tools?: string[] };

function cafe(): Task {
  const roll = dice(11);
  const drinks = ["lemonade", "espresso", "cider", "cocoa"];
  const rows = [...drinks, "flatbread", "omelette", "dumplings", "porridge", "quiche"]
    .sort()
    .map((item) => ({ item, sold: roll.between(20, 140), price: (roll.between(10, 45) / 4).toFixed(2) }));
  const food = rows.filter(({ item }) => !drinks.includes(item));
  return {
    key: "cafe",
    question:
      "The attached table holds a cafe's sales. What did it take for food, not counting drinks? Give two decimals.",
    file: csvFile(rows),
    answer: sum(food.map(({ sold, price }) => sold * Number(price))).toFixed(2),
    steps: [
      `Read the table and leave out ${drinks.join(", ")}.`,
      `Add ${food.map(({ sold, price }) => `${sold} * ${price}`).join(" + ")}.`,
    ],
  };
}

function rainfall(): Task {
  const roll = dice(23);
  const rows = ["Ashby", "Brill"].flatMap((site) =>
    [1, 2, 3, 4, 5, 6, 7, 8].map((day) => ({ site, day, mm: day % 4 === 3 ? "n/a" : roll.between(0, 310) / 10 })),
  );
  const readings = rows.flatMap(({ site, mm }) => (site === "Brill" && typeof mm === "number" ? [mm] : []));
  return {
    key: "rainfall",
    question:
      "What was the mean daily rainfall at Brill in the attached table, in mm to two decimals? Leave out days with no reading.",
    file: csvFile(rows),
    answer: (sum(readings) / readings.length).toFixed(2),
    steps: [`Brill's readings are ${readings.join(", ")}.`, `Divide their sum by ${readings.length}, and round.`],
  };
}

function savings(): Task {
  const [start, percent, fee, years] = [8400, 3.5, 45, 4];
  let balance = start;
  for (let year = 0; year < years; year++) balance = balance * (1 + percent / 100) - fee;
  return {
    key: "savings",
    question: `An account opens with ${start} euros. At the end of each year it gains ${percent}% interest, and then a fee of ${fee} euros is taken. What is the balance after ${years} years, to the nearest euro?`,
    answer: Math.round(balance),
    steps: [`Multiply by 1.035 and subtract ${fee}, ${years} times.`, `Round ${balance.toFixed(2)}.`],
    tools: ["python_calculator"],
  };
}

function chain(): Task {
  const staff = [
    { id: 14, name: "Rhea Castellan", manager: 31, office: "Tallinn" },
    { id: 22, name: "Milo Fenwick", manager: 14, office: "Porto" },
    { id: 31, name: "Sunniva Orr", manager: 40, office: "Ghent" },
    { id: 35, name: "Milo Farrow", manager: 31, office: "Lyon" },
    { id: 40, name: "Dacian Wolde", manager: null, office: "Graz" },
  ];
  const managerOf = (name: string): (typeof staff)[number] =>
    only(staff.filter(({ id }) => id === only(staff.filter((person) => person.name === name)).manager));
  const first = managerOf("Milo Fenwick");
  const second = managerOf(first.name);
  return {
    key: "managers",
    question: "In the attached staff list, in which city does the manager of Milo Fenwick's manager work?",
    file: jsonFile(staff),
    answer: second.office,
    steps: [`Milo Fenwick reports to ${first.name}.`, `${first.name} reports to ${second.name}, in ${second.office}.`],
    tools: ["read_file"],
  };
}

function serverLog(): Task {
  const roll = dice(37);
  const lines = Array.from({ length: 28 }, (_, at) => ({
    time: `09:${String(at * 2).padStart(2, "0")}`,
    path: roll.pick(["/maps", "/tides", "/login"]),
    status: roll.pick([200, 200, 404]),
    bytes: roll.between(300, 9000),
  }));
  const served = lines.filter(({ path, status }) => path === "/tides" && status === 200).map(({ bytes }) => bytes);
  return {
    key: "server-log",
    question: "According to the attached log, how many bytes were sent in all for successful requests to /tides?",
    file: textFile("txt", ["time path status bytes", ...lines.map((line) => Object.values(line).join(" "))]),
    answer: sum(served),
    steps: ["Keep the lines for /tides with status 200.", `Add ${served.join(" + ")}.`],
  };
}

function loopScript(): Task {
  const values = [17, 42, 8, 93, 64, 25];
  const totals: number[] = [];
  for (const value of values) {
    const total = totals.at(-1) ?? 5;
    totals.push(value % 2 === 0 ? total * 3 + value : total - Math.floor(value / 4));
  }
  return {
    key: "loop-script",
    question: "What is the output of the attached Python program?",
    file: textFile("py", [
      ...["total = 5", `for value in [${values.join(", ")}]:`, "    if value % 2 == 0:"],
      ...["        total = total * 3 + value", "    else:", "        total -= value // 4", "print(total)"],
    ]),
    answer: only(totals.slice(-1)),
    steps: ["Read the program.", `After each turn of the loop, the total is ${totals.join(", ")}.`],
  };
}

function grid(): Task {
  const roll = dice(41);
  const rows = Array.from({ length: 5 }, () => Array.from({ length: 5 }, () => roll.between(11, 99)));
  const diagonal = (column: (row: number) => number): number[] => rows.map((row, at) => row[column(at)] ?? 0);
  const [down, up] = [diagonal((row) => row), diagonal((row) => 4 - row)];
  return {
    key: "grid",
    question: `Here is a grid of numbers:\n\n${rows.map((row) => row.join(" ")).join("\n")}\n\nAdd up each of its two long diagonals. What is the product of the two sums?`,
    answer: sum(down) * sum(up),
    steps: [`The diagonals are ${down.join(" + ")} and ${up.join(" + ")}.`, `Multiply ${sum(down)} by ${sum(up)}.`],
    tools: ["python_calculator"],
  };
}

function cipher(): Task {
  const [place, shift] = ["boathouse", 3];
  const shifted = `the key is in the ${place}`.replace(/[a-z]/g, (letter) =>
    String.fromCharCode(97 + ((letter.charCodeAt(0) - 97 + shift) % 26)),
  );
  return {
    key: "cipher",
    question: "The attached note is in a Caesar cipher. Where does it say that the key is? Answer with one word.",
    file: textFile("txt", [shifted]),
    answer: place,
    steps: ["Read the note.", `The repeated word is "the", so the shift is ${shift}.`, "Shift the last word back."],
    tools: ["read_file"],
  };
}

function league(): Task {
  const roll = dice(59);
  const teams = ["Badgers", "Herons", "Lynxes", "Otters", "Wasps"];
  const games = teams.flatMap((home, at) =>
    teams.slice(at + 1).map((away) => ({ home, away, home_goals: roll.between(0, 4), away_goals: roll.between(0, 4) })),
  );
  const earned = (scored: number, conceded: number): number => (scored > conceded ? 3 : Number(scored === conceded));
  const points = (team: string): number =>
    sum(games.filter(({ home }) => home === team).map((game) => earned(game.home_goals, game.away_goals))) +
    sum(games.filter(({ away }) => away === team).map((game) => earned(game.away_goals, game.home_goals)));
  const winner = best(teams, points);
  return {
    key: "league",
    question:
      "The attached table has a league's results. A win earns 3 points and a draw 1. Which team came first, and with how many points? Answer as: team, points",
    file: csvFile(games),
    answer: `${winner}, ${points(winner)}`,
    steps: ["Read the results.", `The points are ${teams.map((team) => `${team} ${points(team)}`).join(", ")}.`],
  };
}

function timesheet(): Task {
  const roll = dice(67);
  const clock = (time: number): string => `${Math.floor(time / 60)}:${String(time % 60).padStart(2, "0")}`;
  const days = ["Mon", "Tue", "Wed", "Thu", "Fri"].map((day) => ({
    day,
    start: roll.between(450, 560),
    end: roll.between(940, 1080),
    pause: roll.pick([30, 45, 60]),
  }));
  const worked = days.map(({ start, end, pause }) => end - start - pause);
  return {
    key: "timesheet",
    question: "How many minutes were worked in the week of the attached timesheet, not counting breaks?",
    file: csvFile(days.map((d) => ({ day: d.day, start: clock(d.start), end: clock(d.end), break_minutes: d.pause }))),
    answer: sum(worked),
    steps: ["For each day, take the break from the time between start and end.", `Add ${worked.join(" + ")}.`],
  };
}

function checkDigit(): Task {
  const codes = ["730418265", "958102734", "264079513"];
  const weighted = (code: string): number => sum([...code].map((digit, at) => Number(digit) * (at % 2 === 0 ? 7 : 3)));
  return {
    key: "check-digit",
    question: `A museum makes a check digit for each catalogue number. It multiplies the digits, from the left, by 7, 3, 7, 3 and so on, adds the products, and takes the remainder on division by 9. What are the check digits of ${codes.join(", ")}, in that order?`,
    answer: codes.map((code) => weighted(code) % 9).join(", "),
    steps: [`The weighted sums are ${codes.map(weighted).join(", ")}.`, "Take each modulo 9."],
    tools: ["python_calculator"],
  };
}
