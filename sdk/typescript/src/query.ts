import type { OrderFilter, Time } from "./types.js";

/** Joins a list with commas. openapi-fetch would repeat the parameter, and drop an empty list, which would then choose everything. */
export function serializeQuery(query: Record<string, unknown>): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
}

/** Writes a `Date` as RFC 3339. An invalid one throws. */
export function timeText(time: Time | undefined): string | undefined {
  return time instanceof Date ? time.toISOString() : time;
}

export function orderQuery<Filter extends OrderFilter>({ placed_from, placed_before, modified_from, ...rest }: Filter) {
  return { ...rest, placed_from: timeText(placed_from), placed_before: timeText(placed_before), modified_from: timeText(modified_from) };
}
