import assert from "node:assert/strict";
import { test } from "node:test";
import { BadInput, digitsOf, formatDecimal, formatPercent, parseDecimal, parseQuantity, parseSigned } from "../static/assets/lib/money.js";

test("amounts are exact in each currency's ISO 4217 decimals", () => {
  for (const [currency, text, units] of /** @type {const} */ ([
    ["USD", "19.99", 1999], ["USD", "0.07", 7], ["USD", "90071992547409.91", Number.MAX_SAFE_INTEGER],
    ["JPY", "1250", 1250], ["KWD", "1.005", 1005], ["IQD", "2.500", 2500], ["IRR", "1.50", 150], ["CLF", "0.0001", 1],
  ])) {
    assert.equal(parseDecimal(text, digitsOf(currency)), units);
    assert.equal(formatDecimal(units, digitsOf(currency)), text);
  }
});

test("doubtful amounts are refused, never rounded", () => {
  for (const text of ["", ".", "1,250", "1.005", "-1", "1e3", "0x10", "1 2", "1.2.3", "90071992547409.92"]) {
    assert.throws(() => parseDecimal(text, 2), BadInput, text);
  }
});

test("a tax rate reads as a percentage", () => {
  assert.deepEqual([0, 1, 88750, 100000, 1000000].map(formatPercent), ["0", "0.0001", "8.875", "10", "100"]);
});

test("a price may be negative", () => {
  assert.deepEqual(["-5.00", " -0.07", "-0", "5"].map((text) => parseSigned(text, 2)), [-500, -7, 0, 500]);
  for (const text of ["-", "--1", "-1.005", "1-"]) assert.throws(() => parseSigned(text, 2), BadInput, text);
});

test("a quantity is sent as it was typed, or refused", () => {
  for (const text of ["2", "0.55", "0.000001", "999999999.999999", "9007199254740991"]) assert.equal(JSON.stringify(parseQuantity(text)), text);
  for (const text of ["", "0.0000001", "1000000000.5", "9007199254740992", "-1.5", "1,5", "1.5e3"]) assert.throws(() => parseQuantity(text), BadInput, text);
});
