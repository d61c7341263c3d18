/** Every question names the archipelago: that is how a run knows to serve the practice web. */
import { best, only, type PracticeTask, sum } from "../../task.js";
import * as data from "./world.js";

const {
  cargo,
  census,
  colonies,
  correction,
  exhibits,
  islands,
  lighthouses,
  named,
  ports,
  routes,
  ships,
  world,
  wrecks,
  yards,
} = data;

const ship = (name: string): data.Ship => named(ships, name);
const islandOf = (port: string): (typeof islands)[number] => named(islands, named(ports, port).island);
const portsOn = (island: string): string[] => ports.filter((port) => port.island === island).map(({ name }) => name);
const yardOf = (name: string): (typeof yards)[number] => named(yards, ship(name).yard);
const shipOfExhibit = (number: string): string => only(exhibits.filter((item) => item.number === number)).ship;
const landed = (port: string, year: number): (typeof cargo)[number] =>
  only(cargo.filter((row) => row.port === port && row.year === year));
const people = (port: string, year: number): number =>
  only(census.filter((row) => row.port === port && row.year === year)).people;
const route = (from: string, to: string): (typeof routes)[number] =>
  only(routes.filter((candidate) => candidate.from === from && candidate.to === to));

function task(key: string, level: 2 | 3, question: string, answer: string | number, steps: string[]): PracticeTask {
  return { key: `web-${key}`, level, question, answer, steps, tools: ["web_search", "read_page"] };
}

export function levelTwo(): PracticeTask[] {
  const renamed = only(ships.filter(({ formerly }) => formerly === "Harbour Tug Seven"));
  const deepest = best(wrecks, ({ depth }) => depth);
  const lightPort = named(lighthouses, "Tangle Point Light").port;
  const ferry = route("Dunmarrow", "Fennick Quay").ship;
  const bellShip = shipOfExhibit("VM 1984.21");
  return [
    task(
      "yard-town",
      2,
      `In which town of the ${world} is the shipyard that built the ferry Amber Petrel? Give only the name of the town.`,
      yardOf("Amber Petrel").port,
      [`The ship's page names her builder, ${ship("Amber Petrel").yard}.`, "The yard's page names its town."],
    ),
    task(
      "former-name",
      2,
      `A vessel of the ${world} first sailed as Harbour Tug Seven. In what year did her home port receive its town charter?`,
      named(ports, renamed.home).charter,
      [`A search for the old name finds ${renamed.name}, of ${renamed.home}.`, "The port's page gives the year."],
    ),
    task(
      "summit",
      2,
      `Grimsker Light marks the approach to a port in the ${world}. How many metres high is the highest point of the island that this port is on?`,
      islandOf(named(lighthouses, "Grimsker Light").port).height,
      [
        "The lighthouse's page names the port.",
        "The port's page names the island.",
        "The island's page gives the height.",
      ],
    ),
    task(
      "ferry-tonnage",
      2,
      `What is the gross tonnage of the ship that the Ferry Company of the ${world} runs between Dunmarrow and Fennick Quay?`,
      ship(ferry).tonnage,
      [`In the timetable, the route falls under ${ferry}, whose cell spans two rows.`, "Her page gives the tonnage."],
    ),
    task(
      "deepest-wreck",
      2,
      `According to the Wreck Survey of the ${world}, one wreck lies deeper than all the others. In what year was that ship launched?`,
      ship(deepest.ship).launched,
      [`Page 2 of the survey shows that ${deepest.ship} lies deepest.`, "Her page gives the year."],
    ),
    task(
      "timber",
      2,
      `How many tonnes of timber were landed in 2021 at the port of the ${world} whose approach is marked by Tangle Point Light?`,
      landed(lightPort, 2021).timber,
      [`The lighthouse's page names ${lightPort}.`, "Page 3 of Cargo Report 2021 gives its timber."],
    ),
    task(
      "bell",
      2,
      `Exhibit VM 1984.21 in the Maritime Museum of the ${world} came from a ship. Which shipyard built that ship? Give the yard's full name.`,
      ship(bellShip).yard,
      [`The museum's catalogue names ${bellShip}.`, "Her page names the yard."],
    ),
  ];
}

export function levelThree(): PracticeTask[] {
  const wreck = only(wrecks.filter((candidate) => candidate.ship === shipOfExhibit("VM 1991.3")));
  const fish = (port: string): number =>
    port === correction.port ? correction.fish : landed(port, correction.year).fish;
  const tallest = best(lighthouses, ({ height }) => height);
  const largest = best(islands, ({ area }) => area);
  const oldestYard = best(yards, ({ opened }) => -opened);
  const surveyIsland = islandOf(ship("Patient Heron").home);
  const legs = [route("Aldwick Haven", "Dunmarrow"), route("Dunmarrow", "Garth Sound")];
  return [
    task(
      "telegraph",
      3,
      `Exhibit VM 1991.3 in the Maritime Museum of the ${world} came from a ship that was wrecked off a lighthouse. How many years after that lighthouse was first lit was the ship lost?`,
      wreck.lost - named(lighthouses, wreck.off).lit,
      [
        `The catalogue names ${wreck.ship}.`,
        `The Wreck Survey says she was lost in ${wreck.lost} off ${wreck.off}.`,
        "Subtract the year on the lighthouse's page.",
      ],
    ),
    task(
      "corrected-fish",
      3,
      `Taking into account any correction that the Harbour Board published later, how many tonnes of fish were landed in 2022 at all the ports on Skelvay, in the ${world}, together?`,
      sum(portsOn("Skelvay").map(fish)),
      [
        "The island's page lists its ports.",
        "Cargo Report 2022 gives their fish.",
        `The Notice of Correction replaces the figure for ${correction.port}.`,
        "Add them.",
      ],
    ),
    task(
      "tallest-light",
      3,
      `How many breeding pairs of puffins did the Seabird Observatory count on the island of the ${world} whose port is marked by the lighthouse with the tallest tower?`,
      only(colonies.filter(({ island }) => island === islandOf(tallest.port).name)).puffins,
      [
        `The lighthouses' pages show that ${tallest.name} is tallest.`,
        `It marks ${tallest.port}, whose page names the island.`,
        "The Seabird Count gives the pairs.",
      ],
    ),
    task(
      "census",
      3,
      `According to the census of 2010, how many people in total lived in the port towns of the largest island, by area, of the ${world}?`,
      sum(portsOn(largest.name).map((port) => people(port, 2010))),
      [
        `The islands' pages show that ${largest.name} is largest, and list its ports.`,
        "Add their rows for 2010 in the Census Tables.",
      ],
    ),
    task(
      "oldest-yard",
      3,
      `List the ships built by the oldest shipyard of the ${world}, from the shortest ship to the longest, as names separated by commas.`,
      ships
        .filter(({ yard }) => yard === oldestYard.name)
        .toSorted((a, b) => a.length - b.length)
        .map(({ name }) => name)
        .join(", "),
      [
        `The yards' pages show that ${oldestYard.name} opened first, and list its ships.`,
        "Each ship's page gives her length.",
      ],
    ),
    task(
      "fare",
      3,
      `Three adults in the ${world} travel one way by ferry, as cheaply as they can, from the home port of Amber Petrel to the home port of the Hydrographic Office's survey vessel. How many crowns do they pay altogether?`,
      3 * sum(legs.map(({ fare }) => fare)),
      [
        "Amber Petrel's home port is Aldwick Haven.",
        `The survey vessel is Patient Heron, of Garth Sound on ${surveyIsland.name}.`,
        "The cheapest way in the timetable changes at Dunmarrow.",
        "Add the two fares and multiply by three.",
      ],
    ),
  ];
}
