/** A page for each island, port, lighthouse, shipyard and ship. */
import { link, list, page, table, type WebDocument } from "./document.js";
import { islands, lighthouses, ports, type Ship, ships, world, wrecks, yards } from "./world.js";

const links = (items: { name: string }[]): string => list(items.map(({ name }) => link(name)));

export function gazetteer(): WebDocument[] {
  return [
    ...islands.map(({ name, area, summit, height }) =>
      page(name, [
        `${name} is an island of the ${world}, with an area of ${area} km<sup>2</sup>.`,
        `Its highest point is ${summit}, ${height} metres above the sea.`,
        `Ports on the island: ${links(ports.filter(({ island }) => island === name))}.`,
      ]),
    ),
    ...ports.map(portPage),
    ...lighthouses.map(({ name, port, lit, height, range }) =>
      page(name, [
        `${name} is a lighthouse in the ${world}. It marks the approach to ${link(port)}.`,
        table(["First lit", "Tower height", "Range"], [[lit, `${height} m`, `${range} nautical miles`]]),
      ]),
    ),
    ...yards.map(({ name, port, opened }) =>
      page(name, [
        `${name} is a shipyard at ${link(port)} in the ${world}. It opened in ${opened}.`,
        `Ships built here: ${links(ships.filter(({ yard }) => yard === name))}.`,
      ]),
    ),
    ...ships.map(shipPage),
  ];
}

function portPage({ name, island, charter, depth }: (typeof ports)[number]): WebDocument {
  const nearby = [...lighthouses, ...yards].filter(({ port }) => port === name);
  return page(name, [
    `${name} is a port town on the island of ${link(island)} in the ${world}.`,
    `It received its town charter in ${charter}. The harbour is ${depth} metres deep at low water.`,
    ...(nearby.length > 0 ? [`Landmarks: ${links(nearby)}.`] : []),
    `The ${link("Statistics Office")} counts its people, and the ${link("Harbour Board")} its cargo.`,
  ]);
}

function shipPage({ name, kind, yard, launched, length, tonnage, home, formerly }: Ship): WebDocument {
  const isLost = wrecks.some(({ ship }) => ship === name);
  return page(name, [
    `${name} ${isLost ? "was" : "is"} a ${kind} of the ${world}, built by ${link(yard)}.`,
    ...(formerly ? [`She first sailed under the name ${formerly}.`] : []),
    table(["Launched", "Length", "Gross tonnage", "Home port"], [[launched, `${length} m`, tonnage, link(home)]]),
    ...(isLost ? [`She was lost at sea. The ${link("Hydrographic Office")} has surveyed the wreck.`] : []),
  ]);
}

export function frontPage(institutions: string[]): WebDocument {
  const groups = { Islands: islands, Ports: ports, Lighthouses: lighthouses, Shipyards: yards, Ships: ships };
  const blocks = [
    `The ${world} are an archipelago of ${islands.length} islands. This gazetteer lists their places and ships.`,
    ...Object.entries(groups).map(([heading, items]) => `${heading}: ${links(items)}.`),
    `Institutions: ${list(institutions.map((name) => link(name)))}.`,
  ];
  return page(world, blocks, "index.html");
}
