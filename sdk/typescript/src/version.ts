import { OrderlockError, UnknownOutcomeError } from "./errors.js";
import { serialize } from "./json.js";
import { type Call, data, orderWrite, type Routes } from "./routes.js";
import type { Choices, Config, Kind, Kinds, MergeOptions, Options, Problem, RevertOptions, Schemas } from "./types.js";

/** Where requests go, under which lease, and how long an update keeps trying. */
export interface Scope<K extends Kind> {
  routes: Routes<K>;
  leaseToken?: string;
  updates: Required<Pick<Config, "updateAttempts" | "maxDelayMs">>;
}

/** Sends a refused edit or revert again, after its conflict with `current`. */
type Redo<K extends Kind> = (current: Version<K>, options: Options, choice?: Choices) => Promise<Loaded<K>>;

/**
 * One version of an aggregate. It never moves on: each write returns the next one, so a tag
 * cannot part from the content that it stands for.
 */
export class Version<K extends Kind> {
  readonly #scope: Scope<K>;

  constructor(
    scope: Scope<K>,
    readonly id: number,
    readonly etag: string,
  ) {
    this.#scope = scope;
  }

  /** Applies a patch if this version is still current, and otherwise throws a `ConflictError`. */
  async save(patch: Kinds[K]["patch"], options: Options = {}): Promise<Loaded<K>> {
    const redo = this.#merger(patch, options);
    return this.#write(this.#scope.routes.patch(this.id, this.etag, patch, this.#call(options)), redo);
  }

  /** Carries a patch of this version over to the current one. If they collide, it throws a `ConflictError`. */
  async merge(patch: Kinds[K]["patch"], { choices, ...options }: MergeOptions = {}): Promise<Loaded<K>> {
    return this.#merger(patch, options)(this, options, choices);
  }

  /** Returns what `merge` would make of a patch, with the server's totals, and writes nothing. It is refused as that merge would be. */
  async preview(patch: Kinds[K]["patch"], { choices, ...options }: MergeOptions = {}): Promise<Kinds[K]["value"]> {
    const body = { base_etag: this.etag, patch, resolutions: choices?.resolutions, dry_run: true };
    return this.#preview(this.#scope.routes.merge(this.id, choices?.on, body, this.#call(options)));
  }

  /**
   * Undoes one revision and keeps later edits, if this version is still current. If a later edit
   * collides, it throws a `ConflictError`. Choose with that error's `resolve`, or with `resolutions`.
   */
  async revert(revision: number, { resolutions, ...options }: RevertOptions = {}): Promise<Loaded<K>> {
    const redo: Redo<K> = (current, next, choice) =>
      current.revert(revision, { ...next, allowRefundDue: next.allowRefundDue ?? options.allowRefundDue, resolutions: choice?.resolutions });
    return this.#write(this.#scope.routes.revert(this.id, revision, this.etag, { resolutions }, this.#call(options)), redo);
  }

  /** Returns what `revert` would make, and writes nothing. It is refused as that revert would be. */
  async previewRevert(revision: number, { resolutions, ...options }: RevertOptions = {}): Promise<Kinds[K]["value"]> {
    return this.#preview(this.#scope.routes.revert(this.id, revision, this.etag, { resolutions, dry_run: true }, this.#call(options)));
  }

  /**
   * Removes personal data from the aggregate and all its revisions for good, if this version is still
   * current. A customer's erasure covers their orders. It needs an admin's key. If the aggregate has
   * been deleted, its revisions are erased and the result is undefined.
   */
  async erase(options: Options = {}): Promise<Loaded<K> | undefined> {
    const value = await this.#explain(this.#scope.routes.erase(this.id, this.etag, this.#call(options)));
    return value && new Loaded(this.#scope, value);
  }

  /** Records a payment that was decided on this version's balance. Its conflicts never merge. */
  async addPayment(this: Version<"order">, body: Schemas["PaymentCreate"], options: Options = {}): Promise<Loaded<"order">> {
    const request = { ...orderWrite({ id: this.id }, this.etag, this.#call(options)), body };
    return this.#write(data(this.#scope.routes.api.POST("/orders/{id}/payments", request)));
  }

  /** Records a shipment that was decided on this version's lines. Its conflicts never merge. */
  async addShipment(this: Version<"order">, body: Schemas["ShipmentCreate"], options: Options = {}): Promise<Loaded<"order">> {
    const request = { ...orderWrite({ id: this.id }, this.etag, this.#call(options)), body };
    return this.#write(data(this.#scope.routes.api.POST("/orders/{id}/shipments", request)));
  }

  /** Removes a shipment if this version is still current. */
  async removeShipment(this: Version<"order">, shipment: string, options: Options = {}): Promise<Loaded<"order">> {
    const request = orderWrite({ id: this.id, shipment }, this.etag, this.#call(options));
    return this.#write(data(this.#scope.routes.api.DELETE("/orders/{id}/shipments/{shipment}", request)));
  }

  /** Removes the aggregate if this version is still current. */
  async delete(options: Options = {}): Promise<void> {
    await this.#explain(this.#scope.routes.delete(this.id, this.etag, this.#call(options)));
  }

  /** Whether `error` is a conflict on this kind of aggregate. Unlike `instanceof`, it keeps the types. */
  isConflict(error: unknown): error is ConflictError<K> {
    return error instanceof ConflictError && error.kind === this.#scope.routes.kind;
  }

  #merger(edit: Kinds[K]["patch"], { allowRefundDue = false }: Options): Redo<K> {
    // A later merge must send this edit, whatever becomes of the caller's object.
    const frozen = serialize(edit);
    return (_current, options, choice) => {
      const patch = JSON.parse(frozen) as typeof edit;
      const body = { base_etag: this.etag, patch, resolutions: choice?.resolutions };
      const call = this.#call({ ...options, allowRefundDue: options.allowRefundDue ?? allowRefundDue });
      return this.#write(this.#scope.routes.merge(this.id, choice?.on, body, call), this.#merger(patch, call));
    };
  }

  #call(options: Options): Call {
    return { ...options, leaseToken: this.#scope.leaseToken };
  }

  #preview(dryRun: Promise<Kinds[K]["value"]>): Promise<Kinds[K]["value"]> {
    return this.#explain(
      dryRun.catch((error: unknown) => {
        throw error instanceof UnknownOutcomeError ? error.cause : error; // no attempt can have been applied
      }),
    );
  }

  async #write(request: Promise<Kinds[K]["value"]>, redo?: Redo<K>): Promise<Loaded<K>> {
    return new Loaded(this.#scope, await this.#explain(request, redo));
  }

  async #explain<T>(request: Promise<T>, redo?: Redo<K>): Promise<T> {
    try {
      return await request;
    } catch (error) {
      const problem = error instanceof OrderlockError ? error.problem : undefined;
      if (!problem?.current || !["version_conflict", "merge_conflict"].includes(problem.code)) throw error;
      throw new ConflictError(this.#scope.routes.kind, problem, new Loaded(this.#scope, problem.current), redo);
    }
  }
}

/** A version with its content. Changing `value` changes nothing on the server. */
export class Loaded<K extends Kind> extends Version<K> {
  constructor(
    scope: Scope<K>,
    readonly value: Kinds[K]["value"],
  ) {
    super(scope, value.id, value.etag); // from the body, where no proxy rewrites it
  }
}

/** Someone else wrote first, and nothing was saved. `code` is `version_conflict` or `merge_conflict`. */
export class ConflictError<K extends Kind = Kind> extends OrderlockError {
  override name = "ConflictError";
  declare readonly problem: Problem;
  /** Who made the last write. */
  readonly modifiedBy: string;
  /** What others did since your version. */
  readonly changes: Schemas["Change"][];
  /** The paths of your edit that need a choice. */
  readonly conflicts: Schemas["Conflict"][];
  /** Whether `merge` would have succeeded. */
  readonly mergeable: boolean;
  readonly #redo: Redo<K>;

  constructor(
    readonly kind: K,
    problem: Problem,
    /** As it is now. Compute a new edit from it: saving the old one there would overwrite the other change unseen. */
    readonly current: Loaded<K>,
    redo: Redo<K> = () => Promise.reject(new Error("A payment, a shipment, a deletion, an erasure, a preview or an update cannot be merged. Decide again on `current`.")),
  ) {
    super(problem.status, problem);
    this.modifiedBy = current.value.modified_by;
    this.changes = problem.changes ?? [];
    this.conflicts = problem.conflicts ?? [];
    this.mergeable = problem.mergeable ?? false;
    this.#redo = redo;
  }

  /** Applies the refused edit to whatever is current, unless they collide. A refused revert is tried again on `current`. */
  merge(options: Options = {}): Promise<Loaded<K>> {
    return this.#redo(this.current, options);
  }

  /** Merges with a choice for each conflict. The choices hold for `current` alone, so a third editor's change gives a new conflict. */
  resolve(resolutions: Schemas["Resolutions"], options: Options = {}): Promise<Loaded<K>> {
    return this.#redo(this.current, options, { on: this.current.etag, resolutions });
  }
}
