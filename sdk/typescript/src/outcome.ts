import { OrderlockError } from "./errors.js";
import type { Problem } from "./types.js";

/** Refusals whose reason cannot pass. A lease can end, and a rule can be met a moment later. */
const permanent: (Problem["code"] | undefined)[] = [
  "version_conflict",
  "deleted",
  "idempotency_key_reused",
  "malformed_request",
  "method_not_allowed",
  "too_large",
  "unsupported_media_type",
  "precondition_required",
];

/** Whether the attempt that ended in `error` may itself have been applied. */
export function mayHaveApplied(error: unknown): boolean {
  if (!(error instanceof OrderlockError)) return true;
  // A 408 without a problem is a proxy's, which may have passed the request on.
  if (error.status === 408 && !error.code) return true;
  // Unlike Node, a browser resends a request unseen when a reused connection breaks. The lock
  // behind a "busy" may then be the first copy's own. Only pages and their workers have `location`.
  return error.status >= 500 || (error.code === "busy" && "location" in globalThis);
}

/**
 * Whether a refusal proves that no earlier attempt was applied or ever will be. The server answers
 * with the key's receipt if it has one, but an earlier attempt may still be on its way.
 */
export function rulesOutEveryAttempt(error: unknown, request: Pick<Request, "headers">): boolean {
  if (!(error instanceof OrderlockError)) return false;
  if (error.code !== "invalid") return permanent.includes(error.code);
  // Under If-Match every attempt edits the same version and gets the same result, except that a
  // missing customer can be created meanwhile.
  return request.headers.has("If-Match") && !error.problem?.errors?.some(({ path }) => path.endsWith("/customer_id"));
}

/** Whether the server, or a gateway before it, says that it cannot serve now. */
export function isOutage({ status }: OrderlockError): boolean {
  return [502, 503, 504].includes(status);
}
