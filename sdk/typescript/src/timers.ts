type Signal = AbortSignal | null | undefined;

/** `setTimeout` would fire at once after a longer delay. */
const longestTimerMs = 2 ** 31 - 1;

const watchers = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls `watcher` when the signal aborts, and returns a function that stops watching. All watchers
 * of one signal share a listener, because Node warns of a leak from the eleventh on.
 */
export function onAbort(signal: Signal, watcher: () => void): () => void {
  if (!signal) return () => undefined;
  const all = watchers.get(signal) ?? new Set();
  watchers.set(signal, all.add(watcher));
  signal.addEventListener("abort", tellWatchers);
  return () => {
    if (all.delete(watcher) && all.size === 0) signal.removeEventListener("abort", tellWatchers);
  };
}

function tellWatchers(this: AbortSignal): void {
  for (const watcher of watchers.get(this) ?? []) watcher();
}

/** Waits for `ms`, or until the signal aborts. */
export async function sleep(ms: number, signal?: Signal): Promise<void> {
  await withTimeout(ms, signal, new Promise(() => undefined)).catch(() => undefined);
}

/**
 * Waits for `work`, but fails once `ms` have passed or the signal aborts.
 *
 * Node 20 holds the signals of `AbortSignal.timeout` and `AbortSignal.any` weakly, so a garbage
 * collection can cancel their timeout. The timer here is held strongly.
 */
export function withTimeout<T>(ms: number, signal: Signal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const clear = (): void => {
      clearTimeout(timer);
      stopWatching();
    };
    const fail = (error: Error): void => {
      clear();
      reject(error);
    };
    const giveUp = (): void => {
      fail(signal?.aborted ? (signal.reason as Error) : new DOMException(`No whole answer came within ${ms} ms.`, "TimeoutError"));
    };
    const timer = setTimeout(giveUp, Math.min(ms, longestTimerMs));
    const stopWatching = onAbort(signal, giveUp);
    if (signal?.aborted) giveUp();
    work.then((value) => {
      clear();
      resolve(value);
    }, fail);
  });
}
