import type { Transition } from "./state.js";
import { begin } from "./writes.js";

export const takeLease: Transition = (state, context) => {
  if (state.lease?.is === "held" || state.deleted || state.action) return state;
  return begin(state, { request: { op: "lease" }, what: "your request for a lease", done: "Lease taken" }, context);
};

export const releaseLease: Transition = (state, context) => {
  if (state.lease?.is !== "held") return state;
  const next = begin(state, { request: { op: "release", lease: state.lease.id }, what: "the release of your lease", done: "Lease released" }, context);
  return state.onScreen ? next : { ...next, outcome: state.outcome }; // an outcome that came after leaving is still to be told
};
