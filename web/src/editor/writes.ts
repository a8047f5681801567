// The life of a write: it begins with one press, and stays in the state until it has an answer or the person gives it up.
import type { Schemas } from "@orderlock/sdk";
import { type Draft, draftOf, isEdited, isTypedOverChange, noEdits, rebase, tidy } from "../form/draft.js";
import { faultText, fieldOfError, readDraft } from "../form/patch.js";
import type { Doc } from "../form/shapes.js";
import { alterations } from "./alterations.js";
import { heldLease, leaseEnded } from "./lease.js";
import { choicesOf, isChecked, unchosen } from "./merging.js";
import { type Attempt, type Context, type EditorState, identityOf, leaseTokenOf, type Outcome, type Refusal, type Transition, type Write } from "./state.js";

/** The server keeps a key for 24 hours. After that, a resend would be a second write. */
const keyLifetimeMs = 23 * 60 * 60 * 1000;

export function begin(state: EditorState, write: Write, { id, now, caller }: Context): EditorState {
  if (state.write) return state;
  const leaseToken = leaseTokenOf(state);
  const { typed, added, removed } = write.carries ?? noEdits;
  const carries = write.carries && { typed, added, removed };
  return { ...state, outcome: undefined, write: { ...write, carries, key: id, by: identityOf(caller), startedAt: now, leaseToken, status: "sending" } };
}

/** Refuses a write without sending it, and leads the person to the first thing to mend. */
export function refuseHere(state: EditorState, what: string, of: "draft" | "action", faults: Record<string, string>): EditorState {
  return { ...state, focus: Object.keys(faults)[0], outcome: { is: "refused", what, of, refusal: { code: "invalid", detail: "" }, faults } };
}

/** Saves the draft: as a create, as a patch of the loaded version, or as a merge while the conflict's panel is open. */
export const save = (allowRefundDue = false): Transition => (state, context) => {
  const { draft, merging } = state;
  const { id, etag } = draft.base;
  if (state.write || state.deleted || (state.action && !merging) || (id && !isEdited(draft))) return state;
  const what = id ? "your edit" : "your entry";
  const { patch, faults } = readDraft(draft);
  if (Object.keys(faults).length > 0) return refuseHere(state, what, "draft", faults);
  const write = { what, done: id ? "Saved" : "Created", carries: draft };
  if (!id) return begin(state, { ...write, request: { op: "create", body: patch, allowRefundDue } }, context);
  if (!merging) return begin(state, { ...write, request: { op: "save", etag, patch, allowRefundDue } }, context);

  // A choice of "theirs" drops typing, so choices count only against the conflicts of the draft as it stands.
  if (!isChecked(state)) return { ...state, merging: { ...merging, queued: { allowRefundDue } } };
  const settled = { ...state, merging: { choices: merging.choices } };
  const open = unchosen(state).map(({ path }) => [`choice${path}`, "Choose which to keep."] as const);
  if (open.length > 0) return refuseHere(settled, what, "draft", Object.fromEntries(open));
  return begin(settled, { ...write, request: { op: "merge", etag, patch, allowRefundDue, choices: choicesOf(state) } }, context);
};

const withStatus = (state: EditorState, status: Attempt["status"]): EditorState => (state.write ? { ...state, write: { ...state.write, status } } : state);

export const doubt: Transition = (state) => (state.write?.status === "sending" ? withStatus(state, "doubted") : state);

export const stopAsking: Transition = (state) => withStatus(state, "stopped");

/** Whether the server would still know a resend for what it is. */
export const canResend = ({ by, startedAt }: Attempt, { now, caller }: Omit<Context, "id">): boolean => by === identityOf(caller) && now - startedAt < keyLifetimeMs;

export const askAgain: Transition = (state, context) => (state.write && canResend(state.write, context) ? withStatus(state, "doubted") : state);

/** The person has looked for themselves. The typing stays, and If-Match keeps it from being applied twice. */
export const giveUp: Transition = (state) => (state.write?.status === "stopped" ? { ...state, write: undefined, draft: tidy(state.draft) } : state);

/** What a write that succeeded has to show. */
export interface Applied {
  doc?: Doc;
  lease?: Schemas["HeldLease"];
}

export const applied = ({ doc, lease }: Applied): Transition => (state, { caller }) => {
  if (!state.write) return state;
  const { request, what, done, carries = noEdits } = state.write;
  const next = { ...state, write: undefined, draft: tidy(state.draft) };
  const merged = request.op === "merge";
  const unchanged = request.op !== "erase" && !merged && doc?.etag === state.draft.base.etag;
  const outcome: Outcome = { is: "done", what, done: unchanged ? "That changed nothing, so there is no new version" : done };
  if (lease) return { ...next, lease: heldLease(lease, state.write), others: state.others.filter(({ id }) => id !== lease.id) };
  if (request.op === "release") {
    const others = state.others.filter(({ id }) => id !== request.lease);
    const own = state.lease?.id === request.lease;
    return { ...next, others, lease: own ? undefined : state.lease, action: own ? state.action : undefined, outcome: state.onScreen ? outcome : state.outcome };
  }
  const ended = { ...next, outcome, action: merged ? state.action : undefined, parked: undefined, merging: undefined, check: undefined };
  if (!doc) return { ...ended, draft: draftOf(state.draft.base), deleted: { by: caller.actor }, lease: undefined };

  const version = unchanged || (state.deleted && request.op === "erase") ? undefined : doc.version;
  const stored = {
    ...ended,
    outcome: { ...outcome, version, altered: alterations(state.write, state.draft.base, doc) },
    latest: state.latest.version > doc.version ? state.latest : doc, // an answer can be older than what has been heard since
  };
  // A merge brings in others' values. What was typed over one of those meanwhile stays on its old version, and so meets it as a conflict.
  if (merged && isTypedOverChange(state.draft, doc, carries)) return { ...stored, merging: { choices: {} } };
  return {
    ...stored,
    draft: request.op === "erase" ? draftOf(doc) : rebase(state.draft, doc, carries),
    seen: doc.version,
    revisions: state.revisions.filter((revision) => revision.version > doc.version),
  };
};

/** The write changed nothing. `current` is the version that came with a conflict. */
export const refused = (refusal: Refusal, current?: Doc): Transition => (state) => {
  if (!state.write) return state;
  const { request, what, carries } = state.write;
  if (request.op === "release" && !state.onScreen) return { ...state, write: undefined, lease: undefined }; // it will run out
  const of = state.action && request.op !== "merge" ? "action" : carries ? "draft" : "lease";
  const faults = faultsOf(state.write, state.draft, refusal);
  const latest = current && current.version > state.latest.version ? current : state.latest;
  const next: EditorState = { ...state, latest, write: undefined, draft: tidy(state.draft), outcome: { is: "refused", what, of, refusal, faults } };

  switch (refusal.code) {
    case "version_conflict":
    case "merge_conflict":
      if (request.op === "undo" && state.action && refusal.code === "merge_conflict") {
        return { ...next, action: { ...state.action, conflicts: refusal.conflicts } };
      }
      return isEdited(next.draft) ? { ...next, merging: state.merging ?? { choices: {} } } : { ...next, draft: draftOf(latest), action: withoutChoices(state) };
    case "lease_lost":
      return { ...next, lease: leaseEnded(state.lease) };
    case "deleted":
      return { ...next, deleted: state.deleted ?? { by: refusal.modified_by } };
    default:
      // The cursor is not taken from someone who has typed on.
      return { ...next, focus: state.inField && state.draft.typed !== carries?.typed ? undefined : Object.keys(faults)[0] };
  }
};

/** An undo's choices were made on a version that is gone. */
const withoutChoices = ({ action }: EditorState): EditorState["action"] => (action?.name === "undo" ? { ...action, typed: {}, conflicts: undefined } : action);

/** Puts each of the server's errors at its field, unless that has been typed in since. */
function faultsOf({ request, carries }: Attempt, draft: Draft, refusal: Refusal): Record<string, string> {
  const aboutEdits = carries && (request.op !== "transact" || refusal.index === 0);
  const faults: Record<string, string> = {};
  for (const error of aboutEdits ? (refusal.errors ?? []) : []) {
    const path = fieldOfError({ base: draft.base, ...(carries ?? noEdits) }, error);
    if (path !== undefined && draft.typed[path] === carries?.typed[path]) faults[path] = faultText(error.message);
  }
  return faults;
}
