// Asks the server what has become of an order or a customer, and of its leases.
import type { Collection, Kind, Schemas } from "@orderlock/sdk";
import { type Doc, kindOf } from "../form/shapes.js";
import { type Clerk, collectionOf, take } from "../session/clerk.js";
import type { Sight } from "./news.js";
import type { EditorState } from "./state.js";
import { isRefusal } from "./errors.js";

/** A server that takes longer over one short list counts as not answering. */
const probeTimeoutMs = 4000;
const mostRevisions = 200;

async function newestRevision(all: Collection<Kind>, id: number, signal: AbortSignal): Promise<Schemas["Revision"] | undefined> {
  return (await take(all.revisions(id, { sort: "desc", limit: 1 }, { signal }), 1))[0];
}

/** Reads what a deleted order or customer last was. */
export async function lastVersion(all: Collection<Kind>, id: number, signal: AbortSignal): Promise<Doc> {
  const deletion = await newestRevision(all, id, signal);
  return all.revision(id, (deletion?.version ?? 2) - 1, { signal });
}

export async function look(clerk: Clerk, state: EditorState, signal: AbortSignal): Promise<Sight> {
  const { id } = state.latest;
  const probe = collectionOf(clerk.client({ timeoutMs: probeTimeoutMs, attempts: 2 }), kindOf(state.latest));
  try {
    const [newest, leases] = await Promise.all([newestRevision(probe, id, signal), take(probe.leases(id, { signal }), 100)]);
    const [versions, leaseEnd] = await Promise.all([newVersions(clerk, state, newest, signal), endOfLease(probe, state, leases, signal)]);
    return { ...versions, leases, leaseEnd };
  } catch (error) {
    if (isRefusal(error, "deleted", "not_found")) return { deleted: { by: error.problem?.modified_by }, leases: [] };
    throw error;
  }
}

async function newVersions(clerk: Clerk, state: EditorState, newest: Schemas["Revision"] | undefined, signal: AbortSignal): Promise<Omit<Sight, "leases">> {
  const { id, etag, version } = state.latest;
  if (newest?.action === "deleted") return { deleted: { by: newest.modified_by } };
  if (newest?.etag === etag && (version <= state.seen || state.revisions[0]?.etag === etag)) return {};
  const all = collectionOf(clerk.sdk, kindOf(state.latest));
  try {
    const latest = newest?.etag === etag ? state.latest : (await all.get(id, { signal })).value;
    const revisions = await take(all.revisions(id, { sort: "desc", include: "changes", limit: 20 }, { signal }), mostRevisions, (revision) => revision.version > state.seen);
    return { latest, revisions: revisions.filter((revision) => revision.version <= latest.version) };
  } catch (error) {
    if (isRefusal(error, "locked")) return {}; // an exclusive lease hides it, and is among the leases
    throw error;
  }
}

async function endOfLease(all: Collection<Kind>, { lease, latest }: EditorState, live: Schemas["Lease"][], signal: AbortSignal): Promise<Schemas["LeaseEvent"] | undefined> {
  if (!lease || live.some(({ id }) => id === lease.id) || (lease.is === "ended" && lease.how)) return undefined;
  const events = await take(all.leaseEvents(latest.id, { sort: "desc" }, { signal }), 500, ({ lease_id }) => lease_id >= lease.id);
  return events.find(({ lease_id, action }) => lease_id === lease.id && action !== "acquired" && action !== "renewed");
}
