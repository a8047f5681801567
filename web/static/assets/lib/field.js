/** @import { FieldError } from "../types.js" */
import { h, sentence } from "./dom.js";
import { BadInput, digitsOf, formatDecimal, parseDecimal } from "./money.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

let fields = 0;

/**
 * A labelled control, with a place for its error.
 * @template T
 */
export class Field {
  /** @type {HTMLElement | undefined} */
  #error;

  /** @param {string} label @param {Control} control @param {(text: string) => T} parse */
  constructor(label, control, parse) {
    this.control = control;
    this.parse = parse;
    control.id = `field-${++fields}`;
    this.element = h("div", { class: "field" }, h("label", { for: control.id }, label), control);
    control.addEventListener("input", () => this.mark(""));
    control.addEventListener("change", () => this.check());
  }

  /** Throws BadInput. */
  get value() {
    return this.parse(this.control.value);
  }

  /** Shows what is wrong with the text, and returns whether it is fine. */
  check() {
    try {
      this.parse(this.control.value);
      this.mark("");
    } catch (error) {
      if (!(error instanceof BadInput)) throw error;
      this.mark(error.message);
    }
    return !this.#error;
  }

  /** @param {string} message Empty to clear the error. */
  mark(message) {
    if (!message && !this.#error) return;
    this.#error?.remove();
    this.#error = message ? this.element.appendChild(h("p", { class: "error", id: `${this.control.id}-error` }, message)) : undefined;
    this.control.ariaInvalid = message ? "true" : null;
    this.control.setAttribute("aria-describedby", this.#error?.id ?? "");
  }

  focus() {
    this.control.dispatchEvent(new Event("reveal", { bubbles: true })); // its row may be on another page
    this.control.closest("details")?.setAttribute("open", "");
    this.control.focus();
  }
}

/**
 * Controls drop or rewrite line breaks, so untouched text is returned as it came.
 * @param {string} label @param {string} value @param {Control} control
 */
export function textField(label, value, control = h("input")) {
  control.value = value;
  const shown = control.value;
  return new Field(label, control, (text) => (text === shown ? value : text));
}

/** An ISO code, which may be typed in either case and is read in capitals. @param {string} label @param {string} value */
export function codeField(label, value) {
  return new Field(label, h("input", { value, class: "capitals" }), (text) => text.trim().toUpperCase());
}

/** @template T @param {string} label @param {string} text @param {(text: string) => T} parse */
export function numberField(label, text, parse) {
  return new Field(label, h("input", { class: "number", inputmode: "decimal", value: text }), parse);
}

/**
 * The currency is asked for at each reading, because the same form can change it.
 * @param {string} label @param {number | null} units @param {() => string} currency
 */
export function moneyField(label, units, currency, parse = parseDecimal) {
  const shown = units === null ? "" : formatDecimal(units, digitsOf(currency()));
  return numberField(label, shown, (text) => parse(text, digitsOf(currency())));
}

/** Checks every field, and moves to the first bad one. @param {Field<unknown>[]} all */
export function checkAll(all) {
  const bad = all.filter((field) => !field.check());
  bad[0]?.focus();
  return bad.length === 0;
}

/**
 * Shows a 422's errors at their fields, and returns a sentence that covers any without one.
 * @param {FieldError[]} errors @param {Map<string, Field<unknown>>} byPath
 */
export function markAll(errors, byPath) {
  const unplaced = [];
  let first;
  for (const { path, message } of errors) {
    const field = byPath.get(path.replace(/^\/patch\//, "/"));
    field?.mark(`${sentence(message)}.`);
    first ??= field;
    if (!field) unplaced.push(`${path} ${message}.`);
  }
  first?.focus();
  return `Nothing was saved. ${unplaced.join(" ") || "Correct the marked fields."}`;
}
