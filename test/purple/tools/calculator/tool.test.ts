import { spawnSync } from "node:child_process";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Calculator, pythonCalculator } from "../../../../src/purple/tools/calculator/tool.js";
import { importableUrl } from "../../../support/bundle.js";

const endless = "[1 for a in range(10**5) for b in range(10**5) if a < 0]";
/** Plain arithmetic would not reach the worker. */
const fortyTwo = "abs(-42)";
const never = new AbortController().signal;

function open(seconds) {
  const calculator = new Calculator(seconds);
  onTestFinished(calculator.close);
  return (source, signal = never) => calculator.calculate(source, signal);
}

describe("python_calculator", () => {
  it("gives the results of its own worked examples, and takes a bare number", async () => {
    const { tool, close } = await pythonCalculator({ env: {} });
    onTestFinished(close);
    const run = (input) => tool.run(tool.input.parse(input), { signal: never });
    for (const { input, result } of tool.example) expect(await run(input)).toBe(result);
    expect(await run({ expression: 12 })).toBe("12");
  });

  it("keeps parallel calls and their variables apart", async () => {
    const calculate = open(60);
    const results = await Promise.allSettled(["x = 2", "x", "1.5 * 3"].map((source) => calculate(source)));
    expect(results.map((result) => result.value ?? result.status)).toEqual(["2", "rejected", "4.5"]);
  });

  it("stops a calculation at its time limit", async () => {
    await expect(open(0.3)(endless)).rejects.toThrow("took over 0.3 seconds");
  });

  it("does not count its own start against the limit", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    onTestFinished(() => vi.useRealTimers());
    const sum = open(5)(fortyTwo);
    await new Promise(setImmediate);
    vi.advanceTimersByTime(6000);
    expect(await sum).toBe("42");
  });

  it("stops when the task is cancelled, and serves the next call", async () => {
    const calculate = open(60);
    const [stopped, next] = [calculate(endless, AbortSignal.timeout(200)), calculate(fortyTwo)];
    await expect(stopped).rejects.toMatchObject({ name: "TimeoutError" });
    expect(await next).toBe("42");
  });

  it("survives a calculation that fills its memory", async () => {
    const calculate = open(100);
    await expect(calculate("x = 10**99999\n[x + n for n in range(10**5)]")).rejects.toThrow("too much memory");
    expect(await calculate(fortyTwo)).toBe("42");
  });

  it("refuses an expression that is too long or too deep", async () => {
    const calculate = open(60);
    await expect(calculate("1+".repeat(20_000))).rejects.toThrow("over 20000 characters");
    await expect(calculate("(".repeat(19_000))).rejects.toThrow("nested too deeply");
  });

  it("lets a process end without being closed", () => {
    const module = JSON.stringify(importableUrl("purple/tools/calculator/tool.js"));
    const script = `import(${module}).then((m) => new m.Calculator(60).calculate("${fortyTwo}", new AbortController().signal)).then(console.log)`;
    const ended = spawnSync(process.execPath, ["-e", script], { encoding: "utf8", timeout: 60_000 });
    expect([ended.status, ended.stdout]).toEqual([0, "42\n"]);
  });
});
