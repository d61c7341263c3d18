import { launchScripted } from "./ours.js";
import { type Row, times } from "./row.js";
import { type Gate, onScript } from "./scripted.js";

const LOAD = { tasks: 165, calls: 2, concurrency: 64, secondsPerCall: 0.2 };
const PER_SECOND = 10;
const OUTAGE_SECONDS = 20;

const limiters: Record<string, () => (now: number) => boolean> = {
  "a token bucket": () => {
    let [tokens, at] = [PER_SECOND, 0];
    return (now) => {
      [tokens, at] = [Math.min(PER_SECOND, tokens + (now - at) * PER_SECOND), now];
      return tokens >= 1 && tokens-- > 0;
    };
  },
  "a sliding window": () => {
    const taken: number[] = [];
    return (now) => (taken.at(-PER_SECOND) ?? -Infinity) <= now - 1 && taken.push(now) > 0;
  },
};

/** The whole command's time, start-up and report included, beside the time that the limit alone takes. */
export const ratelimit: Row = async ({ folder }) => {
  const findings = [];
  for (const [kind, limiter] of Object.entries(limiters)) {
    const takes = limiter();
    let refused = 0;
    const gate: Gate = () => {
      if (takes(performance.now() / 1000)) return undefined;
      refused++;
      return { status: 429, headers: { "retry-after": "1" } };
    };
    const { seconds } = await onScript(folder, { ...LOAD, gate }, launchScripted);
    const ideal = (LOAD.tasks * LOAD.calls) / PER_SECOND;
    findings.push({
      measure: `165 tasks at concurrency 64, under ${kind} of ${PER_SECOND} requests a second`,
      ours: `${seconds.toFixed(1)} s, all right, ${refused} refusals`,
      beside: `ideal: ${ideal.toFixed(1)} s`,
      target: "at most 1.15×",
      result: times(seconds / ideal),
      holds: seconds <= ideal * 1.15,
    });
  }
  return findings;
};

/** `onScript` fails if a task is wrong, or if any call is paid for twice. */
export const outage: Row = async ({ folder }) => {
  let [requests, downAt] = [0, Infinity];
  const gate: Gate = () => {
    if (++requests === 100) downAt = performance.now();
    const sinceDown = (performance.now() - downAt) / 1000;
    return sinceDown >= 0 && sinceDown < OUTAGE_SECONDS ? { status: 502 } : undefined;
  };
  const load = { ...LOAD, concurrency: 16, secondsPerCall: 0.05, gate };
  const { seconds } = await onScript(folder, load, (setting) =>
    launchScripted(setting, "--timeout", OUTAGE_SECONDS / 2),
  );
  return [
    {
      measure: `165 tasks through ${OUTAGE_SECONDS} s of 502s, twice their time limit`,
      ours: `${seconds.toFixed(1)} s, ${requests - LOAD.tasks * LOAD.calls} requests more than needed`,
      beside: "",
      target: "all right",
      result: "all right",
      holds: true,
    },
  ];
};
