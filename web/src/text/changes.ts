// Puts the API's paths and values into a clerk's words.
import type { Schemas } from "@orderlock/sdk";
import { fieldAt, type Members, storedRows } from "../form/draft.js";
import { addressFields, addressLabels, type Doc } from "../form/shapes.js";
import { capital, numbers } from "./words.js";

/** What is needed to name a row and to read an amount. */
export interface Setting {
  doc: Doc;
  currency: string;
  /** Finds a row that `doc` does not have, by its path. */
  otherRow?: (path: string) => Members | undefined;
}

const memberLabels: Record<string, string> = {
  ...addressLabels,
  "/status": "Status", "/lines": "Lines", "/addresses": "Addresses", "/payments": "Payment", "/shipments": "Shipment",
  "/lines/order": "Sequence of lines", "/addresses/order": "Sequence of addresses",
};

export function lineName({ sku, name }: Partial<Pick<Schemas["Line"], "sku" | "name">>): string {
  if (name && sku) return `${name} (${sku})`;
  return [name, sku].find(Boolean) ?? "a line with no name";
}

export function lineNamed(id: string, { doc, otherRow }: Omit<Setting, "currency">): string {
  const line = storedRows(doc).get(`/lines/${id}`) ?? otherRow?.(`/lines/${id}`);
  return line ? lineName(line) : "a removed line";
}

/** Names the member that a path is in, such as "Lines" for any change of a line. */
export function memberLabel(path: string, doc: Doc): string {
  const member = path.split("/", 2).join("/");
  return memberLabels[member] ?? fieldAt(doc, member)?.label ?? capital(member.slice(1).replaceAll("_", " "));
}

export function pathLabel(path: string, setting: Omit<Setting, "currency">): string {
  const [, member, part, name, key] = path.split("/").map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  if (part === undefined || path in memberLabels) return memberLabels[path] ?? memberLabel(path, setting.doc);
  if (member === "metadata") return `Metadata “${part}”`;
  if (member === "addresses") return "Address";
  if (member !== "lines") return memberLabel(path, setting.doc);
  const line = lineNamed(part, setting);
  if (name === undefined) return `Line: ${line}`;
  return `${key === undefined ? (fieldAt(setting.doc, path)?.label ?? name) : `Metadata “${key}”`} of ${line}`;
}

export function addressText(address: Members): string {
  return Object.keys(addressFields).map((part) => address[part]).filter(Boolean).join(", ");
}

/** How many of a shipment's lines a sentence names. */
export const itemsNamed = 5;

export function shipmentText({ carrier, tracking, items }: Schemas["Shipment"], setting: Omit<Setting, "currency">, most = itemsNamed): string {
  const shown = items.slice(0, most).map((item) => `${numbers.quantity(item.quantity)} × ${lineNamed(item.line_id, setting)}`);
  if (items.length > shown.length) shown.push(`and ${items.length - shown.length} more`);
  return [shown.join(", "), [carrier, tracking].filter(Boolean).join(" ")].filter(Boolean).join(" · ");
}

export const paymentKinds = { charge: "Payment", refund: "Refund", credit: "Credit" };

export function valueText(path: string, value: unknown, setting: Setting): string {
  if (value === null || value === undefined) return "(none)";
  if (value === "") return "(empty)";
  if (Array.isArray(value)) return path === "/lines/order" ? value.map((id: string) => lineNamed(id, setting)).join(", ") : `${value.length} in this sequence`;
  const type = /\/metadata\//.test(path) ? undefined : fieldAt(setting.doc, path)?.type;
  if (type) return type.describe?.(value, setting.currency) ?? type.show(value, setting.currency);
  return typeof value === "object" ? rowText(path, value as Members, setting) : typeof value === "string" ? value : JSON.stringify(value);
}

function rowText(path: string, row: Members, setting: Setting): string {
  const money = (units: number): string => numbers.money(units, setting.currency);
  switch (path.split("/")[1]) {
    case "lines": {
      const line = row as Schemas["Line"];
      const per = line.price_per > 1 ? ` per ${numbers.quantity(line.price_per)}` : "";
      return `${[numbers.quantity(line.quantity), line.unit].filter(Boolean).join(" ")} × ${lineName(line)} at ${money(line.unit_price)}${per}`;
    }
    case "payments": {
      const { kind, amount, method } = row as Schemas["Payment"];
      return `${paymentKinds[kind]} of ${money(amount)}${method ? ` by ${method}` : ""}`;
    }
    case "shipments":
      return shipmentText(row as Schemas["Shipment"], setting);
    default:
      return addressText(row);
  }
}
