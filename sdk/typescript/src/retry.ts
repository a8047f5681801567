import { Attempt } from "./attempt.js";
import type { Batcher } from "./batcher.js";
import { OrderlockError, UnknownOutcomeError } from "./errors.js";
import { isOutage, rulesOutEveryAttempt } from "./outcome.js";
import { sleep, withTimeout } from "./timers.js";
import type { Config } from "./types.js";
import { type Answer, isWrite, type Outgoing, type Wire } from "./wire.js";

export type Policy = Wire & Required<Pick<Config, "attempts" | "maxDelayMs">> & { batcher: Batcher | undefined };

const firstDelayMs = 100;

/**
 * Sends a request again, byte for byte and under one idempotency key, while its failure is one
 * that may pass. A version conflict is not such a failure. Only the first attempt shares a bulk, so
 * that a call which breaks one cannot fail the others twice.
 */
export async function send(request: Outgoing, policy: Policy): Promise<Answer> {
  request.signal?.throwIfAborted();
  const writes = isWrite(request);
  // The caller's own bulk takes no key, and its entries may lack theirs, so it is not safe to repeat.
  const isBulk = request.url.endsWith("/bulk");
  const key = writes && !isBulk ? request.headers.get("Idempotency-Key") || randomKey() : "";
  if (key) request.headers.set("Idempotency-Key", key);
  const attempts = isBulk ? 1 : policy.attempts;

  let inDoubt = false; // whether an attempt so far may have been applied, or may still be
  for (let count = 1; ; count++) {
    const attempt = new Attempt(request, policy);
    if (count > 1 || !policy.batcher?.take(attempt)) void attempt.sendAlone();
    try {
      const answer = await withTimeout(policy.timeoutMs, request.signal, attempt.answer);
      attempt.end();
      return answer;
    } catch (error) {
      attempt.end(error);
      inDoubt = (inDoubt || attempt.inDoubt) && !rulesOutEveryAttempt(error, request);
      if (count < attempts && shouldResend(error, inDoubt)) {
        await sleep(Math.min(delay(count, error), policy.maxDelayMs), request.signal);
        if (!request.signal?.aborted) continue;
      }
      const cause: unknown = request.signal?.aborted ? request.signal.reason : error;
      throw inDoubt && writes ? new UnknownOutcomeError(key, cause) : cause;
    }
  }
}

/** Whether the failure may pass. After a lost attempt, the lock behind a "busy" may be that attempt's own. */
function shouldResend(error: unknown, inDoubt: boolean): boolean {
  if (!(error instanceof OrderlockError)) return true;
  return isOutage(error) || error.code === "serialization_failure" || (inDoubt && error.code === "busy");
}

/** Has jitter, so that callers who failed together do not return together. */
function delay(attempt: number, error: unknown): number {
  const backoff = (firstDelayMs * 2 ** (attempt - 1) * (1 + Math.random())) / 2;
  return Math.max(backoff, error instanceof OrderlockError ? error.retryAfterMs : 0);
}

/** Browsers offer `randomUUID` only to pages on HTTPS. */
function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
