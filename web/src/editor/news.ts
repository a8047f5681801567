// What the editor hears of others' work.
import type { Schemas } from "@orderlock/sdk";
import type { Doc } from "../form/shapes.js";
import { leaseEnded } from "./lease.js";
import { unqueue } from "./merging.js";
import type { EditorState, OwnLease, Transition } from "./state.js";

/** One look at the server. */
export interface Sight {
  /** Is left out if the version has not changed, or cannot be read. */
  latest?: Doc;
  revisions?: Schemas["Revision"][];
  deleted?: EditorState["deleted"];
  leases: Schemas["Lease"][];
  /** How the editor's own lease ended, if it has. */
  leaseEnd?: Schemas["LeaseEvent"];
}

export const looked = (sight: Sight): Transition => (state, { now }) => {
  const latest = sight.latest && sight.latest.etag !== state.latest.etag ? sight.latest : state.latest;
  const lease = sight.deleted ? undefined : leaseAfter(state, sight);
  // While a request for a lease is out, the one that is listed may be its own.
  const others = state.write?.request.op === "lease" && state.write.status !== "stopped" ? state.others : sight.leases.filter(({ id }) => id !== lease?.id);
  return {
    ...state,
    now, latest, lease, others,
    connected: true,
    deleted: sight.deleted,
    revisions: (sight.revisions ?? state.revisions).filter(({ version }) => version > state.seen),
    action: sight.deleted && state.action?.name !== "erase" && !state.write ? undefined : state.action,
    merging: others.length > 0 ? state.merging && { choices: state.merging.choices } : state.merging,
  };
};

function leaseAfter({ lease, write }: EditorState, { leases, leaseEnd }: Sight): OwnLease | undefined {
  if (!lease) return undefined;
  const listed = leases.find(({ id }) => id === lease.id);
  if (lease.is === "held" && listed) return { ...lease, expiresAt: listed.expires_at, confirmed: true };
  if (lease.is === "held" && write?.request.op === "release") return lease; // its answer will say so
  const ended = leaseEnded(lease);
  return ended?.is === "ended" && leaseEnd?.lease_id === lease.id ? { ...ended, how: leaseEnd } : ended;
}

export const unreachable: Transition = (state, context) => ({ ...unqueue(state, context), now: context.now, connected: false });
