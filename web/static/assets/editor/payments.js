/** @import { Order, Payment } from "../types.js" */
/** @import { Editor } from "./editor.js" */
import { card, fill, form, h, muted, select, sentence, when } from "../lib/dom.js";
import { checkAll, Field, moneyField, textField } from "../lib/field.js";
import { formatMoney } from "../lib/money.js";
import { problemOf } from "../lib/problems.js";
import { figures } from "./totals.js";

/** An order's payments, and the form that records one. @param {Editor} editor */
export function paymentsPanel(editor) {
  const fields = {
    kind: new Field("Kind", select("kind", ["charge", "refund", "credit"], "charge"), String),
    amount: moneyField("Amount", null, () => editor.order.currency),
    method: textField("Method", ""),
    reference: textField("Payment reference", ""),
  };
  const byPath = new Map(Object.entries(fields).map(([name, field]) => [`/${name}`, /** @type {Field<unknown>} */ (field)]));
  const ledger = h("div");
  const entry = form({ class: "grid", "aria-label": "New payment" }, submit,
    ...Object.values(fields).map((field) => field.element), h("button", {}, "Record payment"));

  function submit() {
    if (editor.edited) editor.say("warn", "Save or discard your edits before you record a payment.");
    else if (checkAll(Object.values(fields))) editor.attempt(record, byPath);
  }

  async function record() {
    const body = Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.value]));
    const what = `the ${body.kind} of ${formatMoney(fields.amount.value, editor.order.currency)} on order ${editor.order.id}`;
    try {
      const answer = await editor.write(what, "POST", "/payments", body);
      entry.reset();
      await editor.showWritten(answer, "Payment recorded.", `Payment recorded in version ${answer.body.version}.`);
    } catch (error) {
      const { code, current } = problemOf(error);
      if (code === "outcome_unknown") entry.reset(); // or one more press might record it twice
      // A payment is decided on a balance, so it is never merged.
      if (!current) throw error;
      editor.show(current);
      editor.say("warn", `${current.modified_by} changed the order first, so the payment was not recorded. Check the balance, then record it again.`);
    }
  }

  /** @param {Order} order */
  function show({ payments, totals, currency }) {
    /** @param {Payment} p */
    const item = (p) => h("li", {}, h("strong", {}, `${sentence(p.kind)} of ${formatMoney(p.amount, currency)}`),
      muted([p.method, p.reference, p.created_by, when(p.created_at)].filter(Boolean).join(" · ")));
    fill(ledger, payments.length > 0 && h("ul", { class: "entries" }, ...payments.map(item)),
      h("dl", { class: "totals" }, ...figures({ Paid: totals.paid, Credited: totals.credited, Balance: totals.balance }, currency)));
  }

  const unsaved = () => [fields.amount, fields.method, fields.reference].some(({ control }) => control.value !== "");
  return { element: card("Payments", "payments", ledger, editor.client.writes && entry), show, unsaved };
}
