/** @import { Field } from "./field.js" */
import { button, fill, h } from "./dom.js";

/** A browser takes seconds to lay out a thousand rows of controls, so only this many are in the page. */
const pageSize = 50;

/**
 * Rows of fields that can be added and removed. Either counts as input to the form.
 * @template {{fields: Record<string, Field<unknown>>, extra?: HTMLElement}} Row
 * @param {string} noun @param {Row[]} rows Kept up to date. @param {(() => Row) | false} blank False if the list is fixed.
 */
export function rowList(noun, rows, blank) {
  let first = 0;
  const elements = rows.map(draw);
  const list = h("div", { class: `rows ${noun}-rows`, "data-empty": "None yet." });
  const range = h("span", { class: "muted", role: "status" });
  const pager = h("div", { class: "actions" }, range,
    button("Previous", () => turnTo(first - pageSize)), button("Next", () => turnTo(first + pageSize)));
  const add = blank ? button(`Add ${noun}`, () => {
    const row = blank();
    rows.push(row);
    changed(elements.push(draw(row)) - 1);
  }) : undefined;

  /** @param {Row} row */
  function draw(row) {
    const remove = () => {
      const index = rows.indexOf(row);
      rows.splice(index, 1);
      elements.splice(index, 1);
      changed(Math.min(index, rows.length - 1));
    };
    const element = h("div", { class: "row", role: "group" }, ...Object.values(row.fields).map((field) => field.element), row.extra,
      blank && button("×", remove, { class: "quiet remove", "aria-label": `Remove ${noun}` }));
    element.addEventListener("reveal", () => element.isConnected || turnTo(rows.indexOf(row)));
    return element;
  }

  /** Shows the page that holds this row, or the nearest. @param {number} index */
  function turnTo(index) {
    first = Math.floor(Math.max(0, Math.min(index, rows.length - 1)) / pageSize) * pageSize;
    const page = elements.slice(first, first + pageSize);
    page.forEach((element, i) => (element.ariaLabel = `${noun} ${first + i + 1}`));
    fill(list, ...page);
    range.textContent = `${first + 1}–${first + page.length} of ${rows.length}`;
    pager.hidden = rows.length <= pageSize;
  }

  /** @param {number} index The row that takes the focus. */
  function changed(index) {
    turnTo(index);
    (elements[index]?.querySelector("input") ?? add)?.focus();
    list.dispatchEvent(new Event("input", { bubbles: true }));
  }

  turnTo(0);
  return h("div", {}, list, h("div", { class: "actions row-actions" }, add, pager));
}
