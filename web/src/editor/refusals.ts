// Words a refusal from its `rule`, in the order's currency, and offers the next step.
import { copyOnto, fieldAt, type Members, storedRows } from "../form/draft.js";
import { faultText, readDraft } from "../form/patch.js";
import { blankCustomer, blankOrder, isOrder, kindOf, storedCurrency } from "../form/shapes.js";
import { lineNamed, memberLabel, pathLabel } from "../text/changes.js";
import { listOf, numbers } from "../text/words.js";
import { actionForm, openAction, perform, typeInAction } from "./acting.js";
import { shippedCannotBeCancelled } from "./actions.js";
import { addRow, goTo, showLatest, takeBack, withoutAction } from "./edits.js";
import { type EditorState, opened, type Refusal, type Transition } from "./state.js";
import { save } from "./writes.js";

/** A button or a link that comes with a message. */
export type NextStep = { label: string } & ({ transition: Transition } | { href: string });

export interface Explanation {
  text: string;
  steps: NextStep[];
}

const step = (label: string, transition: Transition): NextStep => ({ label, transition });

/** Finds a row that only the newest version or the draft has. */
export const settingOf = (state: EditorState) => ({
  doc: state.draft.base,
  otherRow: (path: string): Members | undefined => storedRows(state.latest).get(path)
    ?? (readDraft(state.draft).patch.lines as Members[] | undefined)?.find(({ id }) => path === `/lines/${String(id)}`),
});

/** Starts a new order or customer from what the form shows. */
export const copyToNew: Transition = (state, { now }) => {
  if (state.write) return state;
  const { base } = state.draft;
  const blank = isOrder(base) ? blankOrder(base.currency) : blankCustomer;
  return { ...opened(blank, now), draft: copyOnto(state.draft, blank), onScreen: true };
};

export function explainRule(refusal: Refusal, state: EditorState): Explanation {
  const { balance = 0, paid = 0, member = "", line_id = "", order_status = "" } = refusal;
  const money = (units = 0): string => numbers.money(units, refusal.currency ?? "");
  const line = lineNamed(line_id, settingOf(state));
  const linePath = `/lines/${line_id}`;
  const undoing = state.action?.name === "undo";
  /** A step that leads into the form is no use for an undo, whose values are not there. */
  const inForm = (text: string, ...steps: NextStep[]): Explanation => ({ text, steps: undoing ? [] : steps });

  switch (refusal.rule) {
    case "negative_balance":
      return refundDue(-balance, money(-balance), refusal, state);
    case "refund_before_cancelling":
      return { text: `${money(paid)} would stay paid on a cancelled order.`, steps: refundSteps(paid, money(paid), state) };
    case "refund_above_paid":
      return { text: `Only ${money(paid)} has been paid, so no more than that can be refunded.`, steps: paid > 0 ? setRefund(paid, `Make it ${money(paid)}`, state) : [] };
    case "balance_before_completing":
      return balance > 0
        ? { text: `${money(balance)} is still to be paid.`, steps: [step("Take the payment", openAction("pay"))] }
        : { text: `${money(-balance)} is still to be refunded.`, steps: [step("Record the refund", openAction("refund"))] };
    case "discount_above_subtotal":
      return inForm(`The discount of ${money(refusal.discount)} is more than the lines come to, ${money(refusal.subtotal)}.`, step("Change the discount", goTo("/discount")));
    case "line_discount_above_worth":
      return inForm(`The discount of ${money(refusal.discount)} on ${line} is more than the line is worth, ${money(refusal.worth)}.`, step("Change the discount", goTo(`${linePath}/discount`)));
    case "shipped_above_quantity": {
      const shipped = numbers.quantity(refusal.shipped_quantity ?? 0);
      if (state.action?.name === "ship") {
        return inForm(`That would ship ${shipped} of ${line}, of which ${numbers.quantity(refusal.quantity ?? 0)} were ordered.`);
      }
      return inForm(`${shipped} of ${line} shipped already, so the line cannot be ${refusal.quantity ? "cut below that" : "removed"}. Record a return instead.`,
        refusal.quantity ? step("Restore the quantity", takeBack(`${linePath}/quantity`)) : step("Restore the line", takeBack(linePath)));
    }
    case "frozen":
    case "frozen_by_payment": {
      const reason = refusal.rule === "frozen" ? `is ${order_status}` : "has a payment";
      return inForm(`The order ${reason}, so this can no longer change: ${pathLabel(member, settingOf(state))}.`, step("Take back that change", takeBack(member)));
    }
    case "needs_line":
      return inForm(`A ${order_status} order needs at least one line.`, step("Add a line", (now, context) => addRow(withoutAction(now), context)));
    case "status_step":
      return { text: `The order is ${order_status}, so it cannot become ${refusal.requested_status ?? ""}.`, steps: [] };
    case "shipment_needs_confirmed":
      return { text: `Only a confirmed or shipped order has shipments added or removed, and this one is ${order_status}.`, steps: [] };
    case "has_shipments":
      return { text: shippedCannotBeCancelled, steps: [] };
    case "has_payments":
      return { text: "An order with payments is kept for the books. It can be cancelled, but not deleted.", steps: [] };
    case "not_deletable":
      return { text: `A ${order_status} order cannot be deleted.`, steps: order_status === "confirmed" ? [step("Cancel it instead", openAction("cancel"))] : [] };
    case "credit_on_cancelled":
      return { text: "A cancelled order owes nothing, so nothing can be credited.", steps: [step("Record a refund", openAction("refund"))] };
    case "customer_has_orders":
      return { text: "A customer with orders cannot be deleted.", steps: [{ label: "See their orders", href: `#/orders?customer_id=${state.latest.id}` }] };
    case "erased":
      return inForm("Personal data has been erased since you loaded this, and your edit could bring it back. To save the rest, empty what you typed in names, addresses, the email, the note and metadata.");
    default:
      return { text: refusal.detail, steps: [] };
  }
}

function refundDue(units: number, due: string, { credited = 0, paid = 0 }: Refusal, state: EditorState): Explanation {
  if (state.action?.name === "pay") return { text: `That is ${due} more than is owed.`, steps: [step(`Record it, with ${due} to refund`, perform(true))] };
  if (units > paid && credited > 0) return { text: `That would credit ${numbers.money(units - paid, storedCurrency(state.latest))} more than the order is worth.`, steps: [] };
  return { text: `That leaves ${due} due back to the customer.`, steps: refundSteps(units, due, state) };
}

function refundSteps(units: number, due: string, state: EditorState): NextStep[] {
  const later = step("Go ahead, and refund later", state.action ? perform(true) : save(true));
  const form = actionForm(state);
  const field = state.action?.name === "refund" ? "amount" : "refund";
  if (form?.fields[field]) return [...setRefund(units + Number(form.situation.values[field] ?? 0), `Refund the ${due} too`, state), later];
  return state.action || state.merging || !state.latest.id ? [later] : [step(`Save and refund ${due}`, openAction("refund")), later];
}

function setRefund(units: number, label: string, state: EditorState): NextStep[] {
  const path = state.action?.name === "refund" ? "amount" : "refund";
  return state.action && isOrder(state.latest) ? [step(label, typeInAction(path, numbers.amount(units, state.latest.currency)))] : [];
}

export function explain(refusal: Refusal, state: EditorState, faults: Record<string, string> = {}): Explanation {
  const kind = kindOf(state.latest);
  switch (refusal.code) {
    case "rule_violation":
      return explainRule(refusal, state);
    case "invalid":
      return explainInvalid(refusal, state, faults);
    case "duplicate":
      return refusal.id === undefined
        ? { text: "The order already has a payment of this kind with that reference.", steps: [] }
        : { text: `Order ${refusal.id} already has that reference.`, steps: [step("Change the reference", goTo("/reference")), { label: `Open order ${refusal.id}`, href: `#/orders/${refusal.id}` }] };
    case "locked":
      return { text: `${refusal.holder ?? "Someone"} holds a lease on the ${kind}.`, steps: [] };
    case "lease_lost":
      return { text: "Your lease had ended. You can try again without it.", steps: [] };
    case "deleted":
      return { text: `The ${kind} has been deleted.`, steps: [] };
    case "unauthenticated":
      return { text: "You were no longer signed in. Try again.", steps: [] };
    case "version_conflict":
      return { text: "The version that you edited is not in the history any more, as after a restore.", steps: [step("Move my edits onto the current version", showLatest)] };
    default:
      return { text: refusal.detail, steps: [] };
  }
}

function explainInvalid({ errors = [] }: Refusal, state: EditorState, faults: Record<string, string>): Explanation {
  const paths = Object.keys(faults);
  const [first] = paths;
  if (first === undefined) {
    const named = errors.map(({ path, message }) => `${path === "/resolutions" ? "Your choices" : memberLabel(path.replace(/^\/patch/, ""), state.latest)}: ${faultText(message)}`);
    return { text: named.join(" "), steps: [] };
  }
  if (first.startsWith("choice")) return { text: "Choose which to keep at each collision.", steps: [] };
  const fields = actionForm(state)?.fields;
  const labels = paths.map((path) => fields?.[path]?.label ?? fieldAt(state.latest, path)?.label ?? path);
  return { text: `Check ${listOf(labels, 3)}.`, steps: fields?.[first] ? [] : [step("Show me", goTo(first))] };
}
