import assert from "node:assert/strict";
import { test } from "node:test";
import { Numbers } from "../src/text/numbers.js";
import { seeded } from "./random.js";

const inLocale = (locale: string): Numbers => new Numbers(locale);

test("an amount is read as its locale writes it", () => {
  const cases: [string, string, string, number][] = [
    ["en-GB", "12.5", "USD", 1250], ["en-GB", "1,234.56", "USD", 123456], ["en-GB", "1,200", "EUR", 120000], ["en-GB", ".5", "USD", 50],
    ["en-GB", "5,00", "EUR", 500], ["en-GB", " € 12.50 ", "EUR", 1250], ["en-GB", "12.50 usd", "USD", 1250], ["en-GB", "−3", "USD", -300], ["en-GB", "-0", "USD", 0],
    ["en-GB", "12,000", "JPY", 12000], ["en-GB", "1.250", "KWD", 1250], ["en-GB", "1.001", "IQD", 1001], ["en-GB", "90071992547409.91", "USD", Number.MAX_SAFE_INTEGER],
    ["de-DE", "5,00", "EUR", 500], ["de-DE", "1.200", "EUR", 120000], ["de-DE", "1.234.567,89", "EUR", 123456789], ["de-DE", "12.50", "EUR", 1250],
    ["de-CH", "12.–", "CHF", 1200], ["de-DE", "12,-", "EUR", 1200], ["fr-FR", "1 234,56", "EUR", 123456], ["de-CH", "1’234.50", "CHF", 123450], ["en-IN", "12,34,567.00", "INR", 123456700],
    ["ar-EG", "١٢٫٥٠", "EGP", 1250], ["ja-JP", "１２００", "JPY", 1200],
  ];
  for (const [locale, text, currency, units] of cases) assert.equal(inLocale(locale).readAmount(text, currency), units, `${text} in ${locale}`);
});

test("an amount that is in doubt is refused with the reason, and never rounded", () => {
  const cases: [string, string, string, RegExp][] = [
    ["en-GB", "1.200", "EUR", /ambiguous: it could mean 1\.20 or 1200\.00/], ["en-GB", "12.000", "JPY", /ambiguous: it could mean 12 or 12000/],
    ["de-DE", "1,200", "EUR", /ambiguous: it could mean 1,20 or 1200,00/], ["fr-FR", "1.200", "EUR", /ambiguous/], ["en-GB", "1,250", "KWD", /ambiguous/],
    ["en-GB", "5,00", "JPY", /ambiguous/], ["en-GB", "1234,567", "EUR", /ambiguous/],
    ["en-GB", "1.2345", "EUR", /EUR has at most 2 decimals/], ["en-GB", "0.125", "EUR", /at most 2 decimals/], ["en-GB", "12.5", "JPY", /JPY has no decimals/],
    ["en-GB", "1.234,56", "EUR", /Write it like 1,234,567\.50/], ["en-GB", "1,23,4", "EUR", /marks/], ["en-GB", "1 2", "EUR", /marks/],
    ["en-GB", "12.505", "EUR", /too many decimals, unless you mean 12505/], ["en-GB", "$5", "EUR", /only the amount in EUR/], ["de-DE", "zehn", "EUR", /such as 12,50/], ["en-GB", "1e3", "EUR", /only the amount/], ["en-GB", "", "EUR", /Type a number/],
    ["en-GB", "90071992547409.92", "USD", /too large/],
  ];
  for (const [locale, text, currency, reason] of cases) assert.throws(() => inLocale(locale).readAmount(text, currency), reason, `${text} in ${locale}`);
});

test("quantities and rates follow the same rules", () => {
  const [en, de] = [inLocale("en-GB"), inLocale("de-DE")];
  assert.deepEqual(["0.55", "1.125", "0.250", "2", "999999999.999999"].map((text) => en.readQuantity(text)), [0.55, 1.125, 0.25, 2, 999999999.999999]);
  assert.deepEqual([de.readQuantity("1,125"), de.readPercent("7,7 %"), en.readPercent("19%"), en.readPercent("8.875")], [1.125, 77_000, 190_000, 88_750]);
  assert.throws(() => en.readQuantity("2.000"), /could mean 2 or 2000/);
  assert.throws(() => de.readQuantity("1.125"), /could mean 1,125 or 1125/);
  assert.throws(() => en.readQuantity("0.1234567"), /at most 6 decimals/);
  assert.throws(() => en.readQuantity("1000000000.5"), /too large/);
});

test("whatever the console writes, it reads back exactly", () => {
  const random = seeded(1);
  for (const locale of ["en-GB", "de-DE", "fr-FR", "de-CH", "es-ES", "en-IN", "ar-EG", "fa-IR", "sv-SE", "he-IL", "bn-BD"]) {
    const numbers = inLocale(locale);
    for (let i = 0; i < 300; i++) {
      const [units, currency] = [random.below(10 ** random.below(16)) * random.pick([1, -1]) + 0, random.pick(["EUR", "JPY", "KWD", "CLF"])];
      assert.equal(numbers.readAmount(numbers.amount(units, currency), currency), units, `${units} ${currency} in ${locale}`);
      assert.equal(numbers.readAmount(numbers.money(units, currency), currency), units, `${units} ${currency} with its thousands, in ${locale}`);
      const quantity = Number(`${random.below(10 ** random.below(9))}e-${random.below(7)}`);
      assert.equal(numbers.readQuantity(numbers.quantity(quantity)), quantity, `${quantity} in ${locale}`);
    }
  }
});
