const TICK_MS = 500;
/** A shorter gap between two ticks is a busy machine. */
const MIN_GAP_MS = 2000;

let last: { wall: number; monotonic: number; cpu: number } | undefined;
const lost = { wall: 0, monotonic: 0 };

function tick(): void {
  if (!last) setInterval(tick, TICK_MS).unref();
  const [wall, monotonic] = [Date.now(), performance.now()];
  if (last && wall - last.wall < TICK_MS / 2 && wall >= last.wall) return;
  const { user, system } = process.cpuUsage();
  const now = { wall, monotonic, cpu: (user + system) / 1000 };
  // Linux stops the monotonic clock while the machine sleeps, but not for a stopped process or a paused container.
  for (const clock of ["wall", "monotonic"] as const) {
    const idle = last ? now[clock] - last[clock] - (now.cpu - last.cpu) : 0;
    if (idle >= MIN_GAP_MS) lost[clock] += idle - TICK_MS / 2;
  }
  last = now;
}

/** For how long this process has been suspended since the first call, as by SIGSTOP or a laptop's sleep. */
export function suspendedSeconds(): number {
  tick();
  return lost.wall / 1000;
}

/** A monotonic time that stands still while this process is suspended. */
export function awakeSeconds(): number {
  tick();
  return (performance.now() - lost.monotonic) / 1000;
}
