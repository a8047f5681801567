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
