const TICK_MS = 500;
/** A shorter gap between two ticks is a busy machine. */
const MIN_GAP_MS = 2000;

let last: { wall: number; monotonic: number; cpu: number } | undefined;
const lost = { wall: 0, monotonic: 0 };

/** Called after this process was suspended, or kept by one piece of work from all other work. */
export const stallListeners = new Set<() => void>();

function tick(): void {
  if (!last) setInterval(tick, TICK_MS).unref();
  const wall = Date.now();
  if (last && wall - last.wall < TICK_MS / 2 && wall >= last.wall) return;
  const monotonic = performance.now();
  const { user, system } = process.cpuUsage();
  const [before, now] = [last, { wall, monotonic, cpu: (user + system) / 1000 }];
  last = now;
  if (!before) return;
  const [gap, busy] = [monotonic - before.monotonic, now.cpu - before.cpu];
  // Linux stops the monotonic clock while the machine sleeps, but not for a stopped process or a paused container.
  if (wall - before.wall - busy >= MIN_GAP_MS && busy < MIN_GAP_MS / 2) lost.wall += wall - before.wall - TICK_MS / 2;
  if (gap < MIN_GAP_MS) return;
  lost.monotonic += gap - TICK_MS / 2;
  for (const listener of stallListeners) queueMicrotask(listener);
}

/** For how long this process has been suspended since the first call, as by SIGSTOP or a laptop's sleep. */
export function suspendedSeconds(): number {
  tick();
  return lost.wall / 1000;
}

/** For how long `awakeSeconds` has stood still. */
export function stalledSeconds(): number {
  tick();
  return lost.monotonic / 1000;
}

/** A monotonic time that stands still while this process is suspended or frozen. */
export function awakeSeconds(): number {
  tick();
  return (performance.now() - lost.monotonic) / 1000;
}
