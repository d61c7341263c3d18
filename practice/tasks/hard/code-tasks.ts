/** Tasks with more data than a context holds, so that code must fetch it and count. */
import { best, csvFile, storedFile, sum } from "../../task.js";
import { ships, world } from "../web/world.js";
import { boats, deedChains, ferryReturns, gusts, invoices, landings, moorings, oil, permits } from "./tables.js";
import { type HardTask, hardTask, look, python, search, visit } from "./task.js";

const ALL_ROWS = [
  "import requests",
  "def rows(name):",
  "    first = requests.get(f'{site}/api/{name}').json()",
  "    rest = [requests.get(f'{site}/api/{name}?page={n}').json() for n in range(2, first['pages'] + 1)]",
  "    return [row for page in [first, *rest] for row in page['rows']]",
];

const weightOf = (rows: typeof landings): number => sum(rows.map(({ kg }) => kg));
const landedBy = (fleet: typeof boats): number =>
  weightOf(landings.filter(({ boat }) => fleet.some((one) => one.boat === boat)));

export function apiTasks(): HardTask[] {
  const owners = [...new Set(boats.map(({ owner }) => owner))];
  const latest = new Map(
    gusts
      .filter(({ station }) => station === "Brennock")
      .toSorted((a, b) => a.revision - b.revision)
      .map(({ date, gust }) => [date, gust]),
  );
  const insured = boats.filter((_, at) => at % 7 === 3).map((boat, at) => ({ ...boat, paid: at % 3 !== 0 }));
  return [
    hardTask("herring-total", {
      question: `According to the fish landings API of the ${world}, how many kilograms of herring came ashore at Eskerby during 2023?`,
      answer: weightOf(landings.filter(({ port, species }) => port === "Eskerby" && species === "herring")),
      steps: ["Find the API.", "Fetch its 40 pages in code, and add up the matching rows."],
      reference: [
        search("fish landings API"),
        python(
          ...ALL_ROWS,
          "sum(r['kg'] for r in rows('landings') if (r['port'], r['species']) == ('Eskerby', 'herring'))",
        ),
      ],
    }),
    hardTask("top-owner", {
      question: `Taking all the fishing boats that one person owns together, who in the ${world} landed the greatest weight of fish in 2023? Give the full name.`,
      answer: best(owners, (name) => landedBy(boats.filter(({ owner }) => owner === name))),
      steps: ["Fetch the landings and the register of boats.", "Join them by boat, and add up by owner."],
      reference: [
        search("fish landings API"),
        visit("fish-landings-api.html"),
        python(
          ...ALL_ROWS,
          "import pandas",
          "pandas.DataFrame(rows('landings')).merge(pandas.DataFrame(rows('boats'))).groupby('owner').kg.sum().idxmax()",
        ),
      ],
    }),
    hardTask("gale-days", {
      question: `Going by the current wind gust records of the ${world}, on how many days of 2022 did the Brennock station measure a gust of 34 knots or more?`,
      answer: [...latest.values()].filter((gust) => gust >= 34).length,
      steps: ["The API's page says that the highest revision counts.", "Fetch all rows, keep those, and count."],
      reference: [
        search("wind gust records"),
        visit("wind-gust-records.html"),
        python(
          ...ALL_ROWS,
          "days = {r['date']: r['gust'] for r in sorted(rows('gusts'), key=lambda r: r['revision']) if r['station'] == 'Brennock'}",
          "sum(gust >= 34 for gust in days.values())",
        ),
      ],
    }),
    hardTask("permit-fees", {
      question: `What do the fees of all active mooring permits for Corrowmouth add up to, in the permit register of the ${world}?`,
      answer: sum(
        permits.filter(({ port, status }) => port === "Corrowmouth" && status === "active").map(({ fee }) => fee),
      ),
      steps: ["The register answers only POST.", "Post for each page, and add up the active permits."],
      reference: [
        search("mooring permit lookup"),
        python(
          "from urllib.request import urlopen",
          "ask = lambda page: json.load(urlopen('{site}/lookup/permits', f'port=Corrowmouth&page={page}'.encode()))",
          "sum(r['fee'] for page in range(ask(1)['pages']) for r in ask(page + 1)['rows'] if r['status'] == 'active')",
        ),
      ],
    }),
    hardTask("first-buyer", {
      question: `Trace Gannet Mill back through the register of deeds of the ${world}. Who is the buyer in its very first deed? Give the full name.`,
      answer: deedChains[1]?.at(-1)?.buyer ?? "",
      steps: ["The register's page gives the newest deed.", "Follow 60 deeds back in code."],
      reference: [
        search("register of deeds"),
        visit("register-of-deeds.html"),
        python(
          "import requests",
          `deed = {'previous': '${deedChains[1]?.[0]?.deed}'}`,
          "while deed['previous'] != 'none': deed = requests.post('{site}/lookup/deeds', data={'deed': deed['previous']}).json()['rows'][0]",
          "deed['buyer']",
        ),
      ],
    }),
    hardTask("insured-catch", {
      question: `The attached list shows which insured fishing boats of the ${world} have paid their premium. How many kilograms of fish did those that have not paid land in 2023?`,
      answer: landedBy(insured.filter(({ paid }) => !paid)),
      steps: ["Find the landings API.", "Fetch all of it, and add up the boats that have not paid."],
      file: csvFile(insured.map(({ boat, paid }) => ({ boat, paid: paid ? "yes" : "no" }))),
      reference: [
        search("fish landings API"),
        python(
          ...ALL_ROWS,
          "unpaid = {r['boat'] for r in csv.DictReader(open('{file}')) if r['paid'] == 'no'}",
          "sum(r['kg'] for r in rows('landings') if r['boat'] in unpaid)",
        ),
      ],
    }),
  ];
}

export function crawlTasks(): HardTask[] {
  const winterOil = oil.filter(({ light, month }) => light === "Noup Light" && [12, 1, 2].includes(month));
  const owed = invoices.filter(({ supplier, cancelled }) => supplier === "Halcrow Tar" && !cancelled);
  return [
    hardTask("winter-oil", {
      question: `How many gallons of lamp oil did Noup Light burn in all the Decembers, Januaries and Februaries that the lighthouse oil ledger of the ${world} covers?`,
      answer: sum(winterOil.map(({ gallons }) => gallons)),
      steps: ["Find the ledger.", "Read its 24 pages of tables in code, and add up."],
      reference: [
        search("lighthouse oil ledger"),
        visit("lighthouse-oil-ledger.html"),
        python(
          "import pandas",
          "oil = pandas.concat(pandas.read_html(f'{site}/ledger/oil?page={n}')[0] for n in range(1, 25))",
          "print(oil[(oil.light == 'Noup Light') & oil.month.isin([12, 1, 2])].gallons.sum())",
        ),
      ],
    }),
    hardTask("chart-series", {
      question: `The Record Office of the ${world} shows a chart of visiting yachts by week. What is the total of the weeks that begin in 2022?`,
      answer: sum(moorings.filter(({ week }) => week.startsWith("2022")).map(({ yachts }) => yachts)),
      steps: ["The figures are only in the page's source.", "Take them from the saved page in code."],
      reference: [
        search("visiting yachts chart"),
        visit("visiting-yachts-chart.html"),
        python(
          "series = json.loads(re.search(r'id=\"series\">(.*?)</script>', open('{saved}').read())[1])",
          "sum(point['yachts'] for point in series if point['week'] < '2023' and point['week'] >= '2022')",
        ),
      ],
    }),
    hardTask("busy-days", {
      question: `In the monthly ferry returns of the ${world} for 2018 and 2019, on how many sailing days were there more than 500 passengers?`,
      answer: ferryReturns.flat().filter((count) => count > 500).length,
      steps: ["Find the list of 24 PDFs.", "Read each with read_page in code, and count."],
      reference: [
        search("monthly ferry returns"),
        visit("return-2018-1.pdf"),
        python(
          "text = chr(10).join(read_page(f'{site}/return-{year}-{month}.pdf') for year in (2018, 2019) for month in range(1, 13))",
          String.raw`sum(int(count) > 500 for count in re.findall(r'^\W*\d+[ |]+(\d+)[ |]*$', text, re.M))`,
        ),
      ],
    }),
    hardTask("fleet-tonnage", {
      question: `Look up each ship of the attached list in the gazetteer of the ${world}. What is their combined tonnage?`,
      answer: sum(ships.slice(1).map(({ tonnage }) => tonnage)),
      steps: ["Search for each ship in code. Two are listed under former names.", "Read its page, and add up."],
      file: csvFile(ships.slice(1).map(({ name, formerly }) => ({ ship: formerly ?? name }))),
      reference: [
        python(
          "total = 0",
          "for row in csv.DictReader(open('{file}')):",
          String.raw`    page = next(p for p in map(read_page, re.findall(r'http\S+', web_search(row['ship']))) if 'Gross tonnage' in p)`,
          String.raw`    total += int(re.search(r'\d m \| (\d+)', page)[1])`,
          "total",
        ),
      ],
    }),
    hardTask("open-invoices", {
      question:
        "The attached archive holds a shipyard's invoices. Leaving out any that a remark cancels, how many crowns are due to Halcrow Tar?",
      answer: sum(owed.map(({ amount }) => amount)),
      steps: ["Read each of the 60 PDFs with read_file in code.", "Add up those that are not cancelled."],
      file: storedFile("hard/invoices.zip"),
      reference: [
        look("{file}/7001.pdf"),
        python(
          "import zipfile",
          "texts = [read_file('{file}/' + name) for name in zipfile.ZipFile('{file}').namelist()]",
          String.raw`sum(int(re.search(r'due: (\d+)', text)[1]) for text in texts if 'Halcrow Tar' in text and 'Cancelled' not in text)`,
        ),
      ],
    }),
  ];
}
