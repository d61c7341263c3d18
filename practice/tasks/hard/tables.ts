/** The Record Office's tables. The practice web serves each through a paged API. */
import { dice } from "../../task.js";
import { lighthouses, ports } from "../web/world.js";

const roll = dice(20_260_114);
const portNames = ports.map(({ name }) => name);

export function times<T>(count: number, make: (at: number) => T): T[] {
  return Array.from({ length: count }, (_, at) => make(at));
}

export function shuffled<T>(items: readonly T[], random = roll): T[] {
  const keyed = items.map((item) => ({ item, key: random.between(0, 1e9) }));
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}

function dayOf(year: number, day: number): string {
  return new Date(Date.UTC(year, 0, 1 + day)).toISOString().slice(0, 10);
}

const givenNames = "Ailsa Bram Corin Dagny Eamon Freya Gunnar Hedda Ivor Jorun Kester Liv".split(" ");
const surnames = "Aske Brannock Cullimore Drever Eskdale Foulis Garrioch Halcrow Inkster Jarmson".split(" ");
export const people = shuffled(givenNames.flatMap((given) => surnames.map((surname) => `${given} ${surname}`)));

export const boats = times(240, (at) => ({
  boat: `VM${101 + at}`,
  owner: roll.pick(people.slice(0, 45)),
  built: roll.between(1958, 2019),
}));

export const landings = times(4000, (at) => ({
  id: at + 1,
  date: dayOf(2023, Math.floor((at * 365) / 4000)),
  port: roll.pick(portNames),
  boat: roll.pick(boats).boat,
  species: roll.pick(["herring", "cod", "ling", "haddock", "crab"]),
  kg: roll.between(12, 2400),
}));

const firstReadings = portNames
  .slice(0, 3)
  .flatMap((station) =>
    times(365, (day) => ({ station, date: dayOf(2022, day), revision: 1, gust: roll.between(8, 62) })),
  );
const corrections = firstReadings
  .filter(() => roll.between(1, 6) === 1)
  .map((reading) => ({ ...reading, revision: 2, gust: roll.between(8, 62) }));
export const gusts = shuffled([...firstReadings, ...corrections]);

export const permits = times(900, (at) => ({
  permit: `P${5000 + at}`,
  port: roll.pick(portNames.slice(0, 4)),
  status: roll.pick(["active", "active", "lapsed", "revoked"]),
  fee: roll.between(40, 950),
}));

export const oil = lighthouses.flatMap(({ name }) =>
  times(480, (month) => ({
    light: name,
    year: 1900 + Math.floor(month / 12),
    month: (month % 12) + 1,
    gallons: roll.between(55, 140),
  })),
);

const deedNumbers = shuffled(times(9000, (at) => `D${1000 + at}`)).slice(0, 300);
/** Five properties, each sold 60 times. The newest deed of each comes first. */
export const deedChains = times(5, (chain) =>
  times(60, (at) => ({
    deed: deedNumbers[chain * 60 + at] as string,
    year: 2020 - at * 5 - roll.between(0, 4),
    buyer: roll.pick(people),
    price: roll.between(200, 9000),
    previous: at < 59 ? (deedNumbers[chain * 60 + at + 1] as string) : "none",
  })),
);

export const tables = { boats, landings, gusts, permits, oil, deeds: shuffled(deedChains.flat()) };

export const moorings = times(156, (week) => ({ week: dayOf(2021, 3 + week * 7), yachts: roll.between(3, 190) }));

/** One monthly return: the passengers of each day. */
export const ferryReturns = times(24, () => times(28, () => roll.between(40, 700)));

export const invoices = times(60, (at) => ({
  number: 7001 + at,
  supplier: roll.pick(["Garrioch Rope", "Halcrow Tar", "Inkster Canvas"]),
  amount: roll.between(90, 4800),
  cancelled: roll.between(1, 5) === 1,
}));
