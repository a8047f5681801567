import { OrderlockError, refusal, UnknownOutcomeError } from "./errors.js";
import type { Config } from "./types.js";

type Policy = Required<Pick<Config, "fetch" | "attempts" | "timeoutMs" | "maxDelayMs">>;

const firstDelayMs = 100;
/** Refusals that leave open whether an earlier attempt was applied. */
const inconclusive = [undefined, "unauthenticated", "forbidden", "request_timeout", "busy", "serialization_failure", "internal"];

/**
 * Sends a request again, byte for byte and under one idempotency key, while its failure is one
 * that may pass. A version conflict is not such a failure.
 */
export async function send(request: Request, policy: Policy): Promise<Response> {
  const { url, method, headers, signal } = request;
  const { fetch, attempts, timeoutMs, maxDelayMs } = policy;
  signal.throwIfAborted();
  const writes = method !== "GET" && method !== "HEAD";
  if (writes && !headers.get("Idempotency-Key")) headers.set("Idempotency-Key", randomKey());
  const body = writes ? (await request.text()) || null : null;

  let inDoubt = false; // whether an attempt so far may have been applied
  for (let attempt = 1; ; attempt++) {
    try {
      const bounded = AbortSignal.any([request.signal, AbortSignal.timeout(timeoutMs)]);
      // A redirect can turn a write into a GET, whose 200 would pass for a save.
      return await whole(await fetch(url, { method, headers, body, signal: bounded, redirect: "manual" }));
    } catch (error) {
      const code = error instanceof OrderlockError ? error.code : undefined;
      inDoubt = unanswered(error) || (inDoubt && inconclusive.includes(code));
      // After a lost attempt, the lock behind a "busy" may be that attempt's own.
      const passing = unanswered(error) || code === "serialization_failure" || (inDoubt && code === "busy");
      if (passing && attempt < attempts) {
        await pause(Math.min(delay(attempt, error), maxDelayMs), signal);
        if (!signal.aborted) continue;
      }
      const cause: unknown = signal.aborted ? signal.reason : error;
      const key = headers.get("Idempotency-Key");
      throw inDoubt && key ? new UnknownOutcomeError(key, cause) : cause;
    }
  }
}

/** Reads the whole answer, so that one which is cut short counts as lost. */
async function whole(response: Response): Promise<Response> {
  const body = await response.arrayBuffer();
  if (!response.ok && response.status !== 304) throw refusal(response, new TextDecoder().decode(body));
  return new Response(body.byteLength > 0 ? body : null, response);
}

/** Whether the network, a gateway or the database failed. */
function unanswered(error: unknown): boolean {
  return !(error instanceof OrderlockError) || [502, 503, 504].includes(error.status);
}

/** Has jitter, so that callers who failed together do not return together. */
function delay(attempt: number, error: unknown): number {
  const backoff = (firstDelayMs * 2 ** (attempt - 1) * (1 + Math.random())) / 2;
  return Math.max(backoff, error instanceof OrderlockError ? error.retryAfterMs : 0);
}

function pause(ms: number, signal: AbortSignal): Promise<void> {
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

/** Browsers offer `randomUUID` only to pages on HTTPS. */
function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
