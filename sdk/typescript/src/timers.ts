/** `setTimeout` would fire at once after a longer delay. */
const longestTimerMs = 2 ** 31 - 1;

/** Waits for `ms`, or until the signal aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : Math.min(ms, longestTimerMs));
    signal?.addEventListener("abort", end);
  });
}

/**
 * Runs `work` until it ends, `ms` have passed or the signal aborts.
 *
 * Node 20 holds the signals of `AbortSignal.timeout` and `AbortSignal.any` weakly, so a garbage
 * collection can cancel their timeout. The timer here is held strongly, and ends the wait even if
 * `work` misses the abort.
 */
export async function withTimeout<T>(ms: number, signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const controller = new AbortController();
  const aborted = new Promise<never>((_, reject) => {
    controller.signal.addEventListener("abort", () => {
      reject(controller.signal.reason as Error);
    });
  });
  const abort = (): void => {
    controller.abort(signal.aborted ? signal.reason : new DOMException(`No whole answer came within ${ms} ms.`, "TimeoutError"));
  };
  const timer = setTimeout(abort, Math.min(ms, longestTimerMs));
  signal.addEventListener("abort", abort);
  try {
    return await Promise.race([aborted, work(controller.signal)]);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
  }
}
