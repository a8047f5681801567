import { mayHaveApplied, rulesOutEveryAttempt } from "./outcome.js";
import { type Answer, isWrite, type Outgoing, sendOnce, type Wire } from "./wire.js";

/**
 * One attempt of a call. A copy of its request may travel in a bulk, alone, or both ways at once,
 * under one idempotency key. The first success is its answer. A failure is its answer only if no
 * other copy can still be applied.
 */
export class Attempt {
  readonly answer: Promise<Answer>;
  /** Is called when the caller has stopped waiting. */
  onEnd: (() => void) | undefined;
  readonly #wire: Wire;
  #resolve!: (answer: Answer) => void;
  #reject!: (error: unknown) => void;
  #ended = false;
  #unansweredCopies = 0;
  #lostCopy = false;
  #failure: unknown;
  #wentAlone = false;
  /** Is set while the lone copy is on its way. */
  #lone: AbortController | undefined;

  constructor(
    readonly request: Outgoing,
    wire: Wire,
  ) {
    this.#wire = wire;
    this.answer = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  /** Whether a copy may have been applied, or may still be. */
  get inDoubt(): boolean {
    return this.#lostCopy || this.#unansweredCopies > 0;
  }

  /** Whether the caller still waits. An abort counts at once, before the caller has ended the attempt. */
  get wanted(): boolean {
    return !this.#ended && !this.request.signal?.aborted;
  }

  /** Sends the request as itself, unless it has gone so already. The promise never rejects. */
  async sendAlone(): Promise<void> {
    if (this.#wentAlone || !this.wanted) return;
    this.#wentAlone = true;
    this.#lone = new AbortController();
    this.departed();
    try {
      this.succeeded(await sendOnce(this.request, this.#wire, this.#lone.signal));
    } catch (error) {
      this.failed(error);
    }
    this.#lone = undefined;
  }

  departed(): void {
    this.#unansweredCopies++;
  }

  succeeded(answer: Answer): void {
    this.#resolve(answer);
  }

  failed(error: unknown): void {
    this.#returned(mayHaveApplied(error));
    this.#failure = error;
    if (this.#unansweredCopies === 0 || !isWrite(this.request) || rulesOutEveryAttempt(error, this.request)) this.#reject(error);
  }

  /** The copy in a bulk got no answer that it would have got alone, so the lone copy decides. */
  turnedAway(inDoubt: boolean): void {
    this.#returned(inDoubt);
    if (!this.#wentAlone) void this.sendAlone();
    else if (this.#unansweredCopies === 0) this.#reject(this.#failure);
  }

  /** Stops whatever is still on its way for this attempt alone. */
  end(reason?: unknown): void {
    this.#ended = true;
    this.#lone?.abort(reason);
    this.onEnd?.();
  }

  #returned(inDoubt: boolean): void {
    this.#unansweredCopies--;
    this.#lostCopy ||= inDoubt;
  }
}
