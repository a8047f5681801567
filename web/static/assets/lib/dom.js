// Every element is made here, and strings only ever become text nodes.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | undefined>} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  if (children.length > 0) fill(element, ...children);
  return element;
}

/** Replaces an element's children. @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/** @param {string} label @param {() => unknown} action @param {Record<string, string>} attributes */
export function button(label, action, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", action);
  return element;
}

/** @param {Record<string, string>} attributes @param {() => unknown} submit @param {Child[]} children */
export function form(attributes, submit, ...children) {
  const element = h("form", { autocomplete: "off", ...attributes }, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  return element;
}

/** @param {string} name @param {string[]} options @param {string} value */
export function select(name, options, value) {
  return h("select", { name }, ...options.map((option) => h("option", { value: option, selected: option === value }, sentence(option || "any"))));
}

/** @param {string} title @param {string} style @param {Child[]} children */
export function card(title, style, ...children) {
  return h("section", { class: `card ${style}` }, h("h2", {}, title), ...children);
}

/**
 * Each cell carries its column's name, which a narrow screen shows in place of the head.
 * @param {string} style @param {string[]} columns @param {Child[][]} rows
 */
export function table(style, columns, rows) {
  return h("table", { class: style },
    h("thead", {}, h("tr", {}, ...columns.map((column) => h("th", { scope: "col" }, column)))),
    h("tbody", {}, ...rows.map((cells) => h("tr", {}, ...cells.map((cell, i) => h("td", { "data-column": columns[i] }, cell))))));
}

/** @param {string} state */
export const badge = (state) => h("span", { class: "badge", "data-state": state }, sentence(state));

/** @param {Child[]} children */
export const muted = (...children) => h("p", { class: "muted" }, ...children);

/** @param {"info" | "good" | "warn" | "bad"} tone @param {string} text @param {Child[]} actions */
export const notice = (tone, text, ...actions) => h("div", { class: `notice ${tone}` }, h("p", {}, text), ...actions);

/** Turns `unit_price` into `Unit price`. @param {string} name */
export const sentence = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} timestamp */
export const when = (timestamp) => dates.format(new Date(timestamp));

/** @param {string} timestamp */
export const clock = (timestamp) => new Date(timestamp).toLocaleTimeString();
