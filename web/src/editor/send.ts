// Sends a write through the SDK, which resends it under one key. All that is added here is when to call it unknown.
import { ConflictError, type Orderlock, OrderlockError, UnknownOutcomeError } from "@orderlock/sdk";
import { type Doc, kindOf } from "../form/shapes.js";
import { type Clerk, collectionOf } from "../session/clerk.js";
import { briefLeaseSeconds } from "./lease.js";
import { lastVersion } from "./look.js";
import type { Attempt, Transition } from "./state.js";
import { type Applied, applied, refused } from "./writes.js";
import { refusalOf } from "./errors.js";

const firstTimeoutMs = 8000;
/** The server gives an erasure this long. */
const longestTimeoutMs = 10 * 60_000;

/** Asks for the outcome of one attempt, as often as it takes. */
export class Sender {
  /** Whether the key has stopped working. The sign-in ends only once the editor knows what that means for the attempt. */
  unauthenticated = false;
  #timeoutMs: number;
  /** Whether a copy may have reached the server without its answer coming back. */
  #inDoubt: boolean;

  constructor(private readonly clerk: Clerk, private readonly doc: Doc, private readonly attempt: Attempt) {
    this.#timeoutMs = attempt.request.op === "erase" ? longestTimeoutMs : firstTimeoutMs;
    this.#inDoubt = attempt.status !== "sending";
  }

  /** Returns how the attempt ended, or nothing if that is not known yet. */
  async ask(signal: AbortSignal): Promise<Transition | undefined> {
    try {
      const sdk = this.clerk.client({ timeoutMs: this.#timeoutMs, attempts: 2, on401: () => (this.unauthenticated = true) });
      return applied(await send(sdk, this.doc, this.attempt, signal));
    } catch (error) {
      this.#inDoubt ||= error instanceof UnknownOutcomeError;
      const cause = error instanceof UnknownOutcomeError ? error.cause : error;
      if (cause instanceof OrderlockError && this.#isFinal(cause)) {
        return refused(refusalOf(cause), cause instanceof ConflictError ? (cause as ConflictError).current.value : cause.problem?.current);
      }
      // On a slow line, a large order may need longer.
      if (cause instanceof DOMException && cause.name === "TimeoutError") this.#timeoutMs = Math.min(2 * this.#timeoutMs, longestTimeoutMs);
      this.#inDoubt = true;
      return undefined;
    }
  }

  /**
   * The server looks for a key's receipt before it refuses for any reason but the caller's identity, so its
   * refusal means that no copy has been applied. One that arrives later still has to pass If-Match.
   */
  #isFinal({ code, status }: OrderlockError): boolean {
    if (status >= 500 || [408, 429].includes(status) || code === "busy" || code === "serialization_failure") return false;
    return !this.#inDoubt || (code !== undefined && code !== "unauthenticated" && code !== "forbidden");
  }
}

async function send(sdk: Orderlock, doc: Doc, { request, key, leaseToken }: Attempt, signal: AbortSignal): Promise<Applied> {
  const all = collectionOf(sdk, kindOf(doc));
  const at = (etag: string) => (leaseToken ? all.under(leaseToken) : all).at(doc.id, etag);
  const options = { key, signal, allowRefundDue: "allowRefundDue" in request && request.allowRefundDue };
  const headers = { "Idempotency-Key": key };

  switch (request.op) {
    case "create":
      return { doc: (await all.create(request.body as Parameters<typeof all.create>[0], options)).value };
    case "save":
      return { doc: (await at(request.etag).save(request.patch, options)).value };
    case "merge":
      return { doc: (await at(request.etag).merge(request.patch, { ...options, choices: request.choices })).value };
    case "transact":
      return { doc: (await sdk.api.POST("/transactions", { body: { writes: request.writes }, headers, signal })).data?.results.at(-1)?.body };
    case "undo":
      return { doc: (await at(request.etag).revert(request.revision, { ...options, resolutions: request.resolutions })).value };
    case "delete":
      await at(request.etag).delete(options);
      return {};
    case "erase": {
      if (request.etag === undefined) await all.eraseDeleted(doc.id, options);
      const erased = request.etag === undefined ? undefined : await at(request.etag).erase(options);
      return { doc: erased?.value ?? (await lastVersion(all, doc.id, signal)) };
    }
    case "lease":
      return { lease: (await all.lease(doc.id, { ttl_seconds: briefLeaseSeconds }, options))[0].held };
    case "release":
      await sdk.api.DELETE("/leases/{id}", { params: { path: { id: request.lease } }, headers, signal });
      return {};
  }
}
