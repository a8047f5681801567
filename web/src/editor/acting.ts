// The transitions of an action's panel. However many writes an action takes, they go as one transaction.
import type { Schemas } from "@orderlock/sdk";
import { currencyOf, isEdited } from "../form/draft.js";
import { remembered } from "../form/remembered.js";
import { Reader } from "../form/fields.js";
import { readDraft } from "../form/patch.js";
import { isOrder, pathOf, storedCurrency } from "../form/shapes.js";
import { type Action, type ActionField, actions, type Situation, type Step } from "./actions.js";
import { outcomeAfterEditing, withoutAction } from "./edits.js";
import { type ActionName, type EditorState, leaseTokenOf, type OpenAction, pricedOf, type Transition } from "./state.js";
import { begin, refuseHere } from "./writes.js";

/** The checkbox that says whether unsaved edits are saved with the action. */
export const withEditsPath = "with_edits";

export interface ActionForm {
  action: Action;
  situation: Situation;
  fields: Record<string, ActionField>;
  /** The text of each field: what was typed, or else what the order suggests. */
  texts: Record<string, string>;
  faults: Record<string, string>;
  /** Whether the unsaved edits are saved with it. It is undefined where there is no such choice. */
  withEdits?: boolean;
  /** Why it cannot be performed, if it cannot. */
  obstacle?: string;
}

export const actionForm = remembered((state: EditorState): ActionForm | undefined => {
  const { action: open, draft } = state;
  if (!open) return undefined;
  const action = actions[open.name];
  const withEdits = isEdited(draft) && !action.edits ? open.typed[withEditsPath] !== "no" : undefined;
  const doc = withEdits && isOrder(draft.base) ? { ...draft.base, currency: currencyOf(draft) } : draft.base;
  const totals = state.merging || !isOrder(doc) ? undefined : withEdits ? pricedOf(state)?.totals : doc.totals;
  const currency = storedCurrency(doc);

  const read = (values: Situation["values"]): ActionForm => {
    const situation = { state, doc, totals, target: open.target ?? "", values, allowRefundDue: false };
    const fields = action.fields?.(situation) ?? {};
    const texts = Object.fromEntries(Object.entries(fields).map(([path, field]) => [path, open.typed[path] ?? field.type.show(field.initial, currency)]));
    const reader = new Reader(currency);
    const all = Object.fromEntries(Object.entries(fields).map(([path, field]) => [path, reader.read(path, field, texts[path] ?? "")]));
    return { action, situation: { ...situation, values: all }, fields, texts, faults: reader.faults, withEdits, obstacle: obstacleTo(action, situation) };
  };
  // One field's suggestion may follow from another's value, as a return's refund does.
  return read(read({}).situation.values);
});

function obstacleTo({ edits, offered }: Action, { state, doc, totals }: Situation): string | undefined {
  if (totals && isOrder(doc) && offered?.({ ...doc, totals }) === false) return "This does not apply to the order as it is now.";
  return edits === "mustBeSaved" && isEdited(state.draft) ? "Go back, and save or discard your edits first." : undefined;
}

export const openAction = (name: ActionName, { target }: Pick<OpenAction, "target"> = {}): Transition => (state) => {
  if (state.write) return state;
  const known = [...(state.parked ?? []), ...(state.action ? [state.action] : [])];
  const action = known.find((each) => each.name === name && each.target === target) ?? { name, target, typed: {} };
  return { ...state, action, parked: known.filter((each) => each !== action && each.name !== "undo" && each.name !== "erase"), outcome: undefined };
};

export const closeAction: Transition = (state) => (state.write ? state : withoutAction(state));

export const typeInAction = (path: string, text: string): Transition => (state) => {
  if (!state.action || state.write) return state;
  // A rule's refusal was of other figures.
  const outcome = state.outcome?.is === "refused" && state.outcome.refusal.rule !== undefined ? undefined : outcomeAfterEditing(state.outcome, path);
  return { ...state, action: { ...state.action, typed: { ...state.action.typed, [path]: text } }, outcome };
};

export const fillInAction = (texts: Record<string, string>): Transition => (state) => (
  state.action && !state.write ? { ...state, action: { ...state.action, typed: { ...state.action.typed, ...texts } }, outcome: undefined } : state);

export const perform = (allowRefundDue = false): Transition => (state, context) => {
  const form = actionForm(state);
  if (!form || form.obstacle || state.write) return state;
  if (Object.keys(form.faults).length > 0) return refuseHere(state, "your entry", "action", form.faults);
  const { what, done, ...plan } = form.action.plan({ ...form.situation, allowRefundDue });
  if ("faults" in plan) return refuseHere(state, what, "action", plan.faults);
  if ("request" in plan) return begin(state, { what, done, request: plan.request }, context);

  const { draft } = state;
  const steps: Step[] = [...plan.steps];
  if (form.withEdits) {
    const { patch, faults } = readDraft(draft);
    if (Object.keys(faults).length > 0) return refuseHere({ ...state, action: undefined }, what, "draft", faults);
    steps.unshift({ method: "PATCH", path: "", body: patch });
  }
  const leaseToken = leaseTokenOf(state);
  const writes = steps.map(({ path, ...step }): Schemas["TransactionWrite"] => (
    { ...step, path: pathOf(draft.base) + path, if_match: draft.base.etag, lease_token: leaseToken, allow_refund_due: allowRefundDue }));
  const write = form.withEdits ? { what, done: `${done}, and your edits saved`, carries: draft } : { what, done };
  return begin(state, { ...write, request: { op: "transact", writes } }, context);
};
