/** The institutions' pages, and the reports and data that they publish. */
import { link, list, page, pathOf, report, table, type WebDocument } from "./document.js";
import { cargo, census, colonies, correction, exhibits, routes, world, wrecks } from "./world.js";

const years = [...new Set(cargo.map(({ year }) => year))];
const cargoTitle = (year: number): string => `Cargo Report ${year}`;

export function institutions(): WebDocument[] {
  return [
    page("Harbour Board", [
      `The Harbour Board runs the ports of the ${world} and reports each year on the fish and timber landed.`,
      `Reports: ${list(years.map((year) => link(cargoTitle(year), "pdf")))}. See also its ${link("Notice of Correction")}.`,
    ]),
    page("Hydrographic Office", [
      `The Hydrographic Office charts the waters of the ${world} with its survey vessel, ${link("Patient Heron")}.`,
      `Its ${link("Wreck Survey", "pdf")} gives the position and depth of each known wreck.`,
    ]),
    page("Statistics Office", [
      `The Statistics Office takes the census of the ${world} every ten years.`,
      `The population of each port town can be downloaded: ${link("Census Tables", "csv")}.`,
    ]),
    page("Seabird Observatory", [
      `The Seabird Observatory at ${link("Ivelstrand")} studies the birds of the ${world}.`,
      `Its ${link("Seabird Count", "pdf")} gives the breeding pairs of puffins and terns on each island.`,
    ]),
    page("Maritime Museum", [
      `The Maritime Museum of the ${world} stands on the quay at ${link("Corrowmouth")}.`,
      `Its catalogue lists each exhibit by accession number: ${list(exhibits.map(({ number }) => number))}.`,
      table(
        ["Accession number", "Object", "From the ship", "Room"],
        exhibits.map(({ number, object, ship, room }) => [number, object, link(ship), room]),
      ),
    ]),
    page("Ferry Company", [
      `The Ferry Company links the ports of the ${world}. Its timetable gives each route's ship, crossing time and fare.`,
      "Every route runs both ways, with the same time and fare.",
      timetable(),
    ]),
  ];
}

/** Each ship's cell spans the rows of her routes. */
function timetable(): string {
  const rows = routes.map((route) => {
    const own = routes.filter(({ ship }) => ship === route.ship);
    const ship = own[0] === route ? `<td rowspan="${own.length}">${link(route.ship)}</td>` : "";
    const cells = [link(route.from), link(route.to), route.minutes, route.fare].map((cell) => `<td>${cell}</td>`);
    return `<tr>${ship}${cells.join("")}</tr>`;
  });
  const head = table(["Ship", "From", "To", "Crossing (minutes)", "Adult fare (crowns)"], []);
  return head.replace("</table>", `${rows.join("\n")}\n</table>`);
}

export function publications(): WebDocument[] {
  return [
    ...years.map(cargoReport),
    page("Notice of Correction", [
      `The ${link("Harbour Board")} of the ${world} corrects one figure in its ${link(cargoTitle(correction.year), "pdf")}.`,
      table(["Port", "Cargo", "Corrected figure (tonnes)"], [[link(correction.port), "Fish", correction.fish]]),
    ]),
    report(
      "Wreck Survey",
      [
        `Hydrographic Office of the ${world}.`,
        "Where each wreck lies, its depth, and the year in which the ship was lost.",
      ],
      [["Surveyed wrecks", ["Site", "Ship", "Year lost", "Lies off", "Depth (m)"], ...wrecks.map(Object.values)]],
    ),
    report(
      "Seabird Count",
      [`Seabird Observatory of the ${world}.`, "Breeding pairs of puffins and terns, island by island."],
      [["Breeding pairs", ["Island", "Puffins", "Terns"], ...colonies.map(Object.values)]],
    ),
    {
      path: pathOf("Census Tables", "csv"),
      title: "Census Tables",
      content: `town,year,population\n${census.map((row) => `${Object.values(row)}\n`).join("")}`,
      passages: [`The population of each port town of the ${world} in the censuses of 2000, 2010 and 2020, as CSV.`],
    },
  ];
}

function cargoReport(year: number): WebDocument {
  const rows = cargo.filter((row) => row.year === year);
  const summary = [`Harbour Board of the ${world}.`, `Tonnes of fish and timber landed at each port in ${year}.`];
  return report(
    cargoTitle(year),
    summary,
    (["fish", "timber"] as const).map((kind) => [
      `Landings of ${kind}, ${year}`,
      ["Port", "Tonnes"],
      ...rows.map((row) => [row.port, row[kind]]),
    ]),
  );
}
