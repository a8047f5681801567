// What a clerk can do with an order, and the writes that each action takes.
import type { Order, Schemas } from "@orderlock/sdk";
import * as types from "../form/fields.js";
import type { Field } from "../form/fields.js";
import { type Doc, isOrder, kindOf } from "../form/shapes.js";
import { lineName, shipmentText } from "../text/changes.js";
import { numbers } from "../text/words.js";
import type { ActionName, EditorState, WriteRequest } from "./state.js";

/** What an action is decided on. */
export interface Situation {
  state: EditorState;
  doc: Doc;
  /** Those of the order with any edits that are saved along. They are missing until the server has worked them out. */
  totals?: Schemas["Totals"];
  target: string;
  /** What the fields that were typed in hold, and on performing all of them. */
  values: Record<string, unknown>;
  allowRefundDue: boolean;
}

/** An entry of a transaction. Its path is below the order's. */
export interface Step {
  method: "POST" | "PATCH" | "DELETE";
  path: string;
  body?: Schemas["WriteBody"];
}

export interface ActionField extends Field {
  initial?: unknown;
}

export interface Action {
  title: string;
  button: string;
  dangerous?: boolean;
  /** What becomes of unsaved edits. Unless it says otherwise, they can be saved in the same transaction. */
  edits?: "mustBeSaved" | "areDropped" | "stay";
  /** Whether the order's row of actions has it. */
  offered?: (order: Order) => boolean;
  explanation: (situation: Situation) => string;
  fields?: (situation: Situation) => Record<string, ActionField>;
  /** Buttons that fill in several fields at once. */
  presets?: (situation: Situation) => Record<string, Record<string, string>>;
  plan: (situation: Situation) => { what: string; done: string } & ({ steps: Step[] } | { request: WriteRequest } | { faults: Record<string, string> });
}

const orderOf = ({ doc }: Situation): Order => doc as Order;
const money = (units: unknown, situation: Situation): string => numbers.money(units as number, orderOf(situation).currency);
const positive = (units: number | undefined): number | undefined => (units !== undefined && units > 0 ? units : undefined);
const isOpen = ({ status }: Order): boolean => status === "draft" || status === "confirmed";

const status = (next: Order["status"]): Step => ({ method: "PATCH", path: "", body: { status: next } });

const payment = (kind: Schemas["PaymentKind"], amount: unknown, { method, reference, paid_at }: Situation["values"] = {}): Step => (
  { method: "POST", path: "/payments", body: { kind, amount, method, reference, paid_at } as Schemas["PaymentCreate"] });

const refundIfAny = ({ values }: Situation): Step[] => (values.refund ? [payment("refund", values.refund, values)] : []);

const amount = (label: string, initial: number | undefined): ActionField => ({ label, type: types.amount({ sign: "positive" }), initial });
const refundField = (initial: number | undefined): ActionField => ({ label: "Refund now", type: types.amount({}), initial });
const method: ActionField = { label: "Method", type: types.text, hint: "Card, cash, transfer" };
const reference: ActionField = { label: "Payment reference", type: types.text };
const paymentDetails = { method, reference, paid_at: { label: "Paid at, if not now", type: types.time } };

/** What is left to ship of each line that has some left. Quantities have six decimals, which a float's difference may not. */
const unshipped = (order: Order) => order.lines
  .map((line) => ({ line, left: Number((line.quantity - line.shipped_quantity).toFixed(6)) }))
  .filter(({ left }) => left > 0);

const ship: Action = {
  title: "Ship", button: "Record shipment", edits: "mustBeSaved",
  offered: (order) => (order.status === "confirmed" || order.status === "shipped") && order.shipment_status !== "full",
  explanation(situation) {
    const all = unshipped(orderOf(situation));
    const leaving = all.filter(({ line }) => Number(situation.values[`item/${line.id}`]) > 0).length;
    return `As it is filled in, ${leaving} of the ${all.length} ${all.length === 1 ? "line" : "lines"} still to ship will be in this shipment. `
      + "Once everything has left, the order is marked as shipped, and its lines and addresses can no longer change.";
  },
  presets(situation) {
    const each = (text: (left: number) => string) => Object.fromEntries(unshipped(orderOf(situation)).map(({ line, left }) => [`item/${line.id}`, text(left)]));
    return { "Set all to none": each(() => ""), "Set all to what is left": each((left) => numbers.quantity(left)) };
  },
  fields: (situation) => ({
    carrier: { label: "Carrier", type: types.text },
    tracking: { label: "Tracking number", type: types.trimmed },
    shipped_at: { label: "Shipped at, if not now", type: types.time },
    ...Object.fromEntries(unshipped(orderOf(situation)).map(({ line, left }) => [
      `item/${line.id}`, { label: `${lineName(line)}, of ${numbers.quantity(left)} left`, type: types.quantity({ blank: 0 }), initial: left },
    ])),
  }),
  plan(situation) {
    const { carrier, tracking, shipped_at } = situation.values;
    const all = unshipped(orderOf(situation)).map(({ line, left }) => ({ line_id: line.id, quantity: situation.values[`item/${line.id}`] as number, left }));
    const items = all.filter(({ quantity }) => quantity > 0).map(({ line_id, quantity }) => ({ line_id, quantity }));
    const words = { what: "the shipment", done: "Shipment recorded" };
    if (items.length === 0) return { ...words, faults: { [all[0] ? `item/${all[0].line_id}` : "carrier"]: "A shipment needs at least one item." } };
    const finishes = orderOf(situation).status === "confirmed" && all.every(({ quantity, left }) => quantity >= left);
    const body = { carrier, tracking, shipped_at, items } as Schemas["ShipmentCreate"];
    return { ...words, steps: [{ method: "POST", path: "/shipments", body }, ...(finishes ? [status("shipped")] : [])] };
  },
};

const takeBack: Action = {
  title: "Return goods", button: "Record return",
  offered: ({ status: now }) => now === "confirmed" || now === "shipped" || now === "completed",
  explanation: () => "The value of the goods, with their tax, is credited. Whatever has then been paid too much is refunded with it.",
  fields({ totals, values }) {
    const owedBack = totals && typeof values.amount === "number" ? Math.max(0, Math.min(totals.paid, values.amount - totals.balance)) : undefined;
    return { amount: amount("Value of the goods", undefined), refund: refundField(owedBack), method, reference };
  },
  plan(situation) {
    const { values } = situation;
    const refunded = values.refund ? `, with a refund of ${money(values.refund, situation)}` : "";
    return {
      what: `the return of ${money(values.amount, situation)}`, done: `Return of ${money(values.amount, situation)} recorded${refunded}`,
      steps: [...refundIfAny(situation), payment("credit", values.amount, { reference: values.reference })],
    };
  },
};

export const shippedCannotBeCancelled = "An order with shipments cannot be cancelled. If the goods never left, remove the shipments first. "
  + "If they came back, record their return, mark the order as shipped, and complete it.";

const cancel: Action = {
  title: "Cancel order", button: "Cancel the order for good", dangerous: true, offered: isOpen,
  explanation(situation) {
    const { shipments, totals: { paid } } = orderOf(situation);
    if (shipments.length > 0) return shippedCannotBeCancelled;
    const final = "A cancelled order is final: it cannot be opened again.";
    if (paid < 0) return `${final} The ${money(-paid, situation)} that was paid out is then owed back.`;
    return paid > 0 ? `${final} ${money(paid, situation)} has been paid, and the refund below is recorded with the cancellation.` : final;
  },
  fields: (situation): Record<string, ActionField> => (orderOf(situation).totals.paid > 0 ? { refund: refundField(orderOf(situation).totals.paid), method, reference } : {}),
  plan: (situation) => ({
    what: "the cancellation", done: `Order cancelled${situation.values.refund ? `, with a refund of ${money(situation.values.refund, situation)}` : ""}`,
    steps: [...refundIfAny(situation), status("cancelled")],
  }),
};

const erase: Action = {
  title: "Erase personal data", button: "Erase for good", dangerous: true, edits: "areDropped",
  explanation: ({ doc }) => `${isOrder(doc)
    ? "This removes the email, note, metadata, tracking numbers and addresses from the order and from all its history. Amounts and countries stay."
    : "This removes the name, email, addresses and metadata from the customer, the personal data from all their orders, and the same from all their history."
  } It cannot be undone.`,
  fields: ({ doc }) => ({ confirmation: { label: `Type ${doc.id}, the ${kindOf(doc)}'s number, to confirm`, type: types.trimmed } }),
  plan: ({ doc, state, values }) => ({
    what: "the erasure", done: "Personal data erased",
    ...(values.confirmation === String(doc.id)
      ? { request: { op: "erase", etag: state.deleted ? undefined : doc.etag } }
      : { faults: { confirmation: `Type ${doc.id} to confirm.` } }),
  }),
};

export const actions: Record<ActionName, Action> = {
  confirm: {
    title: "Confirm", button: "Confirm the order", offered: (order) => order.status === "draft",
    explanation: () => "A confirmed order can be shipped. It can still be edited or cancelled, but no longer deleted.",
    plan: () => ({ what: "the confirmation", done: "Order confirmed", steps: [status("confirmed")] }),
  },
  ship,
  markShipped: {
    title: "Mark as shipped", button: "Mark the order as shipped",
    offered: (order) => order.status === "confirmed" && order.shipment_status !== "none",
    explanation: () => "Its lines, prices and addresses can then no longer change. What is left of it can still be shipped.",
    plan: () => ({ what: "the change to shipped", done: "Order marked as shipped", steps: [status("shipped")] }),
  },
  complete: {
    title: "Complete", button: "Complete the order", offered: (order) => order.status === "shipped",
    explanation: () => "A completed order is final, and takes no more shipments. Returns and refunds are still possible.",
    plan: () => ({ what: "the completion", done: "Order completed", steps: [status("completed")] }),
  },
  pay: {
    title: "Take payment", button: "Record payment", offered: (order) => order.status !== "cancelled" || order.totals.balance > 0,
    explanation: (situation) => (situation.totals ? `The balance is ${money(situation.totals.balance, situation)}.` : "The balance is not worked out yet."),
    fields: ({ totals }) => ({ amount: amount("Amount", positive(totals?.balance)), ...paymentDetails }),
    plan: (situation) => ({
      what: `the payment of ${money(situation.values.amount, situation)}`, done: `Payment of ${money(situation.values.amount, situation)} recorded`,
      steps: [payment("charge", situation.values.amount, situation.values)],
    }),
  },
  refund: {
    title: "Refund", button: "Record refund", offered: ({ totals }) => totals.paid > 0 || totals.balance < 0,
    explanation: (situation) => `${money(orderOf(situation).totals.paid, situation)} has been paid. A refund gives money back, and leaves what is owed as it is.`,
    fields: ({ totals }) => ({ amount: amount("Amount", positive(totals && -totals.balance)), ...paymentDetails }),
    plan: (situation) => ({
      what: `the refund of ${money(situation.values.amount, situation)}`, done: `Refund of ${money(situation.values.amount, situation)} recorded`,
      steps: [payment("refund", situation.values.amount, situation.values)],
    }),
  },
  return: takeBack,
  cancel,
  removeShipment: {
    title: "Remove shipment", button: "Remove the shipment", dangerous: true, edits: "stay",
    explanation(situation) {
      const shipment = orderOf(situation).shipments.find(({ id }) => id === situation.target);
      return shipment ? `${shipmentText(shipment, situation)}. These goods then count as not shipped.` : "This shipment has been removed already.";
    },
    plan: ({ target }) => ({ what: "the removal of the shipment", done: "Shipment removed", steps: [{ method: "DELETE", path: `/shipments/${target}` }] }),
  },
  undo: {
    title: "Undo", button: "Undo it", edits: "mustBeSaved",
    explanation: ({ target }) => `This takes back what version ${target} changed, as a new version. Later edits stay.`,
    plan({ doc, state: { action }, target, allowRefundDue }) {
      const words = { what: `the undoing of version ${target}`, done: `Version ${target} undone` };
      const sides = (action?.conflicts ?? []).map(({ path }) => [path, action?.typed[`choice${path}`] as Schemas["Side"] | undefined] as const);
      const open = sides.filter(([, side]) => !side).map(([path]) => [`choice${path}`, "Choose which to keep."] as const);
      if (open.length > 0) return { ...words, faults: Object.fromEntries(open) };
      const resolutions = Object.fromEntries(sides) as Schemas["Resolutions"];
      return { ...words, request: { op: "undo", etag: doc.etag, revision: Number(target), resolutions, allowRefundDue } };
    },
  },
  delete: {
    title: "Delete", button: "Delete for good", dangerous: true, edits: "areDropped",
    explanation: ({ doc }) => `A deleted ${kindOf(doc)} cannot be brought back. Its history is kept.`,
    plan: ({ doc }) => ({ what: "the deletion", done: "Deleted", request: { op: "delete", etag: doc.etag } }),
  },
  erase,
  endLease: {
    title: "End the lease", button: "End it now", dangerous: true, edits: "stay",
    explanation: () => "Its holder is told that you ended it, and keeps what they have typed.",
    plan: ({ target }) => ({ what: "the ending of the lease", done: "Lease ended", request: { op: "release", lease: Number(target) } }),
  },
};
