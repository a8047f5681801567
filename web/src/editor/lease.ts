// The editor's own lease. It is claimed only while the server confirms it.
import type { Schemas } from "@orderlock/sdk";
import { type Attempt, type EditorState, identityOf, type OwnLease, type Transition } from "./state.js";

/** How long a lease lasts after each renewal. */
export const leaseSeconds = 300;
/** A lease is this short until its holder is known to be there, and again once the page unloads, so that none is orphaned for long. */
export const briefLeaseSeconds = 15;
/** An active holder renews this often. An idle one is warned this long before the end. */
const minuteMs = 60_000;

export type HeldLease = Extract<OwnLease, { is: "held" }>;

export function heldLease({ id, token, expires_at }: Schemas["HeldLease"], { startedAt, by }: Attempt): HeldLease {
  const skew = Date.parse(expires_at) - briefLeaseSeconds * 1000 - startedAt;
  return { is: "held", id, token, by, expiresAt: expires_at, skew, confirmed: false, active: true };
}

export const leaseEnded = (lease: OwnLease | undefined): OwnLease | undefined => (lease?.is === "held" ? { is: "ended", id: lease.id } : lease);

/** When the lease ends, on the browser's clock. */
export const endOf = ({ expiresAt, skew }: HeldLease): number => Date.parse(expiresAt) - skew;

export function leaseStanding({ lease, now, connected, write }: EditorState): "none" | "ended" | "unsure" | "ending" | "held" {
  if (lease?.is !== "held") return lease?.is ?? "none";
  const releasing = write?.request.op === "release" && write.request.lease === lease.id;
  if (!lease.confirmed || !connected || releasing || endOf(lease) <= now) return "unsure";
  return endOf(lease) - now < minuteMs && !lease.active ? "ending" : "held";
}

export function needsRenewal({ lease, onScreen, write }: EditorState, now: number): boolean {
  return lease?.is === "held" && lease.active && onScreen && write?.request.op !== "release" && endOf(lease) - now < leaseSeconds * 1000 - minuteMs;
}

/** The person has typed or clicked. */
export const beActive: Transition = (state) => (state.lease?.is === "held" && !state.lease.active ? { ...state, lease: { ...state.lease, active: true } } : state);

/** After a reload or a new sign-in, the lease must be confirmed again. */
export const resumeLease: Transition = (state, { caller }) => {
  if (state.lease?.is !== "held") return state;
  return { ...state, lease: state.lease.by === identityOf(caller) ? { ...state.lease, confirmed: false, active: true } : undefined };
};

export const renewed = ({ id, expires_at }: Schemas["HeldLease"], askedAt: number): Transition => (state) => {
  if (state.lease?.is !== "held" || state.lease.id !== id) return state;
  const skew = Date.parse(expires_at) - leaseSeconds * 1000 - askedAt;
  return { ...state, lease: { ...state.lease, expiresAt: expires_at, skew, confirmed: true, active: false } };
};

export const loseLease = (id: number): Transition => (state) => (state.lease?.id === id ? { ...state, lease: leaseEnded(state.lease) } : state);

export const dismissLease: Transition = (state) => (state.lease?.is === "ended" ? { ...state, lease: undefined } : state);
