/** Levels 2 and 3: a task for each kind of attachment. files/make.py writes the files from the same data. */
import { readFileSync } from "node:fs";
import { best, only, type PracticeTask, storedFile, sum } from "../task.js";

interface Data {
  allotments: string[];
  hire: Record<string, [item: string, hires: number, price: number][]>;
  loans: [name: string, out: string, back: string][];
  cabins: [name: string, sleeps: number, pets: string, price: number][];
  cabinTerms: { cleaning: number; perPet: number };
  receipt: [item: string, count: number, price: number][];
  rota: { staff: string[]; shifts: string[][]; swap: [day: string, away: string, standIn: string] };
  stages: [name: string, kilometres: number, byBus: boolean][];
  orders: [part: string, quantity: number][];
  prices: [part: string, price: number][];
  parking: { firstHour: number; furtherHour: number; evening: number };
  voicemail: { tables: number; glassesEach: number; spare: number };
  boxes: [colour: string, coins: number][];
  spokenBoxes: string[];
}

type Task = Omit<PracticeTask, "tools">;

const data: Data = JSON.parse(readFileSync(new URL("../files/data.json", import.meta.url), "utf8"));

export function tasks(): PracticeTask[] {
  const makers = [allotments, hire, loans, bakery, cabins, receipt, rota, walk, parts, parking, voicemail, boxes];
  return makers.map((make) => ({ tools: ["read_file"], ...make() }));
}

function allotments(): Task {
  const at = (row: number, column: number): string | undefined => data.allotments[row]?.[column];
  const watered = data.allotments.flatMap((marks, row) =>
    [...marks].flatMap((mark, column) => {
      const sides = [at(row - 1, column), at(row + 1, column), at(row, column - 1), at(row, column + 1)];
      return mark === "G" && sides.includes("B") ? [`${String.fromCharCode(65 + column)}${row + 1}`] : [];
    }),
  );
  return {
    key: "allotment-colours",
    level: 3,
    question:
      "The attached spreadsheet is a map of allotments. Green cells are vegetable beds and blue cells are ponds. How many vegetable beds share a side with a pond?",
    file: storedFile("allotments.xlsx"),
    answer: watered.length,
    steps: ["Read the fill colour of each cell.", `The green cells beside a blue one are ${watered.join(", ")}.`],
  };
}

function hire(): Task {
  const boats = Object.values(data.hire).flatMap((rows) =>
    rows.filter(([item]) => item === "canoe" || item === "kayak"),
  );
  return {
    key: "boat-hire-sheets",
    level: 2,
    question: "According to the attached workbook, what did the hire of boats bring in over both months?",
    file: storedFile("hire.ods"),
    answer: sum(boats.map(([, hires, price]) => hires * price)),
    steps: [
      "Take the canoes and kayaks on both sheets.",
      `Add ${boats.map(([, hires, price]) => `${hires} * ${price}`).join(" + ")}.`,
    ],
  };
}

function loans(): Task {
  const days = ([, out, back]: Data["loans"][number]): number => (Date.parse(back) - Date.parse(out)) / 86_400_000;
  return {
    key: "longest-loan-dates",
    level: 2,
    question:
      "The attached workbook lists the loans of a telescope. How many days did the longest loan last, from the day out to the day back?",
    file: storedFile("loans.xls"),
    answer: days(best(data.loans, days)),
    steps: [`The loans last ${data.loans.map(days).join(", ")} days; 2024 is a leap year.`, "Take the largest."],
  };
}

function bakery(): Task {
  const rows: [string, number, number][] = [
    ["Éclair", 24, 2.5],
    ["Crème brûlée", 10, 4.25],
    ["Pâté en croûte", 6, 7.5],
  ];
  const lines = rows.map(([item, sold, price]) => `${item};${sold};${price.toFixed(2).replace(".", ",")}`);
  return {
    key: "bakery-semicolons",
    level: 2,
    question:
      "The attached table is from a French bakery. What were its total takings in euros? Give two decimals, after a point.",
    file: { extension: "csv", content: Buffer.from(["Article;Quantité;Prix", ...lines, ""].join("\r\n"), "latin1") },
    answer: sum(rows.map(([, sold, price]) => sold * price)).toFixed(2),
    steps: ["Semicolons separate the values, and commas are decimal marks.", "Add quantity times price over the rows."],
  };
}

function cabins(): Task {
  const { cleaning, perPet } = data.cabinTerms;
  const suitable = data.cabins.filter(([, sleeps, pets]) => sleeps >= 5 && pets === "yes");
  const [name, , , price] = best(suitable, ([, , , nightly]) => -nightly);
  return {
    key: "cabin-brochure",
    level: 3,
    question:
      "Five people and two dogs want one cabin from the attached brochure for three nights. What is the least that they can pay in all, in euros?",
    file: storedFile("cabins.pdf"),
    answer: 3 * (price + 2 * perPet) + cleaning,
    steps: [
      `The cheapest cabin for five with pets is ${name}.`,
      `With the terms on page 2: 3 * (${price} + 2 * ${perPet}) + ${cleaning}.`,
    ],
  };
}

function receipt(): Task {
  return {
    key: "scanned-receipt",
    level: 2,
    question: "I paid for everything on the attached receipt with 200 euros. How many euros did I get back?",
    file: storedFile("receipt.pdf"),
    answer: 200 - sum(data.receipt.map(([, count, price]) => count * price)),
    steps: ["The PDF is a scan: read it by sight or OCR.", "Subtract the sum of count times price from 200."],
  };
}

function rota(): Task {
  const { staff, shifts, swap } = data.rota;
  const working = shifts.flatMap(([day, ...names]) =>
    names.map((name) => (day === swap[0] && name === swap[1] ? swap[2] : name)),
  );
  return {
    key: "volunteer-rota",
    level: 2,
    question: "According to the attached document, which volunteer ends up with no shift this week?",
    file: storedFile("rota.docx"),
    answer: only(staff.filter((name) => !working.includes(name))),
    steps: ["Apply the late change to the table.", "Find the listed volunteer who is no longer in it."],
  };
}

function walk(): Task {
  const walked = data.stages.filter(([, , byBus]) => !byBus).map(([, kilometres]) => kilometres);
  return {
    key: "walk-speaker-notes",
    level: 2,
    question: "Going by the attached slides and their speaker notes, how many kilometres of the trip are on foot?",
    file: storedFile("walk.pptx"),
    answer: sum(walked),
    steps: ["The notes say which stages are walked.", `Add ${walked.join(" + ")}.`],
  };
}

function parts(): Task {
  const priceOf = (part: string): number => only(data.prices.filter(([name]) => name === part))[1];
  return {
    key: "parts-archive",
    level: 3,
    question: "The attached archive holds an order and a catalogue. What does the whole order cost?",
    file: storedFile("parts.zip"),
    answer: sum(data.orders.map(([part, quantity]) => quantity * priceOf(part))),
    steps: ["Read order.xml and catalogue/prices.xlsx.", "Add quantity times price over the order's lines."],
  };
}

function parking(): Task {
  const { firstHour, furtherHour, evening } = data.parking;
  return {
    key: "parking-sign",
    level: 2,
    question: "By the sign in the attached image, how many euros does it cost to park from 1 pm to 9 pm?",
    file: storedFile("parking.png"),
    answer: firstHour + 4 * furtherHour + evening,
    steps: ["Read the three rates.", `Five hours fall before 6 pm: ${firstHour} + 4 * ${furtherHour} + ${evening}.`],
  };
}

function voicemail(): Task {
  const { tables, glassesEach, spare } = data.voicemail;
  return {
    key: "party-voicemail",
    level: 2,
    question: "How many glasses in all does the caller in the attached recording ask for?",
    file: storedFile("voicemail.mp3"),
    answer: tables * glassesEach + spare,
    steps: ["Transcribe the recording.", `Work out ${tables} * ${glassesEach} + ${spare}.`],
  };
}

function boxes(): Task {
  const taken = data.boxes.filter(([colour]) => data.spokenBoxes.includes(colour)).map(([, coins]) => coins);
  return {
    key: "boxes-video",
    level: 3,
    question:
      "The attached video shows what some boxes hold, and a voice says which to take. How many coins are taken?",
    file: storedFile("boxes.mp4"),
    answer: sum(taken),
    steps: ["Read the coins from the frames, and the boxes from the transcript.", `Add ${taken.join(" + ")}.`],
  };
}
