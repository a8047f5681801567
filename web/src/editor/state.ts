// All that an editor knows. The page is drawn from this alone, and only pure functions change it.
import type { Choices, Order, Problem, Schemas } from "@orderlock/sdk";
import { type Draft, draftOf, type Edits, isEdited, type Members } from "../form/draft.js";
import { remembered } from "../form/remembered.js";
import { changesTotals } from "../form/patch.js";
import { type Doc, isOrder } from "../form/shapes.js";

export interface EditorState {
  /** The version that was loaded, and the typing over it. */
  draft: Draft;
  /** The newest version that the server has shown. */
  latest: Doc;
  /** Is set once it is known to be gone. */
  deleted?: { by?: string };
  /** The revisions after version `seen`, newest first. */
  revisions: Schemas["Revision"][];
  /** The last version that the person loaded, wrote or acknowledged. */
  seen: number;
  /** The one write that has no answer yet. */
  write?: Attempt;
  /** How the last write ended. */
  outcome?: Outcome;
  /** What the server would make of the draft. */
  check?: Check;
  /** Is set while the person settles a conflict. */
  merging?: Merging;
  /** The action, such as a payment, whose panel is open. */
  action?: OpenAction;
  /** Those whose panels were left for another's, with their typing. */
  parked?: OpenAction[];
  lease?: OwnLease;
  /** The leases that others hold, or this person in another tab. */
  others: Schemas["Lease"][];
  connected: boolean;
  /** The time of the last exchange with the server, or of its failure. */
  now: number;
  onScreen: boolean;
  /** Whether the cursor is in a field, whose text must then not change under it. */
  inField: boolean;
  /** The path of a field that is to get the focus. */
  focus?: string;
}

/** What a transition may not find out for itself, since it is pure. */
export interface Context {
  now: number;
  /** Is unique, for an idempotency key or the id of a row. */
  id: string;
  caller: Schemas["Caller"];
}

export type Transition = (state: EditorState, context: Context) => EditorState;

/** A write as plain data, so that it can be sent again after a reload. */
export type WriteRequest =
  | { op: "create"; body: Members; allowRefundDue: boolean }
  | { op: "save"; etag: string; patch: Members; allowRefundDue: boolean }
  | { op: "merge"; etag: string; patch: Members; allowRefundDue: boolean; choices?: Choices }
  | { op: "transact"; writes: Schemas["TransactionWrite"][] }
  | { op: "undo"; etag: string; revision: number; resolutions: Schemas["Resolutions"]; allowRefundDue: boolean }
  | { op: "delete"; etag: string }
  | { op: "erase"; etag?: string }
  | { op: "lease" }
  | { op: "release"; lease: number };

export interface Write {
  request: WriteRequest;
  /** Names it within a sentence, such as "the payment of 10.00 USD". */
  what: string;
  /** Says that it succeeded, without a full stop. */
  done: string;
  /** The edits that it saves. */
  carries?: Edits;
}

/** One press of a button. Its key belongs to it alone, so a resend is applied once and a second press is a second write. */
export interface Attempt extends Write {
  key: string;
  /** The server knows the key only under this identity. */
  by: string;
  startedAt: number;
  leaseToken?: string;
  /** It is `doubted` once its answer is overdue, and `stopped` when the console no longer asks. */
  status: "sending" | "doubted" | "stopped";
}

export type Refusal = Pick<Problem, "detail"> & Partial<Omit<Problem, "current" | "changes">>;

export type Outcome =
  | { is: "done"; what: string; done: string; version?: number; altered?: string[] }
  | { is: "refused"; what: string; of: "draft" | "action" | "lease"; refusal: Refusal; faults: Record<string, string> };

/** The totals, with the amounts that lead from the lines to them. */
export interface Priced extends Pick<Order, "totals" | "discount" | "shipping" | "rounding" | "prices_include_tax"> {
  /** By the line's path. */
  lines: Record<string, number>;
}

export interface Check {
  /** What was asked about. The answer holds only while these are current. */
  draft: Draft;
  latest: Doc;
  merging?: Merging["choices"];
  /** The version with which the draft has these conflicts. */
  theirs: Doc;
  conflicts: Schemas["Conflict"][];
  /** Why `yours` cannot be chosen, by the conflict's path. */
  impossible: Record<string, Refusal>;
  /** Why the draft would be refused, with the choices so far. */
  refusal?: Refusal;
  priced?: Priced;
}

export interface Merging {
  /** Each choice by path, with the two values between which it was made. */
  choices: Record<string, { side: Schemas["Side"]; between: string }>;
  /** Is set if Save was pressed before the draft had been checked. */
  queued?: { allowRefundDue: boolean };
}

export type ActionName = "confirm" | "ship" | "markShipped" | "complete" | "pay" | "refund" | "return" | "cancel"
  | "removeShipment" | "undo" | "delete" | "erase" | "endLease";

export interface OpenAction {
  name: ActionName;
  /** The shipment, revision or lease that it is about. */
  target?: string;
  typed: Record<string, string>;
  /** What an undo collides with. */
  conflicts?: Schemas["Conflict"][];
}

export type OwnLease =
  | {
    is: "held"; id: number; token: string; expiresAt: string;
    /** The identity that took it. The token is no use to any other. */
    by: string;
    /** How far the database's clock is ahead of the browser's, at most. */
    skew: number;
    /** Whether the server has listed or renewed it since its grant, which may have been a replay. */
    confirmed: boolean;
    /** Whether the person has done anything since the last renewal. */
    active: boolean;
  }
  | { is: "ended"; id: number; how?: Schemas["LeaseEvent"] };

export function opened(doc: Doc, now: number): EditorState {
  return { draft: draftOf(doc), latest: doc, revisions: [], seen: doc.version, others: [], connected: true, now, onScreen: false, inField: false };
}

export const identityOf = ({ actor, via }: Schemas["Caller"]): string => JSON.stringify([actor, via]);

export const leaseTokenOf = ({ lease }: EditorState): string | undefined => (lease?.is === "held" ? lease.token : undefined);

export const isStale = ({ draft, latest }: EditorState): boolean => draft.base.etag !== latest.etag;

/** The check, if it is of the draft as it stands. */
export function freshCheck({ check, draft, latest }: EditorState): Check | undefined {
  return check?.draft === draft && check.latest === latest ? check : undefined;
}

/** The totals of what the form shows, once the server has worked them out. */
export function pricedOf(state: EditorState): Priced | undefined {
  const { base } = state.draft;
  if (!isOrder(base)) return undefined;
  return changesTotals(state.draft) ? freshCheck(state)?.priced : pricesOf(base);
}

export const pricesOf = remembered(({ totals, discount, shipping, rounding, prices_include_tax, lines }: Order): Priced => (
  { totals, discount, shipping, rounding, prices_include_tax, lines: Object.fromEntries(lines.map(({ id, total }) => [`/lines/${id}`, total])) }));

/** Whether the form takes no typing. It does take typing while it is being saved. */
export function isLocked({ action, deleted, write }: EditorState): boolean {
  return action !== undefined || deleted !== undefined || (write !== undefined && !["create", "save", "merge", "lease", "release"].includes(write.request.op));
}

/** Whether closing the tab would lose something. */
export const hasWork = ({ draft, write, action }: EditorState): boolean => isEdited(draft) || write !== undefined || Object.keys(action?.typed ?? {}).length > 0;
