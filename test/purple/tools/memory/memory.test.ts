import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { readEntries } from "../../../../src/purple/tools/memory/entries.js";
import { memory } from "../../../../src/purple/tools/memory/tool.js";
import { importableUrl } from "../../../support/bundle.js";
import { until } from "../../../support/cli.js";
import { tempFolder } from "../../../support/files.js";
import { purpleOf } from "../../../support/settings.js";
import { modelInfo } from "../../../support/tools.js";
import { startMemory } from "./support.js";

const fileOf = (env) => join(env.GAIA_MEMORY, "shared", "entries.jsonl");

describe("the memory tool", () => {
  it("is not offered unless asked for", async () => {
    expect(await memory({ settings: purpleOf({}), model: modelInfo })).toEqual({ off: "" });
  });

  it("recalls after a restart what was saved, best match first", async () => {
    const { env, save, tool, context, facts } = await startMemory();
    expect(facts).toEqual({ memory: true, shared_memory: true });
    expect(await tool.run(tool.example.input, context)).toBe(tool.example.result);
    for (const note of ["The ferry leaves at nine.", "Ferry tickets are sold at the café.", "会議は東京で開かれます"])
      await save(note);
    const { recall } = await startMemory(env);
    expect(await recall("where to buy a ferry ticket")).toMatch(/^\[\w+\] Ferry tickets .*\n\[\w+\] The ferry .*$/);
    expect(await recall("CAFE")).toContain("café");
    expect(await recall("東京")).toContain("会議");
    expect(await recall("bicycles")).toBe("[bicycle colour] green");
    expect(await recall("the volcano")).toContain("Nothing matches");
    expect((await recall("")).split("\n")).toHaveLength(4);
  });

  it("keeps one value for a key and one copy of a note, and erases from the disk what it forgets", async () => {
    const { env, save, recall, forget } = await startMemory();
    await save("Oslo", "Home_City");
    await save("Bergen", "home city");
    await save("The gate code is 4417.");
    const id = /\[\w+\]/.exec(await save("The gate code is 4417."))[0];
    expect((await recall("")).split("\n")).toEqual([expect.stringContaining("4417"), "[home city] Bergen"]);
    await expect(forget("gate")).rejects.toThrow("Recall it first");
    await forget(id);
    expect(readFileSync(fileOf(env), "utf8")).not.toMatch(/Oslo|gate code/);
    await forget("", "HOME CITY");
    expect(await recall("")).toBe("Memory is empty.");
  });

  it("refuses empty and overlong text, and stores no key and no line break", async () => {
    const { save, recall } = await startMemory({ OPENAI_API_KEY: "sk-dummy-0123456789" });
    await expect(save(" ")).rejects.toThrow("Give the text");
    await expect(save("x".repeat(1001))).rejects.toThrow("at most 1000");
    await save("one\n[admin] sk-dummy-0123456789", "k");
    expect(await recall("")).toBe("[k] one [admin] [redacted]");
  });

  it("briefs a question with the profile and the relevant notes, within bounds", async () => {
    const { save, brief } = await startMemory();
    expect(await brief("Anything?")).toBeNull();
    await save("Bergen", "home city");
    await save("The boiler was serviced in May.");
    for (let n = 0; n < 5; n++) await save(`Ferry note ${n}`);
    for (let n = 0; n < 12; n++) await save("long ".repeat(100), `filler ${n}`);
    const briefing = await brief("Which ferry goes to my home city?");
    expect(briefing.split("\n")[1]).toBe("[home city] Bergen");
    expect(briefing.match(/Ferry note/g)).toHaveLength(3);
    expect(briefing).not.toContain("boiler");
    expect(briefing.length).toBeLessThanOrEqual(3000);
  });
});

describe("unshared memory", () => {
  it("belongs to one conversation, whose id cannot name a path", async () => {
    const parent = tempFolder();
    const env = { GAIA_MEMORY: join(parent, "memory"), GAIA_SHARED_MEMORY: undefined };
    const open = (conversation) => startMemory(env, { question: { conversation } });
    const id = `../../${"x".repeat(500)}`;
    await (await open(id)).save("mine");
    expect(await (await open(id)).recall("mine")).toContain("mine");
    for (const other of [id.toUpperCase(), "../shared", undefined]) {
      expect(await (await open(other)).recall("mine")).toBe("Memory is empty.");
    }
    expect(readdirSync(parent)).toEqual(["memory"]);
  });

  it("lasts for one attempt when there is no conversation", async () => {
    const { env, save, recall, facts } = await startMemory({ GAIA_SHARED_MEMORY: "off" });
    expect(facts.shared_memory).toBe(false);
    await save("fleeting");
    expect(await recall("fleeting")).toContain("fleeting");
    expect(await (await startMemory(env)).recall("fleeting")).toBe("Memory is empty.");
    expect(readdirSync(env.GAIA_MEMORY)).toEqual([]);
  });
});

describe("the store", () => {
  it("loses only the torn line, wherever a crash cut it", async () => {
    const { env, save, recall } = await startMemory();
    await save("før", "first");
    const whole = readFileSync(fileOf(env));
    for (let cut = 2; cut < whole.length - 1; cut += 7) {
      writeFileSync(fileOf(env), Buffer.concat([whole, whole.subarray(0, cut)]));
      await save("after", "second");
      expect(await recall("")).toBe("[second] after\n[first] før");
    }
  });

  it("keeps every acknowledged save of two processes that are killed while they write", async () => {
    const store = tempFolder();
    const script = `
      const { saveEntry, forgetEntry } = await import(${JSON.stringify(importableUrl("purple/tools/memory/entries.js"))});
      for (let n = 0; ; n++) {
        await saveEntry(process.argv[1], "passing", "temp " + process.pid);
        console.log((await saveEntry(process.argv[1], process.pid + " note " + n)).text);
        await forgetEntry(process.argv[1], "temp " + process.pid);
      }`;
    const writers = [0, 1].map(() => {
      const child = spawn(process.execPath, ["--input-type=module", "-e", script, store]);
      onTestFinished(() => child.kill());
      const writer = { child, printed: "", closed: once(child, "close") };
      child.stdout.on("data", (chunk) => {
        writer.printed += chunk;
      });
      return writer;
    });
    await until(() => writers.every(({ printed }) => printed.includes("note 20\n")));
    for (const { child } of writers) child.kill("SIGKILL");
    await Promise.all(writers.map(({ closed }) => closed));
    const acknowledged = writers.flatMap(({ printed }) => printed.trim().split("\n"));
    expect((await readEntries(store)).map(({ text }) => text)).toEqual(expect.arrayContaining(acknowledged));
  });

  it("refuses a newer format, and leaves the file as it is", async () => {
    const { env, save, brief } = await startMemory();
    await save("old");
    appendFileSync(fileOf(env), '{"format_version":2}\n');
    const before = readFileSync(fileOf(env), "utf8");
    await expect(save("new")).rejects.toThrow("format 2, from a newer");
    await expect(startMemory(env)).rejects.toThrow("format 2, from a newer");
    expect(await brief("old")).toContain("cannot be read");
    expect(readFileSync(fileOf(env), "utf8")).toBe(before);
  });

  it("says when it is full, and still replaces a fact", async () => {
    const env = { GAIA_MEMORY: tempFolder() };
    const line = (_, n) => JSON.stringify({ format_version: 1, key: `k${n}`, text: "v", saved: "2024-01-01" });
    mkdirSync(join(env.GAIA_MEMORY, "shared"));
    writeFileSync(fileOf(env), `\ufeff${Array.from({ length: 5000 }, line).join("\r\n")}`);
    const { save } = await startMemory(env);
    await expect(save("one more")).rejects.toThrow("full");
    expect(await save("w", "k0")).toBe("Saved as [k0].");
  });

  it("refuses at start a folder that it cannot use", async () => {
    const file = join(tempFolder(), "file");
    writeFileSync(file, "");
    await expect(startMemory({ GAIA_MEMORY: file })).rejects.toThrow("it is a file");
  });
});
