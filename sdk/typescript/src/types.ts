import type { Client } from "openapi-fetch";
import type { components, paths } from "./schema.js";

export type Api = Client<paths>;
export type Schemas = components["schemas"];
export type Order = Schemas["Order"];
export type Customer = Schemas["Customer"];
export type Problem = Schemas["Problem"];

/** The aggregates: what is read, what creates one, and what patches one. */
export interface Kinds {
  order: { value: Order; create: Schemas["OrderCreate"]; patch: Schemas["OrderPatch"] };
  customer: { value: Customer; create: Schemas["CustomerCreate"]; patch: Schemas["CustomerPatch"] };
}
export type Kind = keyof Kinds;

/** Computes a patch from the current version. It may run several times, and ends the update by throwing. */
export type Edit<K extends Kind> = (current: Kinds[K]["value"]) => Kinds[K]["patch"] | Promise<Kinds[K]["patch"]>;

export interface Config {
  url: string;
  token: string;
  /** The user for whom a delegate key acts. */
  onBehalfOf?: string;
  /** The global `fetch` unless given. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** How often a request is sent at most: 5 unless given. */
  attempts?: number;
  /** How often `update` runs its function at most: 100 unless given. */
  updateAttempts?: number;
  /** Bounds each attempt: one minute unless given. */
  timeoutMs?: number;
  /** Bounds each pause between attempts: 5 seconds unless given. */
  maxDelayMs?: number;
}

export interface Options {
  /** Your own idempotency key, so that a write is applied once even if your program restarts. */
  key?: string;
  /**
   * Lets a write to an order leave a negative balance, as an overpayment or a cut of a paid order
   * does. If the write meets a conflict, the conflict's `merge` and `resolve` allow it too.
   */
  allowRefundDue?: boolean;
  signal?: AbortSignal;
}

export interface FollowOptions {
  /** A `next_cursor`, or `now`. Without it the feed starts at the beginning. */
  after?: string;
  order_id?: number;
  limit?: number;
  signal?: AbortSignal;
}
