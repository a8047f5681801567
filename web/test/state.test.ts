// The editor's transitions, with no page and no server.
import assert from "node:assert/strict";
import { test } from "node:test";
import type { Order, Schemas } from "@orderlock/sdk";
import { openAction, perform, typeInAction } from "../src/editor/acting.js";
import { addRow, advance, discard, enter, leave, moveCursor, removeRow, type } from "../src/editor/edits.js";
import { releaseLease, takeLease } from "../src/editor/lease-writes.js";
import { beActive, leaseStanding, needsRenewal, renewed, resumeLease } from "../src/editor/lease.js";
import { checked, choose, needsCheck, review, unchosen } from "../src/editor/merging.js";
import { looked, type Sight, unreachable } from "../src/editor/news.js";
import { noticesOf } from "../src/editor/notices.js";
import { type Check, type EditorState, opened, pricedOf, pricesOf, type Transition } from "../src/editor/state.js";
import { applied, askAgain, doubt, giveUp, refused, save, stopAsking } from "../src/editor/writes.js";
import { isEdited, textAt } from "../src/form/draft.js";
import { readDraft } from "../src/form/patch.js";
import { blankOrder } from "../src/form/shapes.js";

const caller: Schemas["Caller"] = { actor: "clerk-a", role: "writer" };
const mug = { id: "L", sku: "A-1", name: "Mug", quantity: 2, unit: "", unit_price: 1250, price_per: 1, discount: 0, tax_rate_ppm: null, metadata: {}, total: 2500, shipped_quantity: 0 };

const version = (number: number, members: Partial<Order> = {}): Order => (
  { ...blankOrder("USD"), id: 7, version: number, etag: `"${number}.x"`, modified_by: "clerk-b", lines: [mug], ...members });

let ids = 0;
const run = (state: EditorState, ...transitions: Transition[]): EditorState => (
  transitions.reduce((now, transition) => advance(now, transition, { now: now.now, id: `id-${++ids}`, caller }), state));
const from = (...transitions: Transition[]): EditorState => run(opened(version(1), 0), enter, ...transitions);
const said = (state: EditorState): string => noticesOf(state, caller).map(({ text }) => text.replaceAll("\u00a0", " ")).join(" | ");
const heard = (sight: Partial<Sight>): Transition => looked({ leases: [], ...sight });
const later = (seconds: number): Transition => (state) => ({ ...state, now: state.now + seconds * 1000 });
const found = (check: Partial<Check>): Transition => (state, context) => (
  checked({ draft: state.draft, latest: state.latest, merging: state.merging?.choices, theirs: state.latest, conflicts: [], impossible: {}, ...check })(state, context));

const collision = { path: "/note", base: "", theirs: "theirs", yours: "mine" };
const colliding = [type("/note", "mine"), heard({ latest: version(2, { note: "theirs" }) }), review, found({ conflicts: [collision] })];

test("a patch holds what was edited, and nothing else", () => {
  const patchOf = (...transitions: Transition[]) => readDraft(from(...transitions).draft).patch;
  assert.deepEqual(patchOf(type("/shipping", "4.9"), type("/billing_address/country", "us")), { shipping: 490, billing_address: { country: "US" } });
  assert.deepEqual(patchOf(removeRow("/lines/L")), { lines: [] });
  const { total, shipped_quantity, ...editable } = mug;
  assert.deepEqual([total, shipped_quantity, patchOf(type("/lines/L/quantity", "3"))], [2500, 0, { lines: [{ ...editable, quantity: 3 }] }]);
  assert.equal(isEdited(from(type("/note", "x"), type("/note", "")).draft), false);
});

test("another currency keeps each figure as it is written, or names the one that does not fit", () => {
  assert.equal((readDraft(from(type("/currency", "kwd")).draft).patch.lines as (typeof mug)[])[0]?.unit_price, 12_500);
  const dinars = run(opened(version(1, { currency: "KWD", lines: [], shipping: 12_500 }), 0), type("/currency", "EUR"));
  assert.equal(readDraft(dinars.draft).patch.shipping, 1250);
  assert.deepEqual(Object.keys(readDraft(from(type("/currency", "JPY")).draft).faults), ["/lines/L/unit_price"]);
});

test("a second press while a write is out does nothing, and a later one has a key of its own", () => {
  const first = from(type("/note", "a"), save());
  assert.equal(run(first, save(), takeLease, discard).write, first.write);
  const second = run(first, applied({ doc: version(2, { note: "a" }) }), type("/note", "b"), save());
  assert.notEqual(second.write?.key, first.write?.key);
  assert.deepEqual(second.write?.request, { op: "save", etag: '"2.x"', patch: { note: "b" }, allowRefundDue: false });
});

test("typing during a save stays unsaved on the new version, also where it undoes what was sent", () => {
  const state = from(type("/note", "a"), type("/shipping", "5"), save(), type("/note", ""), type("/email", "x"), applied({ doc: version(2, { note: "a", shipping: 500 }) }));
  assert.deepEqual(readDraft(state.draft).patch, { note: "", email: "x" });
  assert.equal(said(state), "Saved as version 2. The form has other typing, which is not saved yet.");
});

test("a line that is removed while the save that adds it is out is removed by the next", () => {
  const adding = from(addRow);
  const row = adding.draft.added[0] ?? "";
  const state = run(adding, type(`${row}/unit_price`, "1"), save(), removeRow(row), applied({ doc: version(2, { lines: [mug, { ...mug, id: row.slice(7) }] }) }));
  assert.deepEqual(state.draft.removed, [row]);
});

test("an unedited form follows the newest version, except under the cursor or an action", () => {
  const news = heard({ latest: version(2, { note: "theirs" }) });
  assert.equal(textAt(from(news).draft, "/note"), "theirs");
  for (const holding of [type("/email", "x"), moveCursor(true), openAction("pay")]) {
    assert.equal(textAt(from(holding, news).draft, "/note"), "");
    assert.match(said(from(holding, news)), /That is version 2, and you are looking at version 1/);
  }
});

test("an answer that is older than the news is not called saved", () => {
  const state = from(type("/shipping", "8"), save(), heard({ latest: version(3) }), applied({ doc: version(2, { shipping: 800 }) }));
  assert.equal(textAt(state.draft, "/shipping"), "0.00");
  assert.match(said(state), /^Your edit went into version 2\. The order has changed since\. \| clerk-b changed/);
});

test("a write that was given up on can be asked about only by the same caller, within the key's life", () => {
  const stopped = from(type("/note", "a"), save(), doubt, stopAsking);
  assert.equal(run(stopped, askAgain).write?.status, "doubted");
  assert.equal(run(stopped, later(24 * 3600), askAgain).write?.status, "stopped");
  assert.equal(askAgain(stopped, { now: 0, id: "", caller: { actor: "clerk-b", role: "writer" } }).write?.status, "stopped");
  assert.deepEqual([run(stopped, giveUp).write, textAt(run(stopped, giveUp).draft, "/note")], [undefined, "a"]);
});

test("a choice outlasts an unrelated change, and not a change of either value", () => {
  const chosen = from(...colliding, choose(collision, "yours"), heard({ latest: version(3, { note: "theirs", shipping: 1 }) }));
  assert.equal(needsCheck(chosen), true);
  const saving = run(chosen, found({ conflicts: [collision] }), save());
  assert.deepEqual(saving.write?.request, { op: "merge", etag: '"1.x"', patch: { note: "mine" }, allowRefundDue: false, choices: { on: '"3.x"', resolutions: { "/note": "yours" } } });
  for (const changed of [{ theirs: "third" }, { yours: "retyped" }]) {
    const state = run(chosen, found({ conflicts: [{ ...collision, ...changed }] }), save());
    assert.deepEqual([state.write, unchosen(state).length], [undefined, 1]);
  }
});

test("a merge waits for the check of the latest typing, and is called off by more", () => {
  const waiting = from(...colliding, choose(collision, "theirs"), type("/note", "mine, and more"), save());
  assert.deepEqual([waiting.write, waiting.merging?.queued], [undefined, { allowRefundDue: false }]);
  for (const interruption of [type("/email", "x"), unreachable, leave]) assert.equal(run(waiting, interruption).merging?.queued, undefined);
});

test("typing during a merge is kept, and meets a value that the merge brought in as a conflict", () => {
  const merging = from(type("/email", "mine"), heard({ latest: version(2, { note: "theirs" }) }), review, found({}), save());
  const answer = applied({ doc: version(3, { email: "mine", note: "theirs" }) });
  const apart = run(merging, type("/email", "mine too"), answer);
  assert.deepEqual([apart.draft.base.version, readDraft(apart.draft).patch], [3, { email: "mine too" }]);
  const over = run(merging, type("/note", "unaware"), answer);
  assert.deepEqual([over.draft.base.version, textAt(over.draft, "/note"), over.merging], [1, "unaware", { choices: {} }]);
});

test("an action's typing outlasts a look at another action, and one that no longer applies sends nothing", () => {
  const state = from(openAction("pay"), typeInAction("method", "card"), openAction("confirm"), openAction("pay"));
  assert.deepEqual(state.action?.typed, { method: "card" });
  const overtaken = from(openAction("confirm"), perform(), refused({ code: "version_conflict", detail: "" }, version(2, { status: "confirmed" })), perform());
  assert.equal(overtaken.write, undefined);
});

test("totals are shown only for the draft that the server priced", () => {
  const priced = { ...pricesOf(version(1)), totals: { ...version(1).totals, total: 3750 }, lines: {} };
  const state = from(type("/lines/L/quantity", "3"), found({ priced }));
  assert.deepEqual([pricedOf(state), pricedOf(run(state, type("/lines/L/quantity", "30")))], [priced, undefined]);
  assert.equal(needsCheck(from(type("/note", "x"))), false);
});

test("a rule's refusal stays until the server finds the draft free of it", () => {
  const refusal = { code: "rule_violation", rule: "discount_above_subtotal", detail: "", currency: "USD", discount: 9900, subtotal: 2500 } as const;
  const state = from(type("/discount", "99"), save(), refused(refusal), type("/discount", "98"));
  assert.match(said(state), /not saved\. The discount of 99\.00 USD is more than the lines come to, 25\.00 USD/);
  assert.match(said(run(state, found({ refusal: { ...refusal, discount: 9800 } }))), /98\.00 USD/);
  assert.equal(said(run(state, type("/discount", "9"), found({}))), "");
});

test("an action and the edits that go with it are one transaction", () => {
  const paid = opened(version(1, { status: "confirmed", totals: { ...version(1).totals, total: 2500, paid: 2500 } }), 0);
  const { request } = run(paid, type("/note", "gone"), openAction("cancel"), typeInAction("method", "card"), perform()).write ?? {};
  assert.deepEqual(request?.op === "transact" && JSON.parse(JSON.stringify(request.writes.map(({ if_match, body }) => [if_match, body]))), [
    ['"1.x"', { note: "gone" }], ['"1.x"', { kind: "refund", amount: 2500, method: "card", reference: "" }], ['"1.x"', { status: "cancelled" }],
  ]);
});

test("a lease is claimed only while it is confirmed, and renewed only for someone who is there", () => {
  // The database's clock is a day ahead.
  const at = (seconds: number) => ({ id: 3, token: "t", holder: "clerk-a", expires_at: new Date((86_400 + seconds) * 1000).toISOString() }) as Schemas["HeldLease"];
  const granted = from(takeLease, applied({ lease: at(15) }));
  assert.deepEqual([leaseStanding(granted), needsRenewal(granted, 0)], ["unsure", true]);
  const held = run(granted, renewed(at(300), 0));
  assert.deepEqual([leaseStanding(held), leaseStanding(run(held, unreachable)), leaseStanding(run(held, releaseLease))], ["held", "unsure", "unsure"]);
  assert.deepEqual([needsRenewal(run(held, beActive), 10_000), needsRenewal(run(held, beActive), 70_000), needsRenewal(held, 290_000)], [false, true, false]);
  assert.deepEqual([230, 250, 301].map((seconds) => leaseStanding(run(held, later(seconds)))), ["held", "ending", "unsure"]);

  assert.equal(resumeLease(held, { now: 0, id: "", caller: { actor: "clerk-b", role: "writer" } }).lease, undefined);

  const how = { lease_id: 3, action: "broken", actor: "admin", at: at(0).expires_at } as Schemas["LeaseEvent"];
  const ended = run(held, heard({ leaseEnd: how }), type("/note", "x"), heard({}), renewed(at(600), 0), save());
  assert.match(said(ended), /^admin ended your lease/);
  assert.equal(ended.write?.leaseToken, undefined);
});
