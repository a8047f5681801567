import type { OrderFilter } from "@orderlock/sdk";
import * as types from "../form/fields.js";
import type { Field } from "../form/fields.js";

/** The fields of the search, by their names in the address. */
export const everydayFilters: Record<string, Field> = {
  q: { label: "Search", type: types.text, hint: "Reference, email, customer or number" },
  status: { label: "Status", type: types.choice({ "": "Any", "draft,confirmed,shipped": "Open", draft: "Draft", confirmed: "Confirmed", shipped: "Shipped", completed: "Completed", cancelled: "Cancelled" }) },
  payment_status: { label: "Payment", type: types.choice({ "": "Any", "unpaid,partial": "Unpaid or partly paid", unpaid: "Unpaid", partial: "Partly paid", paid: "Paid", overpaid: "Overpaid", refunded: "Refunded" }) },
};

export const otherFilters: Record<string, Field> = {
  customer_id: { label: "Customer", type: types.customer },
  sku: { label: "SKU", type: types.text },
  reference: { label: "Exact reference", type: types.text },
  placed_from: { label: "Placed from", type: types.date },
  placed_until: { label: "Placed until", type: types.date },
  modified_from: { label: "Changed since", type: types.date },
  metadata_key: { label: "Metadata key", type: types.text },
  metadata_value: { label: "Metadata value", type: types.text },
  order: { label: "Sort", type: types.choice({ "": "Newest first", oldest: "Oldest first", placed: "Last placed first", "placed-first": "First placed first" }) },
};

/** The start of a day in the browser's zone. What is no date is passed on, for the server to name. */
function startOf(day: string | undefined, daysLater = 0): Date | string | undefined {
  const start = new Date(`${day ?? ""}T00:00`);
  start.setDate(start.getDate() + daysLater);
  return Number.isNaN(start.getTime()) ? day : start;
}

export function filterOf(query: URLSearchParams): OrderFilter {
  const given = (name: string): string | undefined => [query.get(name)?.trim()].find(Boolean);
  const order = given("order") ?? "";
  const metadata_key = given("metadata_key");
  return {
    q: given("q"), status: given("status"), payment_status: given("payment_status"), sku: given("sku"), reference: given("reference"),
    customer_id: given("customer_id"),
    placed_from: startOf(given("placed_from")), placed_before: startOf(given("placed_until"), 1), modified_from: startOf(given("modified_from")),
    metadata_key, metadata_value: given("metadata_value") ?? (metadata_key && ""),
    order_by: order.startsWith("placed") ? "placed_at" : "id",
    sort: order === "oldest" || order === "placed-first" ? "asc" : "desc",
  } as OrderFilter;
}
