/** @import { Caller, Order, Page, Problem } from "../types.js" */

/**
 * @typedef {{method: string, path: string, body?: unknown, ifMatch?: string, lease?: string, keepalive?: boolean, dryRun?: boolean}} Request
 * @typedef {Request & {key: string, madeAt: number}} Write
 * @typedef {{status: number, body: any, replayed: boolean}} Answer A replayed answer tells how things were, not how they are.
 * @typedef {{signal?: AbortSignal, onSilence?: () => void}} Waiting `onSilence` is called after each try that settles nothing.
 * @typedef {Waiting & {lease?: string, waitSeconds?: number}} ReadOptions `waitSeconds` is how long the server may hold a long poll.
 * @typedef {{method: string, path: string, ifMatch?: string, status: number, etag?: string}} Exchange
 */

/** In milliseconds: the pause before each try, and how long it may take. A write repeats the last until it is answered. */
const tries = [{ delay: 0, timeout: 8000 }, { delay: 250, timeout: 15_000 }, { delay: 1000, timeout: 15_000 }, { delay: 2000, timeout: 45_000 }];

/** The server keeps a key for 24 hours, after which a repeat would run as a new request. */
const keyLifetime = 23 * 60 * 60 * 1000;

/** The server makes these refusals before it looks up the Idempotency-Key, so they say nothing of an earlier copy. */
const earlyRefusals = ["unauthenticated", "malformed_request", "too_large"];

/** Gives a request its Idempotency-Key, and copies it so that every resend is the same. @param {Request} request @returns {Write} */
export const keyed = (request) => ({ ...structuredClone(request), key: uuid(), madeAt: Date.now() });

/** A request that was refused, or never answered. */
export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** The API, as one key sees it. */
export class Client {
  /** @type {Caller} */
  caller = { actor: "", role: "reader" };
  /** @type {(exchange: Exchange) => void} */
  observe = () => {};

  /** @param {string} token */
  constructor(token) {
    this.token = token;
  }

  /** @param {string} token */
  static async signIn(token) {
    const client = new Client(token);
    client.caller = await client.read("/me");
    return client;
  }

  get writes() {
    return this.caller.role !== "reader";
  }

  /**
   * @param {string} path @param {ReadOptions} options
   * @returns {Promise<any>} The body. Anything but success throws a Refusal.
   */
  async read(path, { lease, signal, onSilence, waitSeconds = 0 } = {}) {
    for (const { delay, timeout } of tries.slice(0, -1)) {
      if (delay) await pause(delay);
      const answer = await this.#send({ method: "GET", path, lease }, timeout + waitSeconds * 1000, signal);
      if (answer) return accepted(answer).body;
      signal?.throwIfAborted();
      onSilence?.();
    }
    throw new Refusal({ code: "unavailable", detail: "The server did not answer. It is safe to try again." });
  }

  /**
   * Reads `count` items of a list, or all that remain. Any page may end early, and only a null cursor ends the list.
   * @param {string} path @param {Record<string, string>} parameters @param {number} count @param {ReadOptions} [options]
   * @returns {Promise<Page<any>>}
   */
  async list(path, parameters, count, options) {
    const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
    const items = [];
    for (;;) {
      if (count < Infinity) query.set("limit", String(count - items.length));
      /** @type {Page<unknown>} */
      const { items: more, next_cursor } = await this.read(`${path}?${query}`, options);
      items.push(...more);
      if (next_cursor === null || items.length >= count) return { items, next_cursor };
      query.set("cursor", next_cursor);
    }
  }

  /**
   * Sends a write, and resends it unchanged until an answer settles it. Anything but success throws a Refusal.
   * Its code is `outcome_unknown` if the write may have been applied, and asking further was stopped or cannot help.
   * @param {Write} write @param {Waiting & {sentBefore?: boolean}} options
   */
  async write(write, { signal, onSilence, sentBefore = false } = {}) {
    for (let i = 0; ; i++) {
      const { delay, timeout } = tries[Math.min(i, tries.length - 1)];
      if (delay) await pause(delay);
      if (signal?.aborted) throw outcomeUnknown("The console has stopped asking.");
      if (Date.now() - write.madeAt > keyLifetime) throw outcomeUnknown("It is too late to ask the server.");
      const answer = await this.#send(write, timeout, signal);
      const resent = sentBefore || i > 0;
      if (answer && resent && earlyRefusals.includes(answer.body?.code)) throw outcomeUnknown(answer.body.detail);
      if (answer && settles(answer, resent)) return accepted(answer);
      if (!signal?.aborted) onSilence?.();
    }
  }

  /**
   * Asks what a patch would make of an order, and writes nothing. Returns nothing if the patch is refused, if the
   * order has changed since, or if no answer comes.
   * @param {Order} order @param {object} patch @param {string | undefined} lease @param {AbortSignal} signal
   * @returns {Promise<Order | undefined>}
   */
  async preview({ id, etag }, patch, lease, signal) {
    const body = { base_etag: etag, patch, dry_run: true };
    // A cut of a paid order has totals too, although saving it is refused.
    const request = { method: "POST", path: `/orders/${id}/merge?allow_refund_due=true`, body, ifMatch: etag, lease, dryRun: true };
    const answer = await this.#send(request, tries[0].timeout, signal);
    return answer?.status === 200 ? answer.body : undefined;
  }

  /** Releases a lease that nobody will use. Nobody waits for the outcome, since at worst the lease expires. @param {number} id */
  abandonLease(id) {
    this.write(keyed({ method: "DELETE", path: `/leases/${id}`, keepalive: true })).catch(() => {});
  }

  /**
   * Makes one try. Returns nothing if no whole answer came in time, or if the server or a proxy failed.
   * @param {Request & {key?: string}} request @param {number} timeout @param {AbortSignal} [stop]
   * @returns {Promise<Answer | undefined>}
   */
  async #send({ method, path, body, ifMatch, lease, key, keepalive, dryRun }, timeout, stop) {
    const headers = new Headers({ Authorization: `Bearer ${this.token}` });
    if (body) headers.set("Content-Type", "application/json");
    if (ifMatch) headers.set("If-Match", ifMatch);
    if (lease) headers.set("Lease-Token", lease);
    if (key) headers.set("Idempotency-Key", key);
    const signal = AbortSignal.any([AbortSignal.timeout(timeout), ...(stop ? [stop] : [])]);
    try {
      const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal, keepalive, cache: "no-store" });
      const { status } = response;
      const content = await bodyOf(response);
      if (!dryRun) this.observe({ method, path, ifMatch, status, etag: response.headers.get("ETag") ?? content?.current_etag });
      return status >= 500 ? undefined : { status, body: content, replayed: response.headers.has("Idempotent-Replayed") };
    } catch {
      return undefined;
    }
  }
}

/** A proxy refuses in words of its own, so its refusal is made into a problem. @param {Response} response */
async function bodyOf(response) {
  if (response.status === 204) return null;
  if (response.ok || response.headers.get("Content-Type")?.startsWith("application/problem+json")) return response.json();
  return { code: "proxy", detail: `A proxy refused the request with status ${response.status}.` };
}

/** @param {Answer} answer */
function accepted(answer) {
  if (answer.status >= 400) throw new Refusal(answer.body);
  return answer;
}

/**
 * Whether an answer is the last word on a write. `busy` is not: the lock may be held by an earlier copy of
 * this very write, even on the first try, since a browser resends by itself when a reused connection breaks.
 * @param {Answer} answer @param {boolean} resent
 */
function settles({ status, body }, resent) {
  if (status < 400) return true;
  if (body.code === "proxy") return !resent && status !== 408 && status !== 429; // it knows nothing of earlier copies
  return body.code !== "busy" && body.code !== "serialization_failure";
}

/** @param {string} reason */
function outcomeUnknown(reason) {
  return new Refusal({ code: "outcome_unknown", detail: `${reason} It is not known whether this went through, so check before you enter it again.` });
}

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** A version 4 UUID. Browsers withhold crypto.randomUUID from plain HTTP on a LAN. */
export function uuid() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}
