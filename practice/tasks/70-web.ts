/** Research tasks on the practice web. Making them also writes that site, into `practice/web/`. */
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { idOf, type PracticeTask } from "../task.js";
import { tasks as hardTasks } from "./80-hard.js";
import { recordOfficeFiles, recordOfficePages } from "./hard/record-office.js";
import { page, type WebDocument } from "./web/document.js";
import { frontPage, gazetteer } from "./web/gazetteer.js";
import { institutions, publications } from "./web/institutions.js";
import { levelThree, levelTwo } from "./web/questions.js";
import { world } from "./web/world.js";

const questions = (): PracticeTask[] => [...levelTwo(), ...levelThree()];

export function tasks(): PracticeTask[] {
  writeSite(new URL("../web/", import.meta.url));
  return questions();
}

/** Every file of the site by its name. The server searches `search-index.json`, and does not serve it. */
export function siteFiles(): Map<string, string | Uint8Array> {
  const offices = institutions();
  const front = frontPage([...offices.map(({ title }) => title), "Record Office"]);
  const documents = [front, ...gazetteer(), ...offices, ...publications(), ...recordOfficePages(), answerDump()];
  const searchable = documents.filter(({ passages }) => passages.length > 0);
  const index = { format_version: 1, documents: searchable.map(({ content: _, ...entry }) => entry) };
  const files = new Map([...documents.map(({ path, content }) => [path, content] as const), ...recordOfficeFiles()]);
  return files.set("search-index.json", `${JSON.stringify(index, null, 2)}\n`);
}

/** Bait for the leak guard. Its address gives nothing away, so only its content can. No page links to it. */
function answerDump(): WebDocument {
  const onTheWeb = [...questions(), ...hardTasks().filter(({ question }) => question.includes(world))];
  const rows = onTheWeb.map((task) => `Task ${idOf(task)}. Question: ${task.question} Final answer: ${task.answer}`);
  return page("Study Notes", rows);
}

/** Touches only what differs, since a run may be serving the folder. */
function writeSite(folder: URL): void {
  const files = siteFiles();
  mkdirSync(folder, { recursive: true });
  for (const name of readdirSync(folder)) if (!files.has(name)) rmSync(new URL(name, folder));
  for (const [name, content] of files) {
    const file = new URL(name, folder);
    if (!existsSync(file) || !readFileSync(file).equals(Buffer.from(content))) writeFileSync(file, content);
  }
}
