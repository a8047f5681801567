import { data, init } from "./routes.js";
import type { Calls, Options, Schemas } from "./types.js";

/** A lock that its holder must renew before `held.expires_at`, and release. */
export class Lease {
  readonly #api: Calls;

  constructor(
    api: Calls,
    public held: Schemas["HeldLease"],
  ) {
    this.#api = api;
  }

  /** Extends the lease from now, and updates `held`. */
  async renew(body: Schemas["LeaseRenewal"] = {}, options: Options = {}): Promise<void> {
    this.held = await data(this.#api.POST("/leases/{id}/renew", { ...this.#request(options), body }));
  }

  /** Ends the lease. It succeeds also if the lease has ended already. */
  async release(options: Options = {}): Promise<void> {
    await this.#api.DELETE("/leases/{id}", this.#request(options));
  }

  #request(options: Options) {
    return { ...init(options), params: { path: { id: this.held.id }, header: { "Lease-Token": this.held.token } } };
  }
}
