import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { post, userMessage } from "../../support/agents.js";
import { startGaia, until } from "../../support/cli.js";
import { tempFolder } from "../../support/files.js";
import { ECHO, isRunning, node, SPAWNER, wrapped } from "./support.js";

const attachment = (name, text) => ({ name, mediaType: "text/plain", bytes: Buffer.from(text) });
const isPosix = process.platform !== "win32";

describe("a wrapped command", () => {
  it("gets its placeholders in arguments and variables, and a question stays text", async () => {
    const { seen } = await wrapped(node(ECHO, "--ask={prompt}", "{file}", "{max_steps}", "{other}"), {
      variables: ["AGENT_HOME={state}/home"],
    });
    const text = "What of {file}, {state}, $& and $(echo no) `echo no` \"'; ü?\nLine two";
    const { args, env, stdin } = await seen(text, { limits: { maxSteps: 7 } });
    expect(args).toEqual([`--ask=${text}`, "", "7", "{other}"]);
    expect(env.AGENT_HOME).toMatch(/state\/home$/);
    expect(stdin).toBe("");
  });

  it("is not given a question as a flag", async () => {
    const { seen } = await wrapped(node(ECHO, "{prompt}"));
    expect((await seen("--version")).args).toEqual([" --version"]);
  });

  it("reads the prompt on stdin without {prompt}, and learns there of every attachment", async () => {
    const { seen } = await wrapped(node(ECHO));
    const { stdin, cwd, files } = await seen("Sum them.", {
      files: [attachment("a.txt", "1"), attachment("b.txt", "2")],
    });
    expect(files).toEqual(["a.txt", "b.txt"]);
    expect(stdin).toBe(`Attached file: ${join(cwd, "a.txt")}\n\nAttached file: ${join(cwd, "b.txt")}\n\nSum them.`);
    expect(existsSync(cwd)).toBe(false);
  });

  it("sees only the system's variables and those that were named", async () => {
    const env = { OPENAI_API_KEY: "unnamed", GAIA_AUTH_TOKEN: "door", COLOUR: "blue", LANG: "C" };
    const { seen } = await wrapped(node(ECHO), { env, variables: ["COLOUR", "EMPTY=", "SUM=a=b"] });
    const got = (await seen("Q?")).env;
    expect(got).toMatchObject({ COLOUR: "blue", EMPTY: "", SUM: "a=b", LANG: "C" });
    expect(got.OPENAI_API_KEY ?? got.GAIA_AUTH_TOKEN).toBeUndefined();
  });

  it.skipIf(!isPosix)("starts each task from the template as it was, and never writes through to it", async () => {
    const [stateTemplate, elsewhere] = [tempFolder(), join(tempFolder(), "notes")];
    writeFileSync(elsewhere, "seed");
    mkdirSync(join(stateTemplate, ".deep"));
    symlinkSync(elsewhere, join(stateTemplate, ".deep/notes"));
    const script = "fs.appendFileSync(process.argv[1], '+'); console.log(fs.readFileSync(process.argv[1], 'utf8'))";
    const first = await wrapped(node(script, "{state}/.deep/notes"), { stateTemplate });
    expect((await first.ask()).reply).toBe("seed+\n");
    expect(readFileSync(elsewhere, "utf8")).toBe("seed");
    writeFileSync(elsewhere, "edited");
    expect((await first.ask()).reply).toBe("seed+\n");
    const second = await wrapped(node(script), { stateTemplate });
    expect(second.profile.facts.state_template).not.toBe(first.profile.facts.state_template);
  });

  it("replies with the two ends of a flood, without terminal escapes", async () => {
    const { ask } = await wrapped(
      node("console.log('\\x1b[1mstart\\x1b[0m' + 'é'.repeat(2e6) + '\\r\\n\\x1b[32mend')"),
    );
    const { reply } = await ask();
    expect(reply.length).toBeLessThanOrEqual(200_000);
    expect(reply).toMatch(/^starté+\n.*cut from.*\né+\nend\n$/);
  });

  it("fails with its status and the end of stderr, whatever it printed", async () => {
    const { ask } = await wrapped(
      node("console.log('42'); console.error('x'.repeat(5000), 'no model'); process.exitCode = 3"),
    );
    await expect(ask()).rejects.toThrow(/^The command exited with status 3: x{900,999} no model$/);
  });

  it.skipIf(!isPosix)("says what to do about a prompt that no command line can hold", async () => {
    const { ask } = await wrapped(node(ECHO, "{prompt}"));
    await expect(ask("x".repeat(3e6))).rejects.toThrow(/too long.*stdin/);
    await expect(ask("a\0b")).rejects.toThrow(/NUL.*stdin/);
  });
});

describe.skipIf(!isPosix)("the process tree", () => {
  // In the sandbox, a command has pids of its own and cannot write them to a file out here.
  const unconfined = { unconfined: true };
  const pidsIn = (file) => until(() => existsSync(file) && JSON.parse(readFileSync(file, "utf8")));
  const allEnded = (pids) => until(() => !pids.some(isRunning));

  it("is killed when the command exits, and a child that holds stdout does not hold up the reply", async () => {
    const file = join(tempFolder(), "pids");
    const { ask } = await wrapped([...SPAWNER, file, "exit"], unconfined);
    expect((await ask()).reply).toBe("done\n");
    await allEnded(await pidsIn(file));
  });

  it("is killed on cancel, and another task's is not", async () => {
    const [one, other] = [join(tempFolder(), "pids"), join(tempFolder(), "pids")];
    const { ask } = await wrapped([...SPAWNER, "{prompt}", "hang"], unconfined);
    const [first, second] = [new AbortController(), new AbortController()];
    const asked = Promise.allSettled([ask(one, { signal: first.signal }), ask(other, { signal: second.signal })]);
    const [pids, others] = [await pidsIn(one), await pidsIn(other)];
    first.abort();
    await allEnded(pids);
    expect(others.every(isRunning)).toBe(true);
    second.abort();
    expect((await asked).map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  });

  it("is killed at the limit, as a time-out whose trace keeps what was printed", async () => {
    const { ask, events } = await wrapped(["sh", "-c", "trap '' TERM; sleep 600 & echo $! >&2; wait"], unconfined);
    await expect(ask("Q?", { limits: { timeout: 2 } })).rejects.toMatchObject({ kind: "timeout" });
    await allEnded([Number(/^stderr:\n(\d+)$/.exec(events[0].text)[1])]);
  });

  it("is killed, and the task's folders removed, when wrap itself gets SIGKILL", async () => {
    const [file, scratch] = [join(tempFolder(), "pids"), tempFolder()];
    const wrap = startGaia(["wrap", "--unconfined", "--port", 0, "--", ...SPAWNER, file, "hang"], {
      env: { TMPDIR: scratch },
    });
    const [url] = await wrap.printed(/http:\/\/127[\d.:]+/);
    const asked = post(url, "message/send", { message: userMessage("Q?") }).catch(() => {});
    const pids = await pidsIn(file);
    wrap.child.kill("SIGKILL");
    await Promise.all([asked, allEnded(pids)]);
    await until(() => readdirSync(scratch).length === 0);
  });
});

describe("gaia wrap", () => {
  it.each([
    [["no-such-agent"], [], /no program "no-such-agent"/],
    [["node agent.js"], [], /No shell reads the command/],
    [["node"], ["UNSET"], /--env UNSET: no such variable/],
    [["node"], ["HF_TOKEN=x"], /Hub token/],
    [["node"], ["sk-a key without a name"], /^--env takes NAME=VALUE, or the NAME of a variable to pass through.$/],
  ])("refuses %j with --env %j at its start", async (words, variables, message) => {
    await expect(wrapped(words, { variables })).rejects.toThrow(message);
  });

  it("keeps even a short key off its card, and leaves other arguments", async () => {
    const { profile } = await wrapped(["node", "--password", "abc", "--api-key=x", "MY_TOKEN=y", "--max-tokens", "9"]);
    expect(profile.facts.command).toBe(
      "node --password '[redacted]' '--api-key=[redacted]' 'MY_TOKEN=[redacted]' --max-tokens 9",
    );
  });

  it("refuses a state template that is missing, as a usage error", async () => {
    const refusal = { name: "UsageError", message: expect.stringContaining("nowhere: it does not exist") };
    await expect(wrapped(["node"], { stateTemplate: "nowhere" })).rejects.toMatchObject(refusal);
  });
});
