/** @import { Address, Draft, Order } from "../types.js" */
/** @import { Preview } from "./totals.js" */
import { card, h, muted, select } from "../lib/dom.js";
import { codeField, Field, moneyField, numberField, textField } from "../lib/field.js";
import { BadInput, digitsOf, formatPercent, parseDecimal, percentDigits } from "../lib/money.js";
import { patchBetween } from "./patch.js";
import { addressParts, metadataPath, nameOf } from "./paths.js";
import { lineRows, metadataRows } from "./rows.js";
import { TotalsPreview } from "./totals.js";

/** @type {Record<string, string[]>} */
export const nextStatuses = { draft: ["confirmed", "cancelled"], confirmed: ["shipped", "cancelled"], shipped: ["completed"], completed: [], cancelled: [] };

/** The controls for one version of an order. The server enforces the rules that they hint at. */
export class OrderForm {
  /** @type {TotalsPreview | undefined} */
  #totals;

  /**
   * @param {Draft & Partial<Order>} order @param {boolean} writable
   * @param {Preview} [preview] Only for a stored order. One that is not yet created shows no totals.
   */
  constructor(order, writable, preview) {
    const open = order.status === "draft" || order.status === "confirmed";
    this.order = order;
    const currency = currencyField(order);
    this.fields = plainFields(order, currency);
    this.lines = lineRows(order.lines, currency.code, writable && open);
    this.#totals = preview && new TotalsPreview(/** @type {Order} */ (order), this.lines.rows, preview);
    this.metadata = metadataRows(order.metadata, writable);
    this.addresses = { shipping_address: addressFields(order.shipping_address), billing_address: addressFields(order.billing_address) };
    for (const [path, field] of this.byPath()) {
      const frozen = !open && !/^\/(status|note|reference|metadata)/.test(path);
      const paidIn = Boolean(order.payments?.length) && (path === "/currency" || path === "/customer_id");
      if (!writable || frozen || paidIn) field.control.setAttribute(path === "/status" ? "disabled" : "readonly", "");
    }
    this.element = this.#layout(open);
  }

  /** @param {boolean} open */
  #layout(open) {
    const { reference, status, currency, customer_id, note, discount, shipping, tax_rate_ppm } = this.fields;
    /** @param {Field<unknown>[]} fields */
    const grid = (...fields) => h("div", { class: "grid" }, ...fields.map((field) => field.element));
    for (const [name, field] of Object.entries(this.fields)) field.element.dataset.member = name;
    return h("div", { class: "sections" },
      card("Details", "details", grid(reference, status, currency, customer_id, note)),
      card("Lines", "lines", !open && muted(`Lines, prices and addresses are frozen once an order is ${this.order.status}.`), this.lines.element),
      card("Amounts", "amounts", grid(discount, shipping, tax_rate_ppm), this.#totals?.element),
      ...Object.entries(this.addresses).map(([member, { fields, given }]) => h("details", { class: "card", open: given },
        h("summary", {}, nameOf(member)), grid(...Object.values(fields)))),
      card("Metadata", "metadata", this.metadata.element));
  }

  /** Each field, under the path by which a 422 would name it. */
  byPath() {
    /** @type {Map<string, Field<unknown>>} */
    const all = new Map();
    /** @param {string} prefix @param {Record<string, Field<unknown>>} fields */
    const add = (prefix, fields) => Object.entries(fields).forEach(([name, field]) => all.set(`${prefix}/${name}`, field));
    add("", this.fields);
    this.lines.rows.forEach((row, i) => add(`/lines/${i}`, row.fields));
    for (const [member, { fields }] of Object.entries(this.addresses)) add(`/${member}`, fields);
    this.metadata.rows.forEach(({ fields }, i) => {
      all.set(`/metadata/${i}/key`, fields.key).set(metadataPath(fields.key.control.value), fields.value);
    });
    return all;
  }

  /** Throws BadInput. @returns {Draft} */
  read() {
    const f = this.fields;
    return {
      reference: f.reference.value, status: f.status.value, currency: f.currency.value, customer_id: f.customer_id.value, note: f.note.value,
      discount: f.discount.value, shipping: f.shipping.value, tax_rate_ppm: f.tax_rate_ppm.value,
      lines: this.lines.read(), metadata: this.metadata.read(),
      shipping_address: this.addresses.shipping_address.read(), billing_address: this.addresses.billing_address.read(),
    };
  }

  /** Brings the totals up to date, and returns whether the form differs from its order. */
  recalculate() {
    try {
      const patch = patchBetween(this.order, this.read());
      this.#totals?.update(patch);
      return Object.keys(patch).length > 0;
    } catch (error) {
      if (!(error instanceof BadInput)) throw error;
      this.#totals?.clear();
      return true;
    }
  }
}

/**
 * A change of currency keeps the figures as typed. Amounts that have no field would keep their minor units
 * instead, and so turn from 1.50 into 150. A currency with other decimals is therefore refused while there are any.
 * @param {Draft & Partial<Order>} order
 */
function currencyField(order) {
  const field = codeField("Currency", order.currency);
  const capitals = field.parse;
  const hasHiddenAmounts = Boolean(order.rounding) || order.lines.some((line) => line.discount);
  field.parse = (text) => {
    if (hasHiddenAmounts && digitsOf(capitals(text)) !== digitsOf(order.currency)) {
      throw new BadInput(`This order has line discounts or rounding, so use a currency with the decimals of ${order.currency}.`);
    }
    return capitals(text);
  };
  return { field, code: () => capitals(field.control.value) };
}

/** @param {Draft} order @param {ReturnType<typeof currencyField>} currency */
function plainFields(order, currency) {
  return {
    reference: textField("Reference", order.reference),
    status: new Field("Status", select("status", [order.status, ...nextStatuses[order.status]], order.status), String),
    currency: currency.field,
    customer_id: numberField("Customer ID", String(order.customer_id ?? ""), (text) => (text.trim() ? parseDecimal(text, 0) : null)),
    note: textField("Note", order.note, h("textarea", { rows: "2" })),
    discount: moneyField("Discount", order.discount, currency.code),
    shipping: moneyField("Shipping", order.shipping, currency.code),
    tax_rate_ppm: numberField("Tax rate (%)", formatPercent(order.tax_rate_ppm), (text) => {
      const ppm = parseDecimal(text, percentDigits);
      if (ppm > 1_000_000) throw new BadInput("Use at most 100.");
      return ppm;
    }),
  };
}

/** Emptying every part removes an address. @param {Address | null} address */
function addressFields(address) {
  const fields = Object.fromEntries(addressParts.map((part) => [part, (part === "country" ? codeField : textField)(nameOf(part), address?.[part] ?? "")]));
  const read = () => {
    if (address && addressParts.every((part) => fields[part].value === address[part])) return address;
    return addressParts.some((part) => fields[part].value) ? Object.fromEntries(addressParts.map((part) => [part, fields[part].value])) : null;
  };
  return { fields, read, given: address !== null };
}
