// The two lists in an order's form: its lines and its metadata.
/** @import { Line } from "../types.js" */
/** @import { Field } from "../lib/field.js" */
import { uuid } from "../lib/client.js";
import { button, h } from "../lib/dom.js";
import { moneyField, numberField, textField } from "../lib/field.js";
import { BadInput, parseDecimal } from "../lib/money.js";

/**
 * Rows that can be added and removed. Either counts as input to the form.
 * @template {{fields: Record<string, Field<unknown>>, extra?: HTMLElement}} Row
 * @param {string} noun @param {Row[]} rows Kept up to date. @param {(() => Row) | false} blank False if the list is fixed.
 */
function rowList(noun, rows, blank) {
  const list = h("div", { class: `rows ${noun}-rows`, "data-empty": "None yet." });
  const changed = () => list.dispatchEvent(new Event("input", { bubbles: true }));
  /** @param {Row} row @param {number} index */
  const draw = (row, index) => {
    const remove = () => {
      rows.splice(rows.indexOf(row), 1);
      const neighbour = element.nextElementSibling ?? element.previousElementSibling;
      element.remove();
      (neighbour?.querySelector("input") ?? add)?.focus();
      changed();
    };
    /** @type {HTMLElement} */
    const element = h("div", { class: "row", role: "group", "aria-label": `${noun} ${index + 1}` },
      ...Object.values(row.fields).map((field) => field.element), row.extra,
      blank && button("×", remove, { class: "quiet remove", "aria-label": `Remove ${noun}` }));
    return element;
  };
  const add = blank ? button(`Add ${noun}`, () => {
    const row = blank();
    list.appendChild(draw(row, rows.push(row) - 1)).querySelector("input")?.focus();
    changed();
  }) : undefined;
  list.append(...rows.map(draw));
  return h("div", {}, list, add);
}

/** @param {Line[]} lines @param {() => string} currency @param {boolean} editable */
export function lineRows(lines, currency, editable) {
  /** @param {Line} line */
  const row = (line) => ({
    id: line.id,
    extra: h("span", { class: "line-total number" }),
    fields: {
      sku: textField("SKU", line.sku),
      name: textField("Name", line.name),
      quantity: numberField("Quantity", String(line.quantity), (text) => parseDecimal(text, 0)),
      unit_price: moneyField("Unit price", line.unit_price, currency),
    },
  });
  const rows = lines.map(row);
  // A new line gets its id here, so that a merge knows it again.
  const element = rowList("line", rows, editable && (() => row({ id: uuid(), sku: "", name: "", quantity: 1, unit_price: 0 })));
  /** @returns {Line[]} */
  const read = () => rows.map(({ id, fields: f }) => (
    { id, sku: f.sku.value, name: f.name.value, quantity: f.quantity.value, unit_price: f.unit_price.value }));
  return { element, rows, read };
}

/** @param {Record<string, string>} metadata @param {boolean} editable */
export function metadataRows(metadata, editable) {
  /** @param {[string, string]} entry */
  const row = ([name, value]) => {
    const key = textField("Key", name);
    const text = key.parse;
    key.parse = (typed) => {
      if (rows.find(({ fields }) => fields.key.control.value === typed)?.fields.key !== key) throw new BadInput("This key is already in use.");
      return text(typed);
    };
    return { fields: { key, value: textField("Value", value) } };
  };
  /** @type {{fields: Record<"key" | "value", Field<string>>}[]} */
  const rows = Object.entries(metadata).map(row);
  const element = rowList("entry", rows, editable && (() => row(["", ""])));
  const read = () => Object.fromEntries(rows.map(({ fields }) => [fields.key.value, fields.value.value]));
  return { element, rows, read };
}
