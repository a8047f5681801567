import { AlreadyAppliedError, OrderlockError } from "./errors.js";
import { sleep } from "./timers.js";
import type { Edit, Kind, Options } from "./types.js";
import { ConflictError, type Loaded, type Scope } from "./version.js";

const firstDelayMs = 20;
const longestDelayMs = 1000;

/** Saves what `edit` computes from `current`, and starts over from the version in each conflict. */
export async function update<K extends Kind>(
  current: Loaded<K>,
  edit: Edit<K>,
  options: Options,
  { updateAttempts, maxDelayMs }: Scope<K>["updates"],
): Promise<Loaded<K>> {
  for (let attempt = 1; ; attempt++) {
    const patch = await edit(current.value);
    if (typeof patch !== "object") throw new TypeError("The function of an update must return a patch.");
    try {
      return await current.save(patch, options);
    } catch (error) {
      if (error instanceof OrderlockError && error.code === "idempotency_key_reused") throw new AlreadyAppliedError();
      if (!current.isConflict(error)) throw error;
      if (attempt >= updateAttempts) throw unmergeable(error);
      current = error.current;
    }
    // The version in a conflict goes stale during a pause. So the attempt after a pause often only
    // fetches a fresh one, and the next must follow at once to have a chance.
    if (attempt % 2 === 0) await sleep(Math.min(backoff(attempt / 2), maxDelayMs), options.signal);
    options.signal?.throwIfAborted();
  }
}

function backoff(pause: number): number {
  return Math.random() * Math.min(firstDelayMs * 2 ** (pause - 1), longestDelayMs);
}

/** The patch was computed from an older version, so it must not be merged. */
function unmergeable<K extends Kind>({ kind, problem, current }: ConflictError<K>): ConflictError<K> {
  return new ConflictError(kind, { ...problem, mergeable: false }, current);
}
