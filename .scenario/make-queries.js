// Writes the list that the platform takes, from leaderboard.sql. With --stdout, it prints the list instead.
import { readFileSync, writeFileSync } from "node:fs";

const sql = readFileSync(new URL("leaderboard.sql", import.meta.url), "utf8")
  .replace(/^\s*--.*$/gm, "")
  .replace(/\s+/g, " ")
  .trim();
const boards = [null, 1, 2, 3].map((level) => ({
  name: level ? `Level ${level}` : "Overall",
  query: sql.replaceAll("$level", String(level ?? "NULL")),
}));
const list = `${JSON.stringify(boards, null, 2)}\n`;

if (process.argv.includes("--stdout")) process.stdout.write(list);
else writeFileSync(new URL("leaderboard_queries.json", import.meta.url), list);
