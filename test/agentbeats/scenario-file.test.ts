import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { packagePath } from "../../src/core/process/package.js";
import { splitCommand } from "../../src/launch/scenario/command.js";
import { readScenario } from "../../src/launch/scenario/file.js";
import { tempFolder } from "../support/files.js";
import { projectFile } from "./support.js";

function read(content) {
  const path = join(tempFolder(), "scenario.toml");
  writeFileSync(path, content);
  return readScenario(path);
}

const green = '[green_agent]\nendpoint = "http://127.0.0.1:1"\ncmd = "a"\n';
const participant = (lines) => `[[participants]]\nendpoint = "http://127.0.0.1:2"\n${lines}\n`;

describe("a scenario file", () => {
  it("reads the same with a byte order mark, in UTF-16 and with Windows line ends", () => {
    const text = `\ufeff${projectFile("scenario.toml").replaceAll("\n", "\r\n")}`;
    const plain = readScenario(packagePath("scenario.toml"));
    expect([read(text), read(Buffer.from(text, "utf16le"))]).toEqual([plain, plain]);
  });

  it("takes the Compose leaderboard's name as the role, and lists keys that mean nothing", () => {
    const { participants, ignored } = read(`${green}${participant('name = "agent"\ncomand = "b"\nenv = {}')}[confg]`);
    expect(participants).toEqual([{ name: "agent", endpoint: "http://127.0.0.1:2", command: [] }]);
    expect(ignored).toEqual(["confg", "comand"]);
  });

  it.each([
    ["", /green_agent must be a table with an endpoint/],
    ['[green_agent]\nagentbeats_id = "x"', /green_agent.endpoint must be the agent's URL/],
    ['[green_agent]\nendpoint = "localhost:9001"', /endpoint of green must be a URL that starts with http/],
    ["[green_agent]\nendpoint = http://x", /Invalid TOML.*2: +endpoint/s],
    [`${green}[participants]\nrole = "agent"`, /double brackets/],
    [green + participant(""), /participant 1 needs a role/],
    [green + participant('role = "a"').repeat(2), /two participants have the role "a"/],
    [green + participant('role = "a"\ncmd = "b"').replace(":2", ":1"), /same endpoint/],
    [green + participant('role = "a"\ncmd = ["b"]'), /participants\[0\].cmd must be text/],
    [green + participant(`role = "a"\ncmd = "b 'c"`), /opens a ' quote/],
  ])("is refused with its fault named: %#", (text, message) => {
    expect(() => read(text)).toThrow(message);
  });
});

describe("a cmd", () => {
  it.each([
    ["  a   b\n c ", ["a", "b", "c"]],
    [`a "b c" 'd "e"' f\\ g ""`, ["a", "b c", 'd "e"', "f g", ""]],
    [`--name="a b"c`, ["--name=a bc"]],
    [String.raw`"C:\dir\\x\"" 'a\'`, ['C:\\dir\\x"', "a\\"]],
    ["echo $HOME; * | `b` #c", ["echo", "$HOME;", "*", "|", "`b`", "#c"]],
  ])("is split without a shell: %s", (command, words) => {
    expect(splitCommand(command)).toEqual(words);
  });
});
