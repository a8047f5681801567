import type { Api, Kind, Kinds, Options, Schemas } from "./types.js";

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
  api: Api;
  create(body: Kinds[K]["create"], call: Call): Value<K>;
  get(id: number, call: Call): Value<K>;
  patch(id: number, etag: string, body: Kinds[K]["patch"], call: Call): Value<K>;
  delete(id: number, etag: string, call: Call): Promise<unknown>;
  merge(id: number, etag: string | undefined, body: Merge<K>, call: Call): Value<K>;
  lease(id: number, body: Schemas["LeaseRequest"], call: Call): Promise<Schemas["HeldLease"] & Record<K, Kinds[K]["value"]>>;
}

export function orderRoutes(api: Api): Routes<"order"> {
  return {
    kind: "order",
    api,
    create: (body, call) => data(api.POST("/orders", { ...init(call), params: { query: refundQuery(call) }, body })),
    get: (id, call) => data(api.GET("/orders/{id}", at(id, undefined, call))),
    patch: (id, etag, body, call) => data(api.PATCH("/orders/{id}", { ...orderWrite({ id }, etag, call), body })),
    delete: (id, etag, call) => api.DELETE("/orders/{id}", orderWrite({ id }, etag, call)),
    merge: (id, etag, body, call) => data(api.POST("/orders/{id}/merge", { ...orderWrite({ id }, etag, call), body })),
    lease: (id, body, call) => data(api.POST("/orders/{id}/leases", { ...init(call), params: { path: { id } }, body })),
  };
}

export function customerRoutes(api: Api): Routes<"customer"> {
  return {
    kind: "customer",
    api,
    create: (body, call) => data(api.POST("/customers", { ...init(call), body })),
    get: (id, call) => data(api.GET("/customers/{id}", at(id, undefined, call))),
    patch: (id, etag, body, call) => data(api.PATCH("/customers/{id}", { ...at(id, etag, call), body })),
    delete: (id, etag, call) => api.DELETE("/customers/{id}", at(id, etag, call)),
    merge: (id, etag, body, call) => data(api.POST("/customers/{id}/merge", { ...at(id, etag, call), body })),
    lease: (id, body, call) => data(api.POST("/customers/{id}/leases", { ...init(call), params: { path: { id } }, body })),
  };
}

export function init({ key, leaseToken, signal }: Call) {
  return { headers: { "Idempotency-Key": key, "Lease-Token": leaseToken }, signal };
}

function at<Tag extends string | undefined>(id: number, etag: Tag, call: Call) {
  const header: { "If-Match": Tag; "Lease-Token"?: string } = { "If-Match": etag };
  return { ...init(call), params: { path: { id }, header } };
}

/** The parameters of a write to an order, or to one of its children. */
export function orderWrite<Path extends { id: number }, Tag extends string | undefined>(path: Path, etag: Tag, call: Call) {
  const request = at(path.id, etag, call);
  return { ...request, params: { ...request.params, path, query: refundQuery(call) } };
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
