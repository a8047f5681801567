/** @import { Problem } from "../types.js" */
import { Refusal } from "./client.js";
import { button, clock, fill, muted, notice } from "./dom.js";

export const leaseEnded = "Your lease has ended. Any unsaved edits are still here: save again, or take a new lease.";

/** @param {unknown} error @returns {Problem} */
export function problemOf(error) {
  return error instanceof Refusal ? error.problem : { code: "internal", detail: String(error) };
}

/** Rewords the problems whose `detail` is meant for a programmer. @param {Problem} problem */
export function explain({ code, detail, holder, expires_at = "" }) {
  switch (code) {
    case "locked":
      return `${holder} holds a lease on this order until ${clock(expires_at)}.`;
    case "lease_lost":
      return leaseEnded;
    case "unauthenticated":
      return "The server does not accept this key. It may have been revoked.";
    case "rule_violation":
      return / -?\d+[ ,.:]/.test(detail) ? `${detail} Amounts here are in minor units, such as cents.` : detail;
    default:
      return detail;
  }
}

/**
 * Runs `work`, which fills `place`, and shows its loading and failed states there.
 * @param {HTMLElement} place @param {() => Promise<unknown>} work
 */
export async function loadInto(place, work) {
  if (!place.hasChildNodes()) fill(place, muted("Loading…"));
  place.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    const failure = notice("bad", explain(problemOf(error)), button("Try again", () => loadInto(place, work)));
    failure.role = "alert";
    fill(place, failure);
  }
  place.ariaBusy = null;
}
