/** @import { Page, Revision } from "../types.js" */
/** @import { Client } from "../lib/client.js" */
import { pause } from "../lib/client.js";
import { problemOf } from "../lib/problems.js";

export const pollMilliseconds = 2000;

/**
 * Reports an order's newest revision whenever there is one, until `signal` aborts.
 *
 * A browser has six connections to a host for all its tabs, so only the window
 * with the focus holds one in a long poll. The others ask briefly, and rest.
 * @param {Client} client @param {number} id @param {AbortSignal} signal @param {(revision: Revision) => void} report
 */
export async function follow(client, id, signal, report) {
  let cursor = "";
  while (!signal.aborted) {
    const round = new AbortController();
    const waits = document.hasFocus();
    if (waits) addEventListener("blur", () => round.abort(), { signal: round.signal });
    const options = { signal: AbortSignal.any([signal, round.signal]) };
    try {
      const waitSeconds = cursor && waits ? 25 : 0;
      const query = new URLSearchParams({ order_id: String(id), after: cursor || "now", wait_seconds: String(waitSeconds) });
      /** @type {Page<Revision>} */
      const page = await client.read(`/changes?${query}`, { ...options, waitSeconds });
      // The history, read once a cursor is in hand, covers the time since the order was loaded.
      /** @type {Page<Revision>} */
      const { items } = cursor ? page : await client.list(`/orders/${id}/revisions`, { sort: "desc" }, 1, options);
      cursor = page.next_cursor ?? "";
      if (items.length > 0) report(items[items.length - 1]);
      if (!waits && page.items.length === 0) await pause(pollMilliseconds); // a page with items may have ended early
    } catch (error) {
      if (problemOf(error).code === "cursor_expired") cursor = "";
      await pause(pollMilliseconds);
    }
    round.abort();
  }
}
