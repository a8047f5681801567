// Numbers pass between text and whole units by moving the decimal mark, never through a float.

/** Text that a field cannot take. The message is shown at the field. */
export class BadInput extends Error {}

/** ISO 4217's exceptions to two decimals. Intl follows custom instead, and gives IQD none. */
const exceptions = new Map(Object.entries({
  0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
  3: "BHD IQD JOD KWD LYD OMR TND",
  4: "CLF UYW",
}).flatMap(([decimals, codes]) => codes.split(" ").map((code) => [code, Number(decimals)] as const)));

const decimalsOf = (currency: string): number => exceptions.get(currency) ?? 2;

/** How many decimals a kind of number may have, and how many it is always written with. */
interface Scale {
  most: number;
  fewest: number;
}

const amountScale = (currency: string): Scale => ({ most: decimalsOf(currency), fewest: decimalsOf(currency) });
/** A percentage with four decimals is a whole number of parts per million. */
const percentScale: Scale = { most: 4, fewest: 0 };
const quantityScale: Scale = { most: 6, fewest: 0 };
const wholeScale: Scale = { most: 0, fewest: 0 };

const tooManyDecimals = (subject: string, { most }: Scale): string => `${subject} has ${most ? `at most ${most}` : "no"} decimals. Nothing is rounded for you.`;

/** Reads and writes numbers as one locale does. */
export class Numbers {
  readonly #locale: string | undefined;
  readonly #formats = new Map<string, Intl.NumberFormat>();
  /** The locale's digits, from zero to nine. */
  readonly #digits: string[];
  readonly #decimalMark: string;
  readonly #groupMark: string;

  constructor(locale?: string) {
    this.#locale = locale;
    this.#digits = Array.from({ length: 10 }, (_, digit) => digit.toLocaleString(locale));
    const marks = this.#plain((1234567.5).toLocaleString(locale)).replace(/\d/g, "");
    this.#groupMark = marks.charAt(0);
    this.#decimalMark = marks.slice(-1);
  }

  /** Writes minor units for typing over, so with no marks between thousands. */
  amount(units: number, currency: string): string {
    return this.#write(`${units}e-${decimalsOf(currency)}`, amountScale(currency));
  }

  /** Writes minor units for reading, with their currency. */
  money(units: number, currency: string): string {
    return `${this.#write(`${units}e-${decimalsOf(currency)}`, amountScale(currency), "auto")}\u00a0${currency}`;
  }

  percent(ppm: number): string {
    return this.#write(`${ppm}e-4`, percentScale);
  }

  quantity(quantity: number): string {
    return this.#write(String(quantity), quantityScale);
  }

  /** Returns minor units. The text may include the currency's own code or symbol. */
  readAmount(text: string, currency: string): number {
    const bare = text.toUpperCase().replace(currency, "").replace(this.#symbol(currency), "").replace(/(\d)[.,][-–—]+\s*$/, "$1"); // as in 12,-
    if (/[\p{L}\p{Sc}]/u.test(bare) && /\d/.test(bare)) throw new BadInput(`Type only the amount in ${currency}, such as ${this.amount(1250, currency)}.`);
    return this.#units(bare, amountScale(currency), currency);
  }

  /** Returns the minor units that are written with the same figure in another currency. */
  reprice(units: number, from: string, to: string): number {
    const repriced = Number(`${units}e${decimalsOf(to) - decimalsOf(from)}`);
    if (!Number.isInteger(repriced)) throw new BadInput(tooManyDecimals(to, amountScale(to)));
    if (!Number.isSafeInteger(repriced)) throw new BadInput("This is too large.");
    return repriced;
  }

  /** Returns parts per million. */
  readPercent(text: string): number {
    return this.#units(text.replace(/[%％٪]/, ""), percentScale, "A rate");
  }

  readWhole(text: string): number {
    return this.#units(text, wholeScale, "This");
  }

  /** A quantity with a fraction has at most 15 digits, so JSON writes the nearest float as it was typed. */
  readQuantity(text: string): number {
    const { sign, whole, fraction } = this.#read(text, quantityScale, "A quantity");
    if (Number(whole) > (fraction ? 1e9 - 1 : Number.MAX_SAFE_INTEGER)) throw new BadInput("This is too large.");
    return Number(`${sign}0${whole}.${fraction}`);
  }

  #units(text: string, scale: Scale, subject: string): number {
    const { sign, whole, fraction } = this.#read(text, scale, subject);
    const units = Number(`${sign}0${whole}${fraction.padEnd(scale.most, "0")}`);
    if (!Number.isSafeInteger(units)) throw new BadInput("This is too large.");
    return units + 0; // -0 + 0 is 0
  }

  #read(text: string, scale: Scale, subject: string): { sign: string; whole: string; fraction: string } {
    const [, sign = "", digits = ""] = /^(-?)\+? *([\d.,' ]*\d[.,]?)$/.exec(this.#plain(text)) ?? [];
    if (!digits) throw new BadInput(`Type a number, such as ${this.#write(scale.most ? "12.5" : "12", scale)}.`);
    const [whole, written] = /^\d*[.,]\d*$/.test(digits) ? this.#splitAtLoneMark(digits, scale) : this.#splitGrouped(digits, scale);
    const fraction = written.replace(/0+$/, "");
    if (fraction.length > scale.most) throw new BadInput(tooManyDecimals(subject, scale));
    return { sign, whole, fraction };
  }

  /** One point or comma before three digits may mark decimals or thousands. It is read only where the locale leaves no doubt. */
  #splitAtLoneMark(text: string, scale: Scale): [string, string] {
    const [whole = "", mark, fraction = ""] = text.split(/([.,])/);
    const mayMarkThousands = Number(whole) > 0 && (fraction.length === 3 || (scale.most === 0 && mark !== this.#decimalMark));
    if (!mayMarkThousands) return [whole, fraction];
    const asDecimal = this.#write(`${whole}.${fraction}`, { most: 6, fewest: scale.fewest });
    const isAsWritten = scale.most >= 3 && this.#plain(asDecimal) === text;
    if (mark === this.#decimalMark && (whole.length > 3 || isAsWritten)) return [whole, fraction];
    if (mark === this.#groupMark && scale.most < 3 && this.#isGrouped(text)) return [whole + fraction, ""];
    const asThousands = this.#write(whole + fraction, scale);
    const fits = fraction.replace(/0+$/, "").length <= scale.most;
    throw new BadInput(fits
      ? `${text} is ambiguous: it could mean ${asDecimal} or ${asThousands}. Type the one that you mean.`
      : `${text} is ambiguous: it has too many decimals, unless you mean ${asThousands}.`);
  }

  #splitGrouped(text: string, scale: Scale): [string, string] {
    const [whole = "", fraction = "", ...more] = text.split(this.#decimalMark);
    if (more.length === 0 && /^\d*$/.test(fraction) && this.#isGrouped(whole)) return [whole.replace(/\D/g, ""), fraction];
    throw new BadInput(`The marks in ${text} are not where your browser's language puts them. Write it like ${this.#write(scale.most ? "1234567.5" : "1234567", scale, "always")}.`);
  }

  /** Whether the marks in a whole number, if it has any, stand where the locale's do. A space may stand for any. */
  #isGrouped(whole: string): boolean {
    const digits = whole.replace(/\D/g, "");
    return whole === digits || whole.replaceAll(" ", this.#groupMark) === this.#plain(this.#write(digits, wholeScale, "always"));
  }

  /** Reduces the many digits, spaces, dashes and marks of Unicode to those of ASCII. */
  #plain(text: string): string {
    const ascii: Record<string, string> = { "−": "-", "’": "'", "٫": ".", "٬": "," };
    return text.normalize("NFKC").replace(/\p{Cf}/gu, "").trim()
      .replace(/\P{ASCII}/gu, (character) => ascii[character] ?? (this.#digits.includes(character) ? String(this.#digits.indexOf(character)) : character));
  }

  #symbol(currency: string): string {
    if (!/^[A-Z]{3}$/.test(currency)) return "";
    const parts = this.#format({ style: "currency", currency, currencyDisplay: "narrowSymbol" }).formatToParts(0);
    return parts.find(({ type }) => type === "currency")?.value.toUpperCase() ?? "";
  }

  /** Intl writes a decimal string exactly, however long it is. */
  #write(decimal: string, { most, fewest }: Scale, useGrouping: false | "auto" | "always" = false): string {
    return this.#format({ useGrouping, minimumFractionDigits: fewest, maximumFractionDigits: most }).format(decimal as Intl.StringNumericLiteral);
  }

  /** Making a format takes far longer than using one. */
  #format(options: Intl.NumberFormatOptions): Intl.NumberFormat {
    const key = Object.values(options).join();
    const format = this.#formats.get(key) ?? new Intl.NumberFormat(this.#locale, options);
    this.#formats.set(key, format);
    return format;
  }
}
