// The console does no arithmetic on money. Every total that it shows came from the server.
/** @import { Line, Order } from "../types.js" */
import { pause } from "../lib/client.js";
import { fill, h } from "../lib/dom.js";
import { formatAmount, formatMoney } from "../lib/money.js";

/** @typedef {(patch: object, signal: AbortSignal) => Promise<Order | undefined>} Preview Asks the server what a patch would give. */

/** The members of the form on which the totals depend. */
const moneyMembers = ["currency", "lines", "discount", "shipping", "tax_rate_ppm"];

/** How long typing must rest before the server is asked. */
const restMilliseconds = 200;

/** The totals of what is in the form, or dashes while the server has not given them. */
export class TotalsPreview {
  element = h("dl", { class: "totals" });
  #request = new AbortController();
  /** The patch whose totals are shown or awaited, as JSON. */
  #asked = "";

  /** @param {Order} order @param {{line: Line, extra: HTMLElement}[]} rows The form's lines, as they change. @param {Preview} preview */
  constructor(order, rows, preview) {
    this.order = order;
    this.rows = rows;
    this.preview = preview;
    this.#show(order);
  }

  /** @param {Record<string, unknown>} edits The patch from the stored order to the form. */
  async update(edits) {
    const patch = Object.fromEntries(Object.entries(edits).filter(([name]) => moneyMembers.includes(name)));
    const asked = JSON.stringify(patch);
    if (asked === this.#asked) return;
    this.clear();
    this.#asked = asked;
    if (Object.keys(patch).length === 0) return this.#show(this.order);

    const { signal } = this.#request;
    await pause(restMilliseconds);
    if (!this.element.isConnected) return; // a save has replaced the form
    const previewed = await this.preview(patch, signal);
    if (signal.aborted) return;
    if (previewed) this.#show(previewed);
    else this.#asked = ""; // so that any further typing asks again
  }

  /** Takes the figures away, and drops any answer that is still on its way. */
  clear() {
    this.#request.abort();
    this.#request = new AbortController();
    this.#asked = "";
    for (const figure of this.element.querySelectorAll("dd")) figure.textContent = "–";
    for (const { extra } of this.rows) extra.textContent = "";
  }

  /** @param {Order} order */
  #show({ lines, totals, currency, prices_include_tax, rounding }) {
    const byId = new Map(lines.map(({ id, total }) => [id, total]));
    for (const { line, extra } of this.rows) {
      const total = byId.get(line.id);
      extra.textContent = total === undefined ? "" : formatAmount(total, currency);
    }
    fill(this.element, ...figures({
      Subtotal: totals.subtotal,
      [prices_include_tax ? "Tax, included" : "Tax"]: totals.tax,
      ...(rounding !== 0 && { Rounding: rounding }),
      Total: totals.total,
    }, currency));
  }
}

/** @param {Record<string, number>} amounts @param {string} currency */
export function figures(amounts, currency) {
  return Object.entries(amounts).map(([name, units]) => h("div", {}, h("dt", {}, name), h("dd", {}, formatMoney(units, currency))));
}
