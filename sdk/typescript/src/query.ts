import type { OrderFilter, Time } from "./types.js";

/** openapi-fetch would drop a `Date` from a query, and the filter with it. */
export function timeText(time: Time | undefined): string | undefined {
  return time instanceof Date ? time.toISOString() : time;
}

export function orderQuery<Filter extends OrderFilter>({ placed_from, placed_before, modified_from, ...rest }: Filter) {
  return { ...rest, placed_from: timeText(placed_from), placed_before: timeText(placed_before), modified_from: timeText(modified_from) };
}
