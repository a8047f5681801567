import type { Attempt } from "./attempt.js";
import type { Endpoint } from "./endpoint.js";
import { OrderlockError } from "./errors.js";
import { isOutage, mayHaveApplied } from "./outcome.js";
import { EntryAnswer, Results } from "./results.js";
import type { Problem, Schemas } from "./types.js";
import { start, whole, type Wire } from "./wire.js";

/** A call, and its request as the JSON of an entry. */
export interface Queued {
  attempt: Attempt;
  entry: string;
}

/** A bulk that takes longer may hang, or hold one slow entry. Its calls are then sent alone as well. */
const patienceMs = 2000;

/** Sends calls as one `POST /bulk`, and gives each its result. It never rejects, but returns a refusal of the whole bulk. */
export async function sendBulk(calls: Queued[], endpoint: Endpoint, wire: Wire): Promise<OrderlockError | undefined> {
  const attempts = calls.map(({ attempt }) => attempt);
  const controller = new AbortController();
  const late = setTimeout(() => {
    for (const attempt of attempts) void attempt.sendAlone();
  }, patienceMs);
  let waiting = attempts.length;
  const abortAfterLast = (): void => {
    if (--waiting > 0) return;
    clearTimeout(late);
    controller.abort();
  };
  for (const attempt of attempts) {
    attempt.departed();
    attempt.onEnd = abortAfterLast;
  }

  try {
    const headers = new Headers({ ...endpoint.identity, "Content-Type": "application/json" });
    const request = { url: `${endpoint.base}/bulk`, method: "POST", headers, body: `{"requests":[${calls.map(({ entry }) => entry).join()}]}` };
    const results = new Results(await whole(request, await start(request, wire, controller.signal)), calls.length);
    results.list.forEach((result, index) => {
      const attempt = attempts[index] as Attempt;
      if (result.status < 400) attempt.succeeded(new EntryAnswer(results, index, result));
      else refuse(attempt, result);
    });
    return undefined;
  } catch (error) {
    // An outage would have met each call alone too. Any other refusal may be about one entry, or about bulks.
    const refusal = error instanceof OrderlockError && !isOutage(error) ? error : undefined;
    for (const attempt of attempts) {
      if (refusal) attempt.turnedAway(mayHaveApplied(refusal));
      else attempt.failed(error);
    }
    return refusal;
  } finally {
    clearTimeout(late);
    for (const attempt of attempts) attempt.onEnd = undefined;
  }
}

function refuse(attempt: Attempt, { status, body, retry_after }: Schemas["BulkResult"]): void {
  const error = new OrderlockError(status, body as Problem | undefined, 1000 * (retry_after ?? 0));
  // An entry waits only briefly for a lock.
  if (error.code === "busy") attempt.turnedAway(mayHaveApplied(error));
  else attempt.failed(error);
}
