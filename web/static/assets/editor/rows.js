// The two lists in an order's form: its lines and its metadata.
/** @import { Line } from "../types.js" */
/** @import { Field } from "../lib/field.js" */
import { uuid } from "../lib/client.js";
import { h } from "../lib/dom.js";
import { moneyField, numberField, textField } from "../lib/field.js";
import { BadInput, parseQuantity, parseSigned } from "../lib/money.js";
import { rowList } from "../lib/row-list.js";

/** @param {Line[]} lines @param {() => string} currency @param {boolean} editable */
export function lineRows(lines, currency, editable) {
  /** @param {Line} line */
  const row = (line) => ({
    line,
    extra: h("span", { class: "line-total number" }),
    fields: {
      sku: textField("SKU", line.sku),
      name: textField("Name", line.name),
      quantity: numberField("Quantity", String(line.quantity), parseQuantity),
      unit_price: moneyField("Unit price", line.unit_price, currency, parseSigned),
    },
  });
  const rows = lines.map(row);
  // A new line gets its id here, so that a merge knows it again.
  const element = rowList("line", rows, editable && (() => row({ id: uuid(), sku: "", name: "", quantity: 1, unit_price: 0 })));
  /** A patch replaces whole lines, so each keeps the members that have no field. @returns {Line[]} */
  const read = () => rows.map(({ line, fields: f }) => (
    { ...line, sku: f.sku.value, name: f.name.value, quantity: f.quantity.value, unit_price: f.unit_price.value }));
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
