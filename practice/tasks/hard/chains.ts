/** Long chains of pages. Each page is found only from the one before, and the last page points back to early ones. */
import { dice, sum } from "../../task.js";
import { page, type WebDocument } from "../web/document.js";
import { ports, world } from "../web/world.js";
import { people, shuffled, times } from "./tables.js";
import { type HardTask, hardTask, inStretches, python, search } from "./task.js";

const roll = dice(77_031);

const subjects = ["The mate", "Our cook", "The harbour master", "My cousin", "The old pilot", "A passing drover"];
const doings = ["spoke at length of", "complained again about", "would not be drawn on", "has written to me about"];
const topics = ["the price of salt", "the state of the slipway", "the late barley", "the new chapel roof", "the seals"];
const endings = ["while the rain held off", "over a poor supper", "before the tide turned", "as the lamps were lit"];

function gossip(): string {
  const sentence = (): string => `${[subjects, doings, topics, endings].map((words) => roll.pick(words)).join(" ")}.`;
  return times(14, sentence).join(" ");
}

function pathsOf(series: string, count: number): string[] {
  const numbers = shuffled(
    times(900, (at) => at + 100),
    roll,
  );
  return numbers.slice(0, count).map((number) => `${series}-${number}.html`);
}

/** Only a chain's first page can be found by a search. */
function chain(paths: string[], titleOf: (at: number) => string, blocksOf: (at: number) => string[]): WebDocument[] {
  return paths.map((path, at) => {
    const document = page(titleOf(at), blocksOf(at), path);
    return { ...document, passages: at === 0 ? document.passages.slice(0, 1) : [] };
  });
}

const letterPaths = pathsOf("letter", 30);
const letters = times(30, () => ({ host: roll.pick(people), rent: roll.between(11, 97) }));
const KEY_LETTERS = [2, 7, 4];
const rentIn = (number: number): number => letters[number - 1]?.rent ?? 0;

const letterPages = chain(
  letterPaths,
  (at) => `Letters of Marit Sunde, number ${at + 1}`,
  (at) => [
    `Marit Sunde wrote this letter to her brother during her tour of the isles in 1874.`,
    gossip(),
    `I am lodging with ${letters[at]?.host}, and I pay ${letters[at]?.rent} pence a week. ${gossip()}`,
    gossip(),
    letterPaths[at + 1]
      ? `The office keeps <a href="${letterPaths[at + 1]}">her next letter</a> too.`
      : "This is my last letter. The strongbox opens to six digits: the weekly rents that I named in my second, my seventh and my fourth letter, in that order.",
  ],
);

const logPaths = pathsOf("log", 24);
const runs = times(24, () => roll.between(31, 168));
/** A later day's entry corrects an earlier day's run. The third is corrected twice. */
const amendments = [
  { on: 9, day: 3, miles: 77 },
  { on: 16, day: 1, miles: 142 },
  { on: 21, day: 3, miles: 94 },
  { on: 24, day: 12, miles: 58 },
];
const trueRun = (miles: number, at: number): number => amendments.findLast(({ day }) => day === at + 1)?.miles ?? miles;

const logPages = chain(
  logPaths,
  (at) => `Log of the brig Tern of Mirrow, day ${at + 1}`,
  (at) => [
    `A page from the log of the brig Tern of Mirrow, kept on her survey voyage of 1869.`,
    gossip(),
    `We ran ${runs[at]} miles today, and lay off ${roll.pick(ports).name} at dusk. ${gossip()}`,
    ...amendments
      .filter(({ on }) => on === at + 1)
      .map(({ day, miles }) => `I find my reckoning for day ${day} was wrong, and should stand at ${miles} miles.`),
    gossip(),
    logPaths[at + 1] ? `<a href="${logPaths[at + 1]}">Turn the page</a>.` : "Here the log ends.",
  ],
);

export const chainPages = [...letterPages, ...logPages];
export const chainStarts = [letterPages[0], logPages[0]] as WebDocument[];

/** Pages for each sub-agent. */
const STRETCH = 3;

export function chainTasks(): HardTask[] {
  return [
    hardTask("strongbox", {
      question: `The Record Office of the ${world} keeps the letters that Marit Sunde wrote to her brother in 1874. In the last of them she tells him how to open her strongbox. What is the six-digit combination?`,
      answer: KEY_LETTERS.map(rentIn).join(""),
      steps: ["Follow the 30 letters to the last.", "Go back to the rents in the second, seventh and fourth."],
      reference: [
        search("Letters of Marit Sunde"),
        ...inStretches(letterPaths, STRETCH),
        python(
          "import glob",
          "pages = [open(name).read() for name in glob.glob('letter-*.html')]",
          String.raw`rents = {int(re.search(r'number (\d+)', page)[1]): re.search(r'(\d+) pence', page)[1] for page in pages}`,
          `print(''.join(rents[number] for number in (${KEY_LETTERS})))`,
        ),
      ],
    }),
    hardTask("brig-log", {
      question: `The log of the brig Tern of Mirrow, from her 1869 survey of the ${world}, gives each day's run. Its writer sometimes corrects an earlier figure. Going by his final word on every day, how many miles did she run on the whole voyage?`,
      answer: sum(runs.map(trueRun)),
      steps: ["Follow the 24 pages of the log.", "Apply the four corrections in order, and add up the runs."],
      reference: [
        search("Log of the brig Tern of Mirrow"),
        ...inStretches(logPaths, STRETCH),
        python(
          "import glob",
          "pages = [open(name).read() for name in glob.glob('log-*.html')]",
          String.raw`pages.sort(key=lambda page: int(re.search(r', day (\d+)', page)[1]))`,
          String.raw`runs = [int(re.search(r'ran (\d+) miles', page)[1]) for page in pages]`,
          String.raw`for day, miles in re.findall(r'for day (\d+) was wrong.*?(\d+) miles', ''.join(pages)): runs[int(day) - 1] = int(miles)`,
          "print(sum(runs))",
        ),
      ],
    }),
  ];
}
