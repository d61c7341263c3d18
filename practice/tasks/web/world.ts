/** The Veldermark Isles, an invented archipelago. Every page and every answer comes from this data. */
import { dice, only } from "../../task.js";

export const world = "Veldermark Isles";

export const islands = [
  { name: "Great Orrin", area: 412, summit: "Carn Velder", height: 734 },
  { name: "Skelvay", area: 188, summit: "Whinmoor Head", height: 521 },
  { name: "Tarnsay", area: 96, summit: "Ashlow Knott", height: 347 },
  { name: "Hesket Holm", area: 57, summit: "Gannet Ward", height: 268 },
  { name: "Mirrow", area: 23, summit: "Sallow Rigg", height: 119 },
];

export const ports = [
  { name: "Aldwick Haven", island: "Great Orrin", charter: 1612, depth: 11.5 },
  { name: "Brennock", island: "Great Orrin", charter: 1688, depth: 7.2 },
  { name: "Corrowmouth", island: "Great Orrin", charter: 1741, depth: 8.9 },
  { name: "Dunmarrow", island: "Skelvay", charter: 1657, depth: 9.4 },
  { name: "Eskerby", island: "Skelvay", charter: 1803, depth: 5.1 },
  { name: "Fennick Quay", island: "Tarnsay", charter: 1726, depth: 6.3 },
  { name: "Garth Sound", island: "Hesket Holm", charter: 1779, depth: 12.8 },
  { name: "Ivelstrand", island: "Mirrow", charter: 1834, depth: 4.2 },
];

export const lighthouses = [
  { name: "Noup Light", port: "Aldwick Haven", lit: 1821, height: 38, range: 22 },
  { name: "Kittiwake Light", port: "Corrowmouth", lit: 1874, height: 24, range: 17 },
  { name: "Grimsker Light", port: "Dunmarrow", lit: 1849, height: 46, range: 19 },
  { name: "Tangle Point Light", port: "Fennick Quay", lit: 1893, height: 17, range: 12 },
  { name: "Outer Stack Light", port: "Garth Sound", lit: 1858, height: 31, range: 26 },
];

export const yards = [
  { name: "Northbank Yard", port: "Brennock", opened: 1868 },
  { name: "Ropewalk Slips", port: "Dunmarrow", opened: 1902 },
  { name: "Anvil Dock", port: "Fennick Quay", opened: 1927 },
];

export interface Ship {
  name: string;
  kind: string;
  yard: string;
  launched: number;
  length: number;
  tonnage: number;
  home: string;
  formerly?: string;
}

const register: [string, string, string, number, number, number, string, string?][] = [
  ["Amber Petrel", "ferry", "Northbank Yard", 1987, 74, 2310, "Aldwick Haven"],
  ["Silver Dunlin", "ferry", "Ropewalk Slips", 1994, 58, 1475, "Dunmarrow", "Tarnsay Venture"],
  ["Morning Fulmar", "ferry", "Anvil Dock", 2006, 41, 690, "Eskerby"],
  ["Patient Heron", "survey vessel", "Ropewalk Slips", 1979, 49, 865, "Garth Sound"],
  ["Copper Skua", "tug", "Anvil Dock", 1961, 27, 214, "Corrowmouth", "Harbour Tug Seven"],
  ["Winter Linnet", "schooner", "Northbank Yard", 1891, 34, 182, "Ivelstrand"],
  ["Grey Whimbrel", "cargo steamer", "Northbank Yard", 1908, 82, 1940, "Aldwick Haven"],
  ["Bright Shearwater", "trawler", "Ropewalk Slips", 1931, 39, 327, "Eskerby"],
  ["Steady Eider", "collier", "Anvil Dock", 1936, 66, 1128, "Brennock"],
];
export const ships: Ship[] = register.map(([name, kind, yard, launched, length, tonnage, home, formerly]) => {
  return { name, kind, yard, launched, length, tonnage, home, formerly };
});

export const routes = [
  { from: "Aldwick Haven", to: "Dunmarrow", ship: "Amber Petrel", minutes: 95, fare: 18 },
  { from: "Aldwick Haven", to: "Fennick Quay", ship: "Amber Petrel", minutes: 140, fare: 26 },
  { from: "Dunmarrow", to: "Garth Sound", ship: "Silver Dunlin", minutes: 75, fare: 14 },
  { from: "Dunmarrow", to: "Fennick Quay", ship: "Silver Dunlin", minutes: 55, fare: 11 },
  { from: "Eskerby", to: "Ivelstrand", ship: "Morning Fulmar", minutes: 35, fare: 7 },
];

export const wrecks = [
  { site: "W-04", ship: "Grey Whimbrel", lost: 1929, off: "Outer Stack Light", depth: 43 },
  { site: "W-11", ship: "Bright Shearwater", lost: 1953, off: "Kittiwake Light", depth: 67 },
  { site: "W-17", ship: "Steady Eider", lost: 1947, off: "Grimsker Light", depth: 28 },
];

export const exhibits = [
  { number: "VM 1932.7", object: "Carved figurehead", ship: "Winter Linnet", room: "Sail Loft" },
  { number: "VM 1984.21", object: "Brass bell", ship: "Steady Eider", room: "Salvage Hall" },
  { number: "VM 1991.3", object: "Engine telegraph", ship: "Grey Whimbrel", room: "Salvage Hall" },
  { number: "VM 2009.14", object: "Towing hook", ship: "Copper Skua", room: "Engine Shed" },
];

const roll = dice(7001);

export const cargo = [2021, 2022].flatMap((year) =>
  ports.map(({ name }) => ({ year, port: name, fish: roll.between(400, 9000), timber: roll.between(100, 5000) })),
);

/** The Harbour Board's later notice replaces this one figure of its printed report. */
export const correction = { year: 2022, port: "Eskerby", fish: 6284 };

export const census = ports.flatMap(({ name }) =>
  [2000, 2010, 2020].map((year) => ({ port: name, year, people: roll.between(600, 9000) })),
);

export const colonies = islands.map(({ name }) => ({
  island: name,
  puffins: roll.between(500, 20_000),
  terns: roll.between(100, 4000),
}));

export function named<T extends { name: string }>(items: readonly T[], name: string): T {
  return only(items.filter((item) => item.name === name));
}
