/** Level 1: one or two calls of the calculator or of the file reader. */
import { best, csvFile, jsonFile, only, type PracticeTask, sum, textFile } from "../task.js";

export function tasks(): PracticeTask[] {
  return [
    ...[bottles, lighthouse, ferries, tiles, station, discount, cacheScript],
    ...[committee, seedOrder, minutes, relay, loans, cells, recipe],
  ].map((make) => ({ ...make(), level: 1 }));
}

type Task = Omit<PracticeTask, "level">;

function calculated(key: string, question: string, sumToDo: string, answer: Task["answer"]): Task {
  return { key, question, answer, steps: [`Calculate ${sumToDo}, which is ${answer}.`], tools: ["python_calculator"] };
}

function bottles(): Task {
  const [rate, hours] = [1847, 263];
  const question = `A bottling line fills ${rate} bottles an hour. How many bottles does it fill in ${hours} hours?`;
  return calculated("bottles", question, `${rate} * ${hours}`, rate * hours);
}

function lighthouse(): Task {
  const keepers = [
    { name: "Edda Marwick", from: 1871, to: 1889 },
    { name: "Tobias Quill", from: 1890, to: 1911 },
    { name: "Ansa Verhoek", from: 1912, to: 1934 },
    { name: "Corin Blythe", from: 1935, to: 1958 },
  ];
  const year = 1920;
  const keeper = only(keepers.filter(({ from, to }) => from <= year && year <= to));
  return {
    key: "lighthouse",
    question: `According to the attached history, who kept the Skerrow lighthouse in ${year}? Give the full name.`,
    file: textFile("txt", [
      "A short history of the Skerrow lighthouse",
      "",
      "The tower was first lit in 1871 and was automated in 1958.",
      ...keepers.map(({ name, from, to }) => `${name} was its keeper from ${from} to ${to}.`),
    ]),
    answer: keeper.name,
    steps: ["Read the file.", `${year} lies within ${keeper.from} to ${keeper.to}, the years of ${keeper.name}.`],
    tools: ["read_file"],
  };
}

function ferries(): Task {
  const rows = [
    { ferry: "Petrel", built: 1998, passengers: 240 },
    { ferry: "Guillemot", built: 2011, passengers: 385 },
    { ferry: "Fulmar", built: 2004, passengers: 612 },
    { ferry: "Shearwater", built: 2019, passengers: 450 },
    { ferry: "Kittiwake", built: 1987, passengers: 175 },
  ];
  const largest = best(rows, (row) => row.passengers);
  return {
    key: "ferries",
    question: "The attached table lists a company's ferries. Which ferry carries the most passengers?",
    file: csvFile(rows),
    answer: largest.ferry,
    steps: ["Read the table.", `The largest number of passengers is ${largest.passengers}, for ${largest.ferry}.`],
    tools: ["read_file"],
  };
}

function tiles(): Task {
  const count = 55_696;
  const question = `A square courtyard is paved with ${count} equal square tiles. How many tiles lie along one side?`;
  return calculated("tiles", question, `the square root of ${count}`, Math.sqrt(count));
}

function station(): Task {
  const stations = [
    { name: "Harrow Fell", elevation_m: 914, sensors: ["wind", "rain"] },
    { name: "Lower Tarn", elevation_m: 327, sensors: ["rain", "snow depth"] },
    { name: "Cold Ash", elevation_m: 1268, sensors: ["wind", "temperature"] },
  ];
  const asked = only(stations.filter(({ sensors }) => sensors.includes("snow depth")));
  return {
    key: "station",
    question: "In the attached file, what is the elevation in metres of the weather station that measures snow depth?",
    file: jsonFile({ network: "Upland Weather Watch", stations }),
    answer: asked.elevation_m,
    steps: ["Read the file.", `Only ${asked.name} has that sensor, and it stands at ${asked.elevation_m} m.`],
    tools: ["read_file"],
  };
}

function discount(): Task {
  const [price, percent] = [2340, 35];
  const question = `A telescope is listed at $${price}. What does it cost, in dollars, after a discount of ${percent}%?`;
  return calculated("discount", question, `${price} * (100 - ${percent}) / 100`, (price * (100 - percent)) / 100);
}

function cacheScript(): Task {
  const [pages, size, header] = [384, 4096, 72];
  const printed = pages * size + header;
  return {
    key: "cache-script",
    question: "What number does the attached Python script print?",
    file: textFile("py", [
      ...[`pages = ${pages}`, `page_size = ${size}`, `header = ${header}`],
      "print(pages * page_size + header)",
    ]),
    answer: printed,
    steps: ["Read the script.", `Calculate ${pages} * ${size} + ${header}, which is ${printed}.`],
    tools: ["read_file", "python_calculator"],
  };
}

function committee(): Task {
  const [members, seats] = [23, 5];
  let ways = 1;
  for (let seat = 1; seat <= seats; seat++) ways = (ways * (members - seat + 1)) / seat;
  const question = `A choir of ${members} singers sends ${seats} of them to a festival. How many different groups could it send?`;
  return calculated("committee", question, `comb(${members}, ${seats})`, ways);
}

function seedOrder(): Task {
  const rows = [
    { seed: "borage", packets: 148 },
    { seed: "chervil", packets: 376 },
    { seed: "lovage", packets: 259 },
    { seed: "sorrel", packets: 417 },
  ];
  const counts = rows.map((row) => row.packets);
  return {
    key: "seed-order",
    question: "How many packets of seed are in the attached order, in total?",
    file: csvFile(rows),
    answer: sum(counts),
    steps: ["Read the table.", `Add ${counts.join(" + ")}, which is ${sum(counts)}.`],
    tools: ["read_file", "python_calculator"],
  };
}

function minutes(): Task {
  const [proposed, chosen] = ["Ottermouth", "Wrenfield"];
  return {
    key: "minutes",
    question: "According to the attached minutes, in which town will the chess club hold its spring tournament?",
    file: textFile("txt", [
      "Minutes of the Alder Vale Chess Club",
      "",
      "1. The treasurer reported that the new clocks have been paid for.",
      `2. ${proposed} was proposed for the spring tournament, but its hall is closed for repairs.`,
      `3. The members voted to hold the spring tournament in ${chosen}.`,
      "4. The autumn dinner will be in Pell Bridge, as usual.",
    ]),
    answer: chosen,
    steps: ["Read the minutes.", `Item 2 rules out ${proposed}, and item 3 settles on ${chosen}.`],
    tools: ["read_file"],
  };
}

function relay(): Task {
  const [distance, hours] = [318.5, 27];
  const question = `A relay team ran ${distance} km in ${hours} hours. What was its average speed in km/h, rounded to two decimal places?`;
  return calculated("relay", question, `round(${distance} / ${hours}, 2)`, Number((distance / hours).toFixed(2)));
}

function loans(): Task {
  const books = [
    { title: "Salt Roads", borrower: "Imre", returned: true },
    { title: "Glass Orchard", borrower: "Noor", returned: true },
    { title: "Winter Ledger", borrower: "Paloma", returned: false },
    { title: "Paper Tides", borrower: "Yusuf", returned: true },
  ];
  const out = only(books.filter((book) => !book.returned));
  return {
    key: "loans",
    question: "The attached file lists a library's loans. What is the title of the book that has not been returned?",
    file: jsonFile(books),
    answer: out.title,
    steps: ["Read the file.", `Only ${out.title} has "returned": false.`],
    tools: ["read_file"],
  };
}

function cells(): Task {
  const hours = 29;
  const question = `A culture starts with 7 cells, and the number of cells doubles every hour. How many cells are there after ${hours} hours?`;
  return calculated("cells", question, `7 * 2**${hours}`, 7n * 2n ** BigInt(hours));
}

function recipe(): Task {
  const [flour, loaves] = [465, 38];
  return {
    key: "recipe",
    question: `How many grams of rye flour are needed for ${loaves} loaves made to the attached recipe?`,
    file: textFile("txt", [
      ...["Harbour rye (makes one loaf)", "", `${flour} g rye flour`, "120 g wheat flour", "410 g water", "11 g salt"],
      "Mix, leave overnight, and bake for 55 minutes.",
    ]),
    answer: flour * loaves,
    steps: [`Read the recipe: a loaf takes ${flour} g of rye flour.`, `Calculate ${flour} * ${loaves}.`],
    tools: ["read_file", "python_calculator"],
  };
}
