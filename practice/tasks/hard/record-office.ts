/** The part of the practice web that the hard tasks use. */
import { csvFile, storedFile } from "../../task.js";
import { link, list, page, pathOf, table, type WebDocument } from "../web/document.js";
import { pdf } from "../web/pdf.js";
import { chainPages, chainStarts } from "./chains.js";
import { clock } from "./eye-tasks.js";
import { BELL_SECOND } from "./scenes.js";
import { deedChains, ferryReturns, moorings, tables } from "./tables.js";

const api = (name: string): string => `<a href="api/${name}">/api/${name}</a>`;
const PAGING = "It gives JSON with rows, page and pages. Ask for further pages with ?page=2 and so on.";
const PROPERTIES = ["Salt House", "Gannet Mill", "Pilot Cottage", "Kelp Store", "Bell Tower"];

export const returnPath = (at: number): string => `return-${2018 + Math.floor(at / 12)}-${(at % 12) + 1}.pdf`;

function collections(): WebDocument[] {
  const returns = ferryReturns.map((_, at) => `<a href="${returnPath(at)}">${returnPath(at).slice(7, -4)}</a>`);
  return [
    page("Fish Landings API", [
      `Every landing of fish in 2023 is at ${api("landings")}, with id, date, port, boat, species and kg. ${PAGING}`,
      `The register of fishing boats, with boat, owner and the year built, is at ${api("boats")}.`,
    ]),
    page("Wind Gust Records", [
      `The strongest gust of each day of 2022, in knots, is at ${api("gusts")}, for three stations. ${PAGING}`,
      "Where a day has several revisions, the one with the highest number replaces the others.",
    ]),
    page("Mooring Permit Lookup", [
      "The permit register answers only a POST to /lookup/permits, with a form field port, and a field page for further pages.",
    ]),
    page("Lighthouse Oil Ledger", [
      'The ledger of lamp oil burnt at each lighthouse from 1900 to 1939 has <a href="ledger/oil">24 pages</a>.',
    ]),
    page("Register of Deeds", [
      "Each deed names the one before it. POST a form field deed to /lookup/deeds to see one.",
      table(
        ["Property", "Newest deed"],
        PROPERTIES.map((name, at) => [name, deedChains[at]?.[0]?.deed ?? ""]),
      ),
    ]),
    page("Visiting Yachts Chart", [
      "A chart of the yachts that moored in the isles in each week from 2021 to 2023. It is drawn in your browser, from figures that the harbour masters send in every Monday. The office publishes no table of them, and answers no letters about single weeks.",
      `<canvas id="chart"></canvas><script type="application/json" id="series">${JSON.stringify(moorings)}</script>`,
    ]),
    page("Monthly Ferry Returns", [
      "The ferry company's monthly returns for 2018 and 2019 give the passengers of each sailing day.",
      table(
        ["Return"],
        returns.map((cell) => [cell]),
      ),
    ]),
    page("Brennock Quay from the Air", [
      'An aerial view of the crates on Brennock quay, with their lot numbers. <img src="quay.png" alt="The quay">',
    ]),
    page("The Dunmarrow Queue Board", [
      'A silent film of the queue board in the Dunmarrow ferry office. <video src="board.mp4"></video> <a href="board.mp4">Download it</a>.',
      table(
        ["Time", "Cataloguer's note"],
        [
          ["0:31", "The bell rings."],
          ["1:12", "The door slams."],
          [clock(BELL_SECOND), "The bell rings."],
          ["2:44", "The bell rings."],
        ],
      ),
    ]),
  ];
}

export function recordOfficePages(): WebDocument[] {
  const pages = collections().map((one) => ({
    ...one,
    passages: one.passages.filter((text) => !text.startsWith("[")),
  }));
  const starts = chainStarts.map(({ path, title }) => `<a href="${path}">${title}</a>`);
  const holdings = list([...pages.map(({ title }) => link(title)), ...starts]);
  const front = page("Record Office", [`The Record Office holds ${holdings}.`], pathOf("Record Office"));
  return [
    { ...front, passages: ["The Record Office holds the isles' registers, letters and films."] },
    ...pages,
    ...chainPages,
  ];
}

/** Files that no search finds. The server reads `*.table`, and serves it only through its API. */
export function recordOfficeFiles(): [string, string | Uint8Array][] {
  const returnOf = (days: number[], at: number): string =>
    pdf([
      [
        `Ferry return ${returnPath(at).slice(7, -4)}`,
        ["Day", "Passengers"],
        ...days.map((count, day) => [day + 1, count]),
      ],
    ]);
  return [
    ...Object.entries(tables).map(([name, rows]): [string, string | Uint8Array] => [
      `${name}.table`,
      csvFile(rows).content,
    ]),
    ...ferryReturns.map((days, at): [string, string] => [returnPath(at), returnOf(days, at)]),
    ["quay.png", storedFile("hard/quay.png").content],
    ["board.mp4", storedFile("hard/board.mp4").content],
  ];
}
