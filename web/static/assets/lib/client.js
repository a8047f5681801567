/** @import { Caller, Problem } from "../types.js" */

/**
 * @typedef {{body?: unknown, ifMatch?: string, lease?: string, signal?: AbortSignal, keepalive?: boolean}} Options
 * @typedef {{method: string, path: string, ifMatch?: string, status: number, etag?: string}} Exchange
 */

const retryDelays = [250, 1000];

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
  /**
   * The idempotency key of each write not yet known to be saved. Trying again
   * reuses it, so that a payment whose answer was lost is not recorded twice.
   * @type {Map<string, string>}
   */
  #pendingKeys = new Map();

  /** @param {string} token */
  constructor(token) {
    this.token = token;
  }

  /** @param {string} token */
  static async signIn(token) {
    const client = new Client(token);
    client.caller = await client.send("GET", "/me");
    return client;
  }

  get writes() {
    return this.caller.role !== "reader";
  }

  /**
   * @param {string} method @param {string} path @param {Options} options
   * @returns {Promise<any>} The body. Anything but success throws a Refusal.
   */
  async send(method, path, options = {}) {
    const route = `${method} ${path}`;
    const key = method === "GET" ? undefined : (this.#pendingKeys.get(route) ?? uuid());
    if (key) this.#pendingKeys.set(route, key);
    for (const delay of [...retryDelays, 0]) {
      const answer = await this.#attempt(method, path, key, options);
      if (answer) {
        // A refusal leaves the key free, and an earlier attempt may still be running under it.
        if (answer.ok || answer.body.code === "idempotency_key_reused") this.#pendingKeys.delete(route);
        if (answer.ok) return answer.body;
        throw new Refusal(answer.body);
      }
      options.signal?.throwIfAborted();
      await pause(delay);
    }
    throw new Refusal({ code: "unavailable", detail: "The server did not answer. It is safe to try again." });
  }

  /**
   * Returns nothing if the outcome is unknown.
   * @param {string} method @param {string} path @param {string | undefined} key @param {Options} options
   */
  async #attempt(method, path, key, { body, ifMatch, lease, signal, keepalive }) {
    const headers = new Headers({ Authorization: `Bearer ${this.token}` });
    if (body) headers.set("Content-Type", "application/json");
    if (ifMatch) headers.set("If-Match", ifMatch);
    if (lease) headers.set("Lease-Token", lease);
    if (key) headers.set("Idempotency-Key", key);
    try {
      const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal, keepalive, cache: "no-store" });
      const answer = response.status === 204 ? null : await response.json();
      this.observe({ method, path, ifMatch, status: response.status, etag: response.headers.get("ETag") ?? answer?.current_etag });
      return response.status >= 500 ? undefined : { ok: response.ok, body: answer };
    } catch {
      return undefined;
    }
  }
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
