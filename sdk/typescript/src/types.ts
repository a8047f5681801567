import type { Client } from "openapi-fetch";
import type { components, paths } from "./schema.js";

export type Api = Client<paths>;
/** The part of `Api` that the collections call. */
export type Calls = Pick<Api, "GET" | "POST" | "PATCH" | "DELETE">;
export type Schemas = components["schemas"];
export type Order = Schemas["Order"];
export type Customer = Schemas["Customer"];
export type Problem = Schemas["Problem"];

/** The aggregates: what is read, what creates one, what patches one, what a list shows, and what chooses among them. */
export interface Kinds {
  order: { value: Order; create: Schemas["OrderCreate"]; patch: Schemas["OrderPatch"]; summary: Schemas["OrderSummary"]; filter: OrderFilter };
  customer: { value: Customer; create: Schemas["CustomerCreate"]; patch: Schemas["CustomerPatch"]; summary: Schemas["CustomerSummary"]; filter: CustomerFilter };
}
export type Kind = keyof Kinds;

/** A `Date`, a time in RFC 3339, or a date such as `2027-01-02`, which means midnight UTC. */
export type Time = Date | string;

type Query<Path extends keyof paths> = paths[Path] extends { get: { parameters: { query?: infer Q } } } ? NonNullable<Q> : never;
type OrderTime = "placed_from" | "placed_before" | "modified_from";

/** The parameters of `GET /orders`, which combine. `limit` is the size of a page, and not of the list. */
export type OrderFilter = Omit<Query<"/orders">, "cursor" | "include" | OrderTime> & Partial<Record<OrderTime, Time>>;
/** The parameters of `GET /customers`, which combine. `limit` is the size of a page, and not of the list. */
export type CustomerFilter = Omit<Query<"/customers">, "cursor" | "include">;
/** `path` keeps the revisions that changed it or something under it. `include: "changes"` adds the values before and after. */
export type RevisionFilter = Omit<Query<"/orders/{id}/revisions">, "cursor">;

/** Computes a patch from the current version. It may run several times, and ends the update by throwing. */
export type Edit<K extends Kind> = (current: Kinds[K]["value"]) => Kinds[K]["patch"] | Promise<Kinds[K]["patch"]>;

export interface Config {
  url: string;
  token: string;
  /** The user for whom a delegate key acts. */
  onBehalfOf?: string;
  /** The global `fetch` unless given. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /**
   * Whether calls that are made at the same time share one `POST /bulk`. They do by default, unless
   * `fetch` is given: yours might take a token or a user from the async context, and a bulk has that of only one call.
   */
  batching?: boolean;
  /** How many attempts a call gets at most: 5 unless given. */
  attempts?: number;
  /** How often `update` runs its function at most: 100 unless given. */
  updateAttempts?: number;
  /** Bounds each attempt: one minute unless given. Of an export, it bounds the wait for its start, and each wait for more. */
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

export type ReadOptions = Pick<Options, "signal">;

/** A person's choice for each conflict of a merge. */
export interface Choices {
  /** The tag of the version on which they chose. If it is no longer current, the merge throws a `ConflictError`. */
  on: string;
  resolutions: Schemas["Resolutions"];
}

export interface MergeOptions extends Options {
  choices?: Choices;
}

export interface RevertOptions extends Options {
  /** The side to keep at each conflicting path: `yours` undoes, and `theirs` keeps the later edit. */
  resolutions?: Schemas["Resolutions"];
}

export interface FollowOptions {
  /** A `next_cursor`, or `now`. Without it the feed starts at the beginning. */
  after?: string;
  /** Starts the feed at a time, in place of `after`. */
  since?: Time;
  /** Gives each item the whole order or customer at its version. */
  include?: "document";
  order_id?: number;
  customer_id?: number;
  limit?: number;
  signal?: AbortSignal;
}
