// Puts the API's paths, such as /lines/ID/quantity, and their values into words.
/** @import { Draft, Line, Revision } from "../types.js" */
import { h, sentence } from "../lib/dom.js";
import { formatMoney, formatPercent } from "../lib/money.js";

export const addressParts = ["name", "company", "line1", "line2", "city", "region", "postal_code", "country", "phone"];

/** @type {Record<string, string | undefined>} */
const names = {
  sku: "SKU", customer_id: "Customer ID", tax_rate_ppm: "Tax rate", shipping_tax_rate_ppm: "Shipping tax rate", line1: "Street", line2: "Street, line 2",
};

/** @param {Line} line */
const lineName = ({ sku, name }) => sku || name;

/** @param {string} member */
export const nameOf = (member) => names[member] ?? sentence(member);

/** @param {string} key */
export const metadataPath = (key) => `/metadata/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;

/** @param {string} path */
const split = (path) => path.split("/").slice(1).map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));

/** @param {string} path @param {Draft[]} orders Versions in which to look for a line's SKU. */
export function labelOf(path, orders) {
  const [member, key, part, partKey] = split(path);
  if (member === "metadata" && key !== undefined) return `Metadata “${key}”`;
  if (member === "payments") return "Payment";
  if (member === "shipments") return "Shipment";
  if (member !== "lines" || !key) return nameOf(member || "order");
  if (key === "order") return "Sequence of lines";
  const line = orders.map((order) => order.lines.find(({ id }) => id === key)).find(Boolean);
  return [line ? `Line ${lineName(line)}` : "Line", partKey === undefined ? part && nameOf(part) : `Metadata “${partKey}”`].filter(Boolean).join(" · ");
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
  const name = member === "lines" ? part : member;
  if (["discount", "shipping", "rounding", "unit_price"].includes(name)) return formatMoney(value, currency);
  if (name === "tax_rate_ppm" || name === "shipping_tax_rate_ppm") return `${formatPercent(value)}%`;
  if (typeof value === "boolean") return value ? "yes" : "no";
  /** @param {string} id */
  const nameById = (id) => lines.filter((line) => line.id === id).map(lineName)[0] ?? id;
  if (typeof value !== "object") return String(value);
  if (member === "payments") return `${sentence(value.kind)} of ${formatMoney(value.amount, currency)}`;
  if (member === "shipments") {
    const items = value.items.map((/** @type {{line_id: string, quantity: number}} */ item) => `${item.quantity} × ${nameById(item.line_id)}`);
    return [...items, value.carrier, value.tracking].filter(Boolean).join(", ");
  }
  if (member !== "lines") return addressParts.map((addressPart) => value[addressPart]).filter(Boolean).join("\n");
  if (key === "order") return value.map(nameById).join(", ");
  return [
    value.quantity, value.unit, "×", value.sku, value.name, "at", formatMoney(value.unit_price, currency),
    value.price_per > 1 && `per ${value.price_per}`, value.discount > 0 && `less ${formatMoney(value.discount, currency)}`,
  ].filter(Boolean).join(" ");
}
