// Puts the API's paths, such as /lines/ID/quantity, and their values into words.
/** @import { Draft, Revision } from "../types.js" */
import { h, sentence } from "../lib/dom.js";
import { formatMoney, formatPercent } from "../lib/money.js";

export const addressParts = ["name", "line1", "line2", "city", "region", "postal_code", "country"];

/** @type {Record<string, string | undefined>} */
const names = { sku: "SKU", customer_id: "Customer ID", tax_rate_ppm: "Tax rate", line1: "Street", line2: "Street, line 2" };

/** @param {string} member */
export const nameOf = (member) => names[member] ?? sentence(member);

/** @param {string} key */
export const metadataPath = (key) => `/metadata/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;

/** @param {string} path */
const split = (path) => path.split("/").slice(1).map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));

/** @param {string} path @param {Draft[]} orders Versions in which to look for a line's SKU. */
export function labelOf(path, orders) {
  const [member, key, part] = split(path);
  if (member === "metadata" && key !== undefined) return `Metadata “${key}”`;
  if (member === "payments") return "Payment";
  if (member !== "lines" || !key) return nameOf(member || "order");
  if (key === "order") return "Sequence of lines";
  const line = orders.map((order) => order.lines.find(({ id }) => id === key)).find(Boolean);
  return [line ? `Line ${line.sku}` : "Line", part && nameOf(part)].filter(Boolean).join(" · ");
}

/** Names the first few things that a revision changed. @param {Revision} revision @param {Draft} order */
export function summaryOf({ action, paths }, order) {
  const named = paths.slice(0, 3).map((path) => labelOf(path, [order]));
  return (named.join(", ") || sentence(action)) + (paths.length > named.length ? ` and ${paths.length - named.length} more` : "");
}

/** @param {Draft} order @param {string} path @returns {unknown} */
export function valueAt(order, path) {
  if (path === "/lines/order") return order.lines.map(({ id }) => id);
  return split(path).reduce((/** @type {any} */ value, key) => {
    if (Array.isArray(value)) return value.find(({ id }) => id === key);
    return value && Object.hasOwn(value, key) ? value[key] : null;
  }, order);
}

/** @param {string} path @param {unknown} value @param {Draft} order The version that holds the value. */
export function showValue(path, value, order) {
  const text = value === null || value === undefined ? "" : words(path, value, order);
  return h("span", { class: text ? "value" : "muted" }, text || "none");
}

/** @param {string} path @param {any} value @param {Draft} order @returns {string} */
function words(path, value, { currency, lines }) {
  const [member, key, part] = split(path);
  if (member === "discount" || member === "shipping" || part === "unit_price") return formatMoney(value, currency);
  if (member === "tax_rate_ppm") return `${formatPercent(value)}%`;
  if (typeof value !== "object") return String(value);
  if (member === "payments") return `${sentence(value.kind)} of ${formatMoney(value.amount, currency)}`;
  if (member !== "lines") return addressParts.map((name) => value[name]).filter(Boolean).join("\n");
  if (key === "order") return value.map((/** @type {string} */ id) => lines.find((line) => line.id === id)?.sku ?? id).join(", ");
  return `${value.quantity} × ${value.sku} ${value.name} at ${formatMoney(value.unit_price, currency)}`;
}
