/** @import { Page, Summary, View } from "../types.js" */
/** @import { Client } from "../lib/client.js" */
import { nextStatuses } from "../editor/form.js";
import { badge, fill, form, h, muted, select, table, when } from "../lib/dom.js";
import { checkAll, Field, numberField, textField } from "../lib/field.js";
import { formatMoney, parseDecimal } from "../lib/money.js";
import { loadInto } from "../lib/problems.js";

const pageSize = 25;

/** @param {Record<string, string>} parameters */
const query = (parameters) => new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));

/**
 * The filters and the cursor live in the address, so Back and bookmarks work.
 * @param {Client} client @param {URLSearchParams} address @returns {View}
 */
export function listView(client, address) {
  const { status = "", reference = "", customer_id = "", cursor = "" } = Object.fromEntries(address);
  const filters = { status, reference, customer_id };
  const filtered = Object.values(filters).some(Boolean);
  const results = h("div", { class: "card results" });

  loadInto(results, async () => {
    /** @type {Page<Summary>} */
    const { items, next_cursor } = await client.list("/orders", { ...filters, cursor, sort: "desc" }, pageSize);
    const [title, hint] = cursor ? ["No older orders", "This is the end of the list."]
      : filtered ? ["No orders match", "A reference must match in full."] : ["No orders yet", "Orders appear here, newest first."];
    fill(results,
      items.length > 0 ? orderTable(items) : h("div", { class: "empty" }, h("h2", {}, title), muted(hint)),
      (cursor || next_cursor) && h("nav", { class: "actions pager", "aria-label": "Pages" },
        cursor && h("a", { class: "button", href: `#/orders?${query(filters)}` }, "Newest"),
        next_cursor && h("a", { class: "button", href: `#/orders?${query({ ...filters, cursor: next_cursor })}` }, "Older")));
  });

  return {
    element: h("div", {},
      h("div", { class: "title-bar" }, h("h1", {}, "Orders"), client.writes && h("a", { class: "button primary", href: "#/orders/new" }, "New order")),
      filterForm(filters, filtered), results),
  };
}

/** @param {Record<string, string>} filters @param {boolean} filtered */
function filterForm(filters, filtered) {
  const fields = {
    reference: textField("Reference", filters.reference),
    status: new Field("Status", select("status", ["", ...Object.keys(nextStatuses)], filters.status), String),
    customer_id: numberField("Customer ID", filters.customer_id, (text) => text.trim() && String(parseDecimal(text, 0))),
  };
  const apply = () => {
    if (!checkAll(Object.values(fields))) return;
    location.hash = `#/orders?${query(Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.value])))}`;
  };
  return form({ class: "filters", role: "search" }, apply, ...Object.values(fields).map((field) => field.element),
    h("div", { class: "actions" }, h("button", {}, "Filter"), filtered && h("a", { href: "#/orders" }, "Clear")));
}

/** @param {Summary[]} orders */
function orderTable(orders) {
  return table("orders", ["Order", "Reference", "Status", "Payment", "Total", "Balance", "Last change"], orders.map((order) => [
    h("a", { href: `#/orders/${order.id}` }, `Order ${order.id}`), order.reference || "–", badge(order.status), badge(order.payment_status),
    formatMoney(order.totals.total, order.currency), formatMoney(order.totals.balance, order.currency),
    muted(`${order.modified_by} · ${when(order.modified_at)}`),
  ]));
}
