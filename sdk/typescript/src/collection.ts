import { Lease } from "./lease.js";
import { items } from "./pages.js";
import { orderQuery } from "./query.js";
import { type Call, data, orderWrite } from "./routes.js";
import { records } from "./stream.js";
import type { Edit, Kind, Kinds, Options, Order, OrderFilter, ReadOptions, RevisionFilter, Schemas } from "./types.js";
import { update } from "./update.js";
import { Loaded, type Scope, Version } from "./version.js";

/** The orders or the customers. */
export class Collection<K extends Kind> {
  constructor(protected readonly scope: Scope<K>) {}

  async create(body: Kinds[K]["create"], options: Options = {}): Promise<Loaded<K>> {
    return new Loaded(this.scope, await this.scope.routes.create(body, options));
  }

  /** Reads the current version. */
  async get(id: number, options: Options = {}): Promise<Loaded<K>> {
    return new Loaded(this.scope, await this.scope.routes.get(id, this.call(options)));
  }

  /** Yields a summary of each aggregate that matches, and fetches pages as they are needed. */
  list(filter: Kinds[K]["filter"] = {}, options: ReadOptions = {}): AsyncGenerator<Kinds[K]["summary"], void> {
    return items((cursor) => this.scope.routes.list({ ...filter, cursor }, options));
  }

  /** Is `list` with whole aggregates, which can be saved. */
  async *listFull(filter: Kinds[K]["filter"] = {}, options: ReadOptions = {}): AsyncGenerator<Loaded<K>, void> {
    for await (const whole of items((cursor) => this.scope.routes.list({ ...filter, include: "full", cursor }, options))) {
      yield new Loaded(this.scope, whole as Kinds[K]["value"]);
    }
  }

  /** Yields an aggregate's revisions by version, and fetches pages as they are needed. */
  revisions(id: number, filter: RevisionFilter = {}, options: ReadOptions = {}): AsyncGenerator<Schemas["Revision"], void> {
    return items((cursor) => this.scope.routes.revisions(id, { ...filter, cursor }, options));
  }

  /** Reads an aggregate as it was at one version, also after its deletion. */
  revision(id: number, version: number, options: ReadOptions = {}): Promise<Kinds[K]["value"]> {
    return this.scope.routes.revision(id, version, options);
  }

  /** Yields the live leases on an aggregate, without their tokens. */
  leases(id: number, options: ReadOptions = {}): AsyncGenerator<Schemas["Lease"], void> {
    return items((cursor) => this.scope.routes.leases(id, cursor, options));
  }

  /** Yields each time that a lease on an aggregate began, was renewed or ended. */
  leaseEvents(id: number, filter: { sort?: "asc" | "desc" } = {}, options: ReadOptions = {}): AsyncGenerator<Schemas["LeaseEvent"], void> {
    return items((cursor) => this.scope.routes.leaseEvents(id, { ...filter, cursor }, options));
  }

  /** Is `erase` for a deleted aggregate, which has no tag. One that still exists is refused with `precondition_required`. */
  async eraseDeleted(id: number, options: Options = {}): Promise<void> {
    await this.scope.routes.erase(id, undefined, this.call(options));
  }

  /**
   * Reads an aggregate, and saves the patch that `edit` computes from it. If someone else wrote
   * first, it calls `edit` again on their version, so `edit` should do nothing but compute.
   *
   * At most one patch is applied. After `updateAttempts` conflicts, it throws the last
   * `ConflictError`. After an `UnknownOutcomeError`, call it again with that error's key: it applies
   * the update if the first call did not, and otherwise returns the first answer or throws an
   * `AlreadyAppliedError`.
   */
  async update(id: number, edit: Edit<K>, options: Options = {}): Promise<Loaded<K>> {
    return update(await this.get(id, { signal: options.signal }), edit, options, this.scope.updates);
  }

  /**
   * Names a version that was read elsewhere, such as the one whose tag a form sends back. It
   * makes no request: a fresh tag would hide the conflict.
   */
  at(id: number, etag: string): Version<K> {
    return new Version(this.scope, id, etag);
  }

  /**
   * Locks an aggregate and returns it as read under the lock. That copy, and each that is saved
   * from it, presents the token: once the lease has ended, their writes fail with `lease_lost`.
   */
  async lease(id: number, body: Schemas["LeaseRequest"] = {}, options: Options = {}): Promise<[Lease, Loaded<K>]> {
    const { routes } = this.scope;
    const granted = await routes.lease(id, body, options);
    const values: Record<K, Kinds[K]["value"]> = granted;
    return [new Lease(routes.api, granted), new Loaded({ ...this.scope, leaseToken: granted.token }, values[routes.kind])];
  }

  /** Returns a view whose requests present a lease's token. */
  under(leaseToken: string): Collection<K> {
    return new Collection({ ...this.scope, leaseToken });
  }

  protected call(options: Options): Call {
    return { ...options, leaseToken: this.scope.leaseToken };
  }
}

export class Orders extends Collection<"order"> {
  /** Appends to whatever version of a draft is current. It overwrites nothing, so it needs no tag. */
  async addLine(id: number, body: Schemas["LineCreate"], options: Options = {}): Promise<Loaded<"order">> {
    const request = { ...orderWrite({ id }, undefined, this.call(options)), body };
    return new Loaded(this.scope, await data(this.scope.routes.api.POST("/orders/{id}/lines", request)));
  }

  /** Adds `delta` to a line's quantity, in whatever version of a draft is current. */
  async adjust(id: number, line: string, delta: number, options: Options = {}): Promise<Loaded<"order">> {
    const request = { ...orderWrite({ id, line }, undefined, this.call(options)), body: { delta } };
    return new Loaded(this.scope, await data(this.scope.routes.api.POST("/orders/{id}/lines/{line}/adjustments", request)));
  }

  /**
   * Records money that has moved, on whatever version is current, as a provider's webhook must. The
   * reference keeps it from being recorded twice: a repeat under another `key` is a `duplicate`.
   */
  async addPaymentByReference(id: number, body: Schemas["PaymentCreate"] & { reference: string }, options: Options = {}): Promise<Loaded<"order">> {
    const request = { ...orderWrite({ id }, undefined, this.call(options)), body };
    return new Loaded(this.scope, await data(this.scope.routes.api.POST("/orders/{id}/payments", request)));
  }

  /**
   * Yields every order that matches, from one snapshot, as it arrives. If the stream breaks, it throws
   * a `BrokenExportError`. The server ends an export whose reader is too slow, so do slow work elsewhere.
   */
  async *export(filter: OrderFilter = {}, options: ReadOptions = {}): AsyncGenerator<Order, void> {
    yield* records<Order>(await this.#export(filter, "ndjson", options));
  }

  /** Returns the orders that match as a stream of CSV. If the stream breaks, a read fails with a `BrokenExportError`. */
  exportCsv(filter: OrderFilter = {}, options: ReadOptions = {}): Promise<ReadableStream<Uint8Array>> {
    return this.#export(filter, "csv", options);
  }

  override under(leaseToken: string): Orders {
    return new Orders({ ...this.scope, leaseToken });
  }

  async #export(filter: OrderFilter, format: "ndjson" | "csv", { signal }: ReadOptions): Promise<ReadableStream<Uint8Array>> {
    const query = { ...orderQuery(filter), format, limit: undefined }; // an export has no pages
    const { response } = await this.scope.routes.api.GET("/orders/export", { params: { query }, parseAs: "stream", signal });
    return response.body ?? new Blob().stream();
  }
}
