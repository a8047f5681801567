import { Numbers } from "./numbers.js";

/** Outside a browser, as in the tests of the editor's state, the numbers are English. */
const locale = "document" in globalThis ? navigator.language : "en";

export const numbers = new Numbers(locale);

const dateAndTime = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });
const timeOfDay = new Intl.DateTimeFormat(locale, { timeStyle: "medium" });
const conjunction = new Intl.ListFormat("en-GB");

export const when = (time: string): string => dateAndTime.format(new Date(time));

export const clock = (time: string | number): string => timeOfDay.format(new Date(time));

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Joins the distinct items as a sentence would, and counts those past the first few. */
export function listOf(items: string[], most = Infinity): string {
  const distinct = [...new Set(items)];
  return conjunction.format(distinct.length > most + 1 ? [...distinct.slice(0, most), `${distinct.length - most} more`] : distinct);
}

/** Returns a version 4 UUID. Browsers withhold `crypto.randomUUID` from pages on plain HTTP. */
export function uuid(): string {
  const hex = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
  return hex.replace(/(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-4$3-8$4-");
}
