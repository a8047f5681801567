// Each member that a person can edit is declared here once. The form, the patch and the words for a change follow from it.
import type { Customer, Kind, Order } from "@orderlock/sdk";
import * as types from "./fields.js";
import type { Field } from "./fields.js";

/** What an editor edits. One that is not stored yet has the id 0. */
export type Doc = Order | Customer;

export interface Shape {
  /** By path, such as `/note` or `/billing_address/city`. */
  fields: Record<string, Field>;
  /** The rows that can be added, edited and removed. */
  list: { name: "lines" | "addresses"; rowName: string; fields: Record<string, Field>; blank: object };
}

const { amount, percent, text } = types;

export const addressFields = {
  name: { label: "Name", type: text },
  company: { label: "Company", type: text },
  line1: { label: "Street", type: text },
  line2: { label: "Street, second line", type: text },
  city: { label: "City", type: text },
  region: { label: "Region", type: text },
  postal_code: { label: "Postal code", type: text },
  country: { label: "Country", type: types.country },
  phone: { label: "Phone", type: text },
} satisfies Record<string, Field>;

export const addressLabels = { "/shipping_address": "Shipping address", "/billing_address": "Billing address" };

const metadata: Field = { label: "Metadata", type: types.metadata, freezes: "never" };

const order: Shape = {
  fields: {
    "/reference": { label: "Reference", type: text, freezes: "never" },
    "/customer_id": { label: "Customer", type: types.customer, freezes: "atPayment" },
    "/email": { label: "Email", type: types.trimmed, freezes: "never" },
    "/placed_at": { label: "Placed", type: types.time },
    "/currency": { label: "Currency", type: types.currency, freezes: "atPayment", prices: true },
    "/note": { label: "Note", type: types.note, freezes: "never" },
    "/discount": { label: "Discount", type: amount({ blank: 0 }), prices: true },
    "/shipping": { label: "Shipping", type: amount({ blank: 0 }), prices: true },
    "/tax_rate_ppm": { label: "Tax rate (%)", type: percent({ blank: 0 }), prices: true },
    "/shipping_tax_rate_ppm": { label: "Tax on shipping (%)", type: percent({ blank: 0 }), prices: true },
    "/rounding": { label: "Cash rounding", type: amount({ blank: 0, sign: "any" }), prices: true },
    "/tax_rounding": { label: "Round tax", type: types.choice({ rate: "For each rate", line: "For each line" }), prices: true },
    "/prices_include_tax": { label: "Prices include tax", type: types.check, prices: true },
    "/metadata": metadata,
    ...Object.fromEntries(Object.keys(addressLabels).flatMap((address) => (
      Object.entries(addressFields).map(([part, field]) => [`${address}/${part}`, field])))),
  },
  list: {
    name: "lines",
    rowName: "line",
    fields: {
      sku: { label: "SKU", type: text },
      name: { label: "Name", type: text },
      quantity: { label: "Quantity", type: types.quantity({ sign: "positive" }), prices: true },
      unit_price: { label: "Unit price", type: amount({ sign: "any" }), prices: true },
      unit: { label: "Unit", type: text },
      price_per: { label: "Units in the price", type: types.whole({ blank: 1, sign: "positive" }), prices: true },
      discount: { label: "Line discount", type: amount({ blank: 0 }), prices: true },
      tax_rate_ppm: { label: "Line tax rate (%)", type: percent({ blank: null }), hint: "The order's", prices: true },
      metadata,
    },
    blank: { quantity: 1, price_per: 1, discount: 0 },
  },
};

const customer: Shape = {
  fields: {
    "/name": { label: "Name", type: text },
    "/email": { label: "Email", type: types.trimmed },
    "/tax_rate_ppm": { label: "Tax rate (%)", type: percent({ blank: 0 }) },
    "/metadata": metadata,
  },
  list: { name: "addresses", rowName: "address", fields: addressFields, blank: {} },
};

export const isOrder = (doc: Doc): doc is Order => "lines" in doc;

/** The currency that a document's amounts are stored in. A customer has none. */
export const storedCurrency = (doc: Doc): string => (isOrder(doc) ? doc.currency : "");

export const kindOf = (doc: Doc): Kind => (isOrder(doc) ? "order" : "customer");

export const shapeOf = (doc: Doc): Shape => (isOrder(doc) ? order : customer);

export const pathOf = (doc: Doc): string => `/${kindOf(doc)}s/${doc.id || "new"}`;

/** Names it within a sentence. */
export const nameOf = (doc: Doc): string => (doc.id ? `${kindOf(doc)} ${doc.id}` : `the new ${kindOf(doc)}`);

const unstored = { id: 0, version: 0, etag: "", email: "", tax_rate_ppm: 0, metadata: {}, created_by: "", created_at: "", modified_by: "", modified_at: "" };

export const blankCustomer: Customer = { ...unstored, name: "", addresses: [] };

export const blankOrder = (currency: string): Order => ({
  ...unstored,
  currency,
  reference: "", customer_id: null, placed_at: "", note: "", shipping_address: null, billing_address: null,
  discount: 0, shipping: 0, shipping_tax_rate_ppm: 0, prices_include_tax: false, tax_rounding: "rate", rounding: 0,
  lines: [], payments: [], shipments: [],
  status: "draft", payment_status: "unpaid", shipment_status: "none",
  totals: { subtotal: 0, tax: 0, taxes: [], total: 0, credited: 0, paid: 0, balance: 0 },
});

/** Whether the order's status or payments keep a field from changing. The server decides; this only spares the typing. */
export function isFrozen(doc: Doc, { freezes }: Pick<Field, "freezes">): boolean {
  if (!isOrder(doc) || freezes === "never") return false;
  return !["draft", "confirmed"].includes(doc.status) || (freezes === "atPayment" && doc.payments.length > 0);
}
