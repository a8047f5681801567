// Amounts pass between text and whole minor units by moving the point, never through a fraction.

/** ISO 4217's exceptions to two decimals. Intl follows custom instead, and gives IQD none. */
const exceptions = new Map(Object.entries({
  0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
  3: "BHD IQD JOD KWD LYD OMR TND",
  4: "CLF UYW",
}).flatMap(([digits, codes]) => codes.split(" ").map((code) => [code, Number(digits)])));

/** A percentage with four decimals is a whole number of parts per million. */
export const percentDigits = 4;

/** @param {string} currency */
export const digitsOf = (currency) => exceptions.get(currency) ?? 2;

/** Text that a field cannot take. The message is shown at the field. */
export class BadInput extends Error {}

/**
 * Refuses commas, since 1,250 is a thousand times more in London than in Paris.
 * @param {string} text @param {number} digits
 */
export function parseDecimal(text, digits) {
  const [, whole = "", fraction = ""] = /^(\d*)(?:\.(\d*))?$/.exec(text.trim()) ?? [];
  if (whole + fraction === "") throw new BadInput(`Enter a number such as ${formatDecimal(12 * 10 ** digits, digits)}.`);
  if (/[^0]/.test(fraction.slice(digits))) throw new BadInput(digits ? `Use at most ${digits} decimals.` : "Use a whole number.");
  const units = Number(whole + fraction.slice(0, digits).padEnd(digits, "0"));
  if (!Number.isSafeInteger(units)) throw new BadInput("This is too large.");
  return units;
}

/** An amount that may be negative, as a voucher's price is. @param {string} text @param {number} digits */
export function parseSigned(text, digits) {
  const trimmed = text.trim();
  return trimmed.startsWith("-") ? 0 - parseDecimal(trimmed.slice(1), digits) : parseDecimal(trimmed, digits);
}

/** A fraction has at most 15 digits in all, so the nearest number is written in JSON as it was typed. @param {string} text */
export function parseQuantity(text) {
  if (!/\.\d*[1-9]/.test(text)) return parseDecimal(text, 0);
  if (parseDecimal(text, 6) >= 1e15) throw new BadInput("This is too large to have decimals.");
  return Number(text);
}

/** @param {number} units @param {number} digits */
export function formatDecimal(units, digits) {
  const text = String(units < 0 ? -units : units).padStart(digits + 1, "0");
  return (units < 0 ? "-" : "") + (digits ? `${text.slice(0, -digits)}.${text.slice(-digits)}` : text);
}

/** @param {number} ppm */
export const formatPercent = (ppm) => formatDecimal(ppm, percentDigits).replace(/\.?0+$/, "");

/** For reading, with thousands set apart by a narrow space. @param {number} units @param {string} currency */
export function formatAmount(units, currency) {
  return formatDecimal(units, digitsOf(currency)).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, "\u202f"));
}

/** @param {number} units @param {string} currency */
export const formatMoney = (units, currency) => `${formatAmount(units, currency)} ${currency}`;
