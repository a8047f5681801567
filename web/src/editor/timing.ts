/** Waits for `ms`, or until the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal.aborted ? 0 : ms);
    signal.addEventListener("abort", end);
  });
}

type Work = (ended: AbortSignal) => Promise<unknown>;

/** Background work, of which at most one piece runs at a time. */
export class Job {
  #inputs: unknown[] | undefined;
  #current: AbortController | undefined;

  /** Keeps work going for these inputs. Work for other inputs is aborted, and so is any if there are none. */
  keep(inputs: unknown[] | undefined, work?: Work): void {
    if (inputs && this.#inputs?.every((input, i) => input === inputs[i])) return;
    this.#inputs = inputs;
    this.#current?.abort();
    if (inputs && work) void this.run(work);
  }

  /** Starts work in place of any other. It begins after the caller has returned, so that it may change what the caller reads. */
  async run(work: Work): Promise<void> {
    this.#current?.abort();
    const { signal } = (this.#current = new AbortController());
    await Promise.resolve();
    if (!signal.aborted) await work(signal);
  }
}

/** Cuts a wait short. A ring while nobody waits cuts the next one short. */
export class Bell {
  #rung = new AbortController();

  ring(): void {
    this.#rung.abort();
  }

  async wait(ms: number, ended: AbortSignal): Promise<void> {
    await pause(ms, AbortSignal.any([ended, this.#rung.signal]));
    this.#rung = new AbortController();
  }
}
