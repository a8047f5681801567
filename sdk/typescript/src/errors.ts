import type { Problem } from "./types.js";

/** A refusal. It has no `problem` if it came from something else than Orderlock, such as a proxy. */
export class OrderlockError extends Error {
  override name = "OrderlockError";
  readonly code: Problem["code"] | undefined;
  /** The rule behind a `rule_violation`. Its amounts, such as `balance`, are members of `problem`. */
  readonly rule: string | undefined;

  constructor(
    readonly status: number,
    readonly problem?: Problem,
    /** How long the server asked the caller to wait, as for a lease. */
    readonly retryAfterMs = 0,
  ) {
    super(problem?.detail ?? `The answer was HTTP ${status}.`);
    this.code = problem?.code;
    this.rule = problem?.rule;
  }
}

/**
 * A write may or may not have been applied. To settle it, make the same call again with this `key`.
 * `cause` is how the last attempt ended, which says nothing about the earlier ones.
 * After your own call of `/bulk` the key is empty, because only its entries have keys.
 */
export class UnknownOutcomeError extends Error {
  override name = "UnknownOutcomeError";

  constructor(
    readonly key: string,
    cause: unknown,
  ) {
    super(key ? `The write with key ${key} may have been applied.` : "The entries of the bulk may have been applied.", { cause });
  }
}

/** The `key` of an `update` belongs to a write that has been applied. */
export class AlreadyAppliedError extends Error {
  override name = "AlreadyAppliedError";

  constructor() {
    super("A write with this key has already been applied.");
  }
}

/** An export ended before its last order. Start it again. */
export class BrokenExportError extends Error {
  override name = "BrokenExportError";

  constructor(cause: unknown) {
    super("The export broke off.", { cause });
  }
}

export function refusal({ status, headers }: Response, problem: Problem | undefined): OrderlockError {
  return new OrderlockError(status, problem, 1000 * (Number(headers.get("Retry-After")) || 0));
}
