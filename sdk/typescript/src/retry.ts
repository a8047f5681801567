import { OrderlockError, refusal, UnknownOutcomeError } from "./errors.js";
import { mayHaveApplied, rulesOutEveryAttempt } from "./outcome.js";
import { guard } from "./stream.js";
import { sleep, withTimeout } from "./timers.js";
import type { Config } from "./types.js";

type Policy = Required<Pick<Config, "fetch" | "attempts" | "timeoutMs" | "maxDelayMs">>;

const firstDelayMs = 100;

/**
 * Sends a request again, byte for byte and under one idempotency key, while its failure is one
 * that may pass. A version conflict is not such a failure.
 */
export async function send(request: Request, policy: Policy): Promise<Response> {
  const { url, method, headers } = request;
  const { fetch, attempts, timeoutMs, maxDelayMs } = policy;
  const writes = method !== "GET" && method !== "HEAD";
  const key = headers.get("Idempotency-Key") || randomKey();
  if (writes) headers.set("Idempotency-Key", key);
  const body = writes ? (await request.text()) || null : null;
  request.signal.throwIfAborted();

  const once = async (signal: AbortSignal): Promise<Response> => {
    // A redirect can turn a write into a GET, whose 200 would pass for a save.
    const response = await fetch(url, { method, headers, body, signal, redirect: "manual" });
    if (writes || !response.ok || !response.body || !new URL(url).pathname.endsWith("/export")) return whole(response, writes);
    return new Response(guard(response.body, request, timeoutMs), response);
  };

  let inDoubt = false; // whether an attempt so far may have been applied, or may still be
  for (let attempt = 1; ; attempt++) {
    try {
      // The signal follows the caller's only while its request is reachable, so it is read from there each time.
      return await withTimeout(timeoutMs, request.signal, once);
    } catch (error) {
      inDoubt = (inDoubt || mayHaveApplied(error)) && !rulesOutEveryAttempt(error, request);
      if (attempt < attempts && shouldResend(error, inDoubt)) {
        await sleep(Math.min(delay(attempt, error), maxDelayMs), request.signal);
        if (!request.signal.aborted) continue;
      }
      const cause: unknown = request.signal.aborted ? request.signal.reason : error;
      throw inDoubt && writes ? new UnknownOutcomeError(key, cause) : cause;
    }
  }
}

/** Reads the whole answer, so that one which is cut short counts as lost. */
async function whole(response: Response, writes: boolean): Promise<Response> {
  const body = await response.arrayBuffer();
  const text = (): string => new TextDecoder().decode(body);
  if (!response.ok && response.status !== 304) throw refusal(response, text());
  // A proxy can pass on half of a body as if it were whole.
  if (writes && response.status !== 204) JSON.parse(text());
  return new Response(body.byteLength > 0 ? body : null, response);
}

/** Whether the failure may pass. After a lost attempt, the lock behind a "busy" may be that attempt's own. */
function shouldResend(error: unknown, inDoubt: boolean): boolean {
  if (!(error instanceof OrderlockError)) return true;
  return [502, 503, 504].includes(error.status) || error.code === "serialization_failure" || (inDoubt && error.code === "busy");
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
