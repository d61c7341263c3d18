import { readdirSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { GaiaError, UsageError } from "../contract/errors.js";
import { say } from "./output.js";

const program = new Command("gaia").exitOverride().enablePositionalOptions();
try {
  const name = process.argv[2] ?? "";
  if (readdirSync(new URL("commands", import.meta.url)).includes(`${name}.js`)) {
    (await import(`./commands/${name}.js`)).register(program);
  }
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else if (error instanceof GaiaError) {
    say(`gaia: ${error.message}`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  } else throw error;
}
