import type { Page } from "./pages.js";
import { orderQuery } from "./query.js";
import type { Calls, Kind, Kinds, Options, ReadOptions, RevisionFilter, Schemas } from "./types.js";

type Value<K extends Kind> = Promise<Kinds[K]["value"]>;
export type Call = Options & { leaseToken?: string | undefined };

interface Merge<K extends Kind> {
  base_etag: string;
  patch: Kinds[K]["patch"];
  resolutions?: Schemas["Resolutions"];
  dry_run?: boolean;
}

/** The generated routes that orders and customers have in common. */
export interface Routes<K extends Kind> {
  kind: K;
  api: Calls;
  create(body: Kinds[K]["create"], call: Call): Value<K>;
  get(id: number, call: Call): Value<K>;
  patch(id: number, etag: string, body: Kinds[K]["patch"], call: Call): Value<K>;
  delete(id: number, etag: string, call: Call): Promise<unknown>;
  merge(id: number, etag: string | undefined, body: Merge<K>, call: Call): Value<K>;
  list(query: Kinds[K]["filter"] & { cursor?: string; include?: "full" }, options: ReadOptions): Promise<Page<Kinds[K]["summary"]>>;
  revisions(id: number, query: RevisionFilter & { cursor?: string }, options: ReadOptions): Promise<Page<Schemas["Revision"]>>;
  revision(id: number, version: number, options: ReadOptions): Value<K>;
  leases(id: number, cursor: string | undefined, options: ReadOptions): Promise<Page<Schemas["Lease"]>>;
  leaseEvents(id: number, query: { sort?: "asc" | "desc"; cursor?: string }, options: ReadOptions): Promise<Page<Schemas["LeaseEvent"]>>;
  revert(id: number, version: number, etag: string, body: Schemas["Revert"], call: Call): Value<K>;
  erase(id: number, etag: string | undefined, call: Call): Promise<Kinds[K]["value"] | undefined>;
  lease(id: number, body: Schemas["LeaseRequest"], call: Call): Promise<Schemas["HeldLease"] & Record<K, Kinds[K]["value"]>>;
}

export function orderRoutes(api: Calls): Routes<"order"> {
  return {
    kind: "order",
    api,
    create: (body, call) => data(api.POST("/orders", { ...init(call), params: { query: refundQuery(call) }, body })),
    get: (id, call) => data(api.GET("/orders/{id}", at({ id }, undefined, call))),
    patch: (id, etag, body, call) => data(api.PATCH("/orders/{id}", { ...orderWrite({ id }, etag, call), body })),
    delete: (id, etag, call) => api.DELETE("/orders/{id}", orderWrite({ id }, etag, call)),
    merge: (id, etag, body, call) => data(api.POST("/orders/{id}/merge", { ...orderWrite({ id }, etag, call), body })),
    list: (query, { signal }) => data(api.GET("/orders", { params: { query: orderQuery(query) }, signal })),
    revisions: (id, query, { signal }) => data(api.GET("/orders/{id}/revisions", { params: { path: { id }, query }, signal })),
    revision: (id, version, { signal }) => data(api.GET("/orders/{id}/revisions/{version}", { params: { path: { id, version } }, signal })),
    leases: (id, cursor, { signal }) => data(api.GET("/orders/{id}/leases", { params: { path: { id }, query: { cursor } }, signal })),
    leaseEvents: (id, query, { signal }) => data(api.GET("/orders/{id}/lease-events", { params: { path: { id }, query }, signal })),
    revert: (id, version, etag, body, call) => data(api.POST("/orders/{id}/revisions/{version}/revert", { ...orderWrite({ id, version }, etag, call), body })),
    erase: async (id, etag, call) => (await api.POST("/orders/{id}/erasure", at({ id }, etag, call))).data,
    lease: (id, body, call) => data(api.POST("/orders/{id}/leases", { ...init(call), params: { path: { id } }, body })),
  };
}

export function customerRoutes(api: Calls): Routes<"customer"> {
  return {
    kind: "customer",
    api,
    create: (body, call) => data(api.POST("/customers", { ...init(call), body })),
    get: (id, call) => data(api.GET("/customers/{id}", at({ id }, undefined, call))),
    patch: (id, etag, body, call) => data(api.PATCH("/customers/{id}", { ...at({ id }, etag, call), body })),
    delete: (id, etag, call) => api.DELETE("/customers/{id}", at({ id }, etag, call)),
    merge: (id, etag, body, call) => data(api.POST("/customers/{id}/merge", { ...at({ id }, etag, call), body })),
    list: (query, { signal }) => data(api.GET("/customers", { params: { query }, signal })),
    revisions: (id, query, { signal }) => data(api.GET("/customers/{id}/revisions", { params: { path: { id }, query }, signal })),
    revision: (id, version, { signal }) => data(api.GET("/customers/{id}/revisions/{version}", { params: { path: { id, version } }, signal })),
    leases: (id, cursor, { signal }) => data(api.GET("/customers/{id}/leases", { params: { path: { id }, query: { cursor } }, signal })),
    leaseEvents: (id, query, { signal }) => data(api.GET("/customers/{id}/lease-events", { params: { path: { id }, query }, signal })),
    revert: (id, version, etag, body, call) => data(api.POST("/customers/{id}/revisions/{version}/revert", { ...at({ id, version }, etag, call), body })),
    erase: async (id, etag, call) => (await api.POST("/customers/{id}/erasure", at({ id }, etag, call))).data,
    lease: (id, body, call) => data(api.POST("/customers/{id}/leases", { ...init(call), params: { path: { id } }, body })),
  };
}

export function init({ key, leaseToken, signal }: Call) {
  // An event's id that is missing must not pass for no key at all.
  if (key?.trim() === "") throw new TypeError("orderlock: the key is empty");
  return { headers: { "Idempotency-Key": key, "Lease-Token": leaseToken }, signal };
}

function at<Path extends { id: number }, Tag extends string | undefined>(path: Path, etag: Tag, call: Call) {
  const header: { "If-Match": Tag; "Lease-Token"?: string } = { "If-Match": etag };
  return { ...init(call), params: { path, header } };
}

/** The parameters of a write to an order, or to one of its children. */
export function orderWrite<Path extends { id: number }, Tag extends string | undefined>(path: Path, etag: Tag, call: Call) {
  const request = at(path, etag, call);
  return { ...request, params: { ...request.params, query: refundQuery(call) } };
}

function refundQuery({ allowRefundDue }: Call) {
  return allowRefundDue ? { allow_refund_due: true } : {};
}

/** Refusals have been thrown by now, so only an empty body lacks `data`. */
export async function data<T>(result: Promise<{ data?: T }>): Promise<T> {
  const { data } = await result;
  if (data === undefined) throw new Error("The server's answer has no body.");
  return data;
}
