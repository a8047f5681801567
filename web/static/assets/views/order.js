/** @import { Draft, View } from "../types.js" */
/** @import { Client } from "../lib/client.js" */
import { Editor } from "../editor/editor.js";
import { OrderForm } from "../editor/form.js";
import { attemptWrite } from "../lib/attempts.js";
import { fill, form, h, notice } from "../lib/dom.js";
import { checkAll, markAll } from "../lib/field.js";
import { explain, loadInto, problemOf } from "../lib/problems.js";

/** @param {Client} client @param {string} id @param {AbortSignal} signal */
export function orderView(client, id, signal) {
  /** @type {View & {editor?: Editor}} */
  const view = { element: h("div"), unsaved: () => view.editor?.unsaved() ?? false };
  loadInto(view.element, async () => {
    view.editor = new Editor(client, await client.read(`/orders/${id}`, { signal }), signal);
    fill(view.element, view.editor.element);
  });
  return view;
}

/** @type {Draft} */
const blank = {
  reference: "", customer_id: null, status: "draft", currency: "USD", note: "", metadata: {},
  shipping_address: null, billing_address: null, lines: [], discount: 0, shipping: 0, tax_rate_ppm: 0,
};

/** @param {Client} client @param {AbortSignal} signal @returns {View} */
export function newOrderView(client, signal) {
  const fields = new OrderForm(blank, true);
  const outcome = h("div", { role: "alert", class: "notices" });
  let edited = fields.recalculate();
  let mayExist = false;

  async function create() {
    const byPath = fields.byPath();
    if (element.inert || !checkAll([...byPath.values()])) return;
    if (mayExist && !confirm("Your earlier attempt may have created this order. Have you checked that it did not?")) return;
    element.inert = true;
    fill(outcome);
    try {
      const request = { method: "POST", path: "/orders", body: fields.read() };
      const { body: order } = await attemptWrite(client, request, { what: "the new order", target: "/orders" }, signal);
      edited = false;
      location.replace(`#/orders/${order.id}`);
    } catch (error) {
      element.inert = false;
      const problem = problemOf(error);
      mayExist ||= problem.code === "outcome_unknown";
      fill(outcome, notice("bad", problem.errors ? markAll(problem.errors, byPath) : explain(problem)));
    }
  }

  const element = form({ class: "editor new-order" }, create,
    h("div", { class: "editor-top" },
      h("div", { class: "title-bar" }, h("h1", {}, "New order"),
        h("div", { class: "actions" }, h("a", { class: "button", href: "#/orders" }, "Cancel"), h("button", { class: "primary" }, "Create order"))),
      outcome),
    fields.element);
  element.addEventListener("input", () => (edited = fields.recalculate()));
  return { element, unsaved: () => edited };
}
