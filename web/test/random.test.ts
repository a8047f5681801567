// A person, a colleague, an admin and a bad network take turns at random. After every step, the screen is held against the database.
// SEEDS and STEPS in the environment choose other runs, as in SEEDS=7,8 STEPS=300.
import assert from "node:assert/strict";
import { after, describe, test, type TestContext } from "node:test";
import { type Order, OrderlockError } from "@orderlock/sdk";
import { take } from "../src/session/clerk.js";
import { launch } from "./harness.js";
import { eventually, field } from "./page.js";
import { lostAnswers, lostRequest } from "./proxy.js";
import { seeded } from "./random.js";

const { b, openOrder, read, leases, payments, breakLease, close } = await launch();
after(close);

/** The fields that both type in, and the text that each shows for a stored order. */
const fields: Record<string, (order: Order) => string> = {
  Note: (order) => order.note,
  Email: (order) => order.email,
  Shipping: (order) => (order.shipping / 100).toFixed(2),
  Name: (order) => order.lines[0]?.name ?? "",
};

async function play(t: TestContext, seed: number, steps: number): Promise<void> {
  const random = seeded(seed);
  const { order, page, proxy } = await openOrder(t, { lines: [{ sku: "A-1", name: "Mug", quantity: 1, unit_price: 100_000_000 }] });
  const log: string[] = [];
  /** The last text that the person typed in each field, until it is saved or they give it up. No text is used twice. */
  const typed = new Map<string, string>();
  /** Fields at which they have chosen the colleague's side. */
  const yielded = new Set<string>();
  const everTyped = new Set<string>();
  let outage: { end: () => void } | undefined;
  let count = 0;

  /** Reads the whole screen at one instant. */
  const screen = () => page.evaluate((labels) => ({
    heading: document.querySelector(".heading")?.textContent ?? "",
    notices: [...document.querySelectorAll(".editor-top .notice p")].map((each) => each.textContent.replaceAll("\u00a0", " ")).join(" | "),
    busy: sessionStorage.getItem("orderlock.editors.1")?.includes('"write":') === true,
    panel: document.querySelector(".conflict")?.textContent ?? "",
    total: document.querySelector(".prices .totals div:last-child dd")?.textContent ?? "",
    values: labels.map((label) => ([...document.querySelectorAll(".sections label")].find((each) => each.textContent === label) as HTMLLabelElement).control as HTMLInputElement)
      .map(({ value }) => value),
  }), Object.keys(fields));

  /** Presses a button if it is there, active or not. */
  const tryPress = (name: string) => page.evaluate((text) => [...document.querySelectorAll("button")].find((each) => each.textContent === text)?.click(), name);
  const unlessLocked = (write: Promise<unknown>) => write.catch((error: unknown) => { if (!(error instanceof OrderlockError && error.code === "locked")) throw error; });

  const moves: Record<string, () => unknown> = {
    async type() {
      await tryPress("Go back");
      const label = random.pick(Object.keys(fields));
      const text = label === "Shipping" ? `${++count}.00` : `mine-${++count}@example.com`;
      await field(page, label).focus();
      // A field that is read-only takes no typing, and shows so.
      const taken = await field(page, label).evaluate((input: HTMLInputElement, value) => {
        input.select();
        return !input.readOnly && document.execCommand("insertText", false, value); // eslint-disable-line @typescript-eslint/no-deprecated
      }, text);
      if (random.below(2)) await field(page, label).blur();
      if (!taken) return;
      typed.set(label, text);
      everTyped.add(text);
      yielded.delete(label);
    },
    save: () => tryPress("Save"),
    async choose() {
      const sides = Array.from({ length: 4 }, () => random.below(3) === 0);
      const chosen = await page.evaluate((theirs) => [...document.querySelectorAll(".choice")].flatMap((choice, i) => {
        const radio = choice.querySelectorAll<HTMLInputElement>("input:enabled")[theirs[i] ? 0 : 1];
        radio?.click();
        return radio ? [[choice.querySelector("legend")?.textContent.split(" ")[0] ?? "", theirs[i]] as const] : [];
      }), sides);
      for (const [label, theirs] of chosen) yielded[theirs ? "add" : "delete"](label);
      await tryPress("Save");
    },
    async pay() {
      await tryPress("Take payment");
      await page.evaluate(async (amount) => {
        await new Promise((resolve) => setTimeout(resolve));
        const input = document.querySelector<HTMLInputElement>(".panel input.number:not([readonly])");
        input?.focus();
        input?.select();
        if (input) document.execCommand("insertText", false, amount); // eslint-disable-line @typescript-eslint/no-deprecated
      }, `${++count}.00`);
      await tryPress("Record payment");
    },
    colleagueSaves() {
      const n = ++count;
      const patch = (current: Order) => random.pick([
        { note: `theirs-${n}` }, { email: `theirs-${n}@example.com` }, { shipping: n * 100 + 1 }, { metadata: { n: String(n) } }, { lines: current.lines.map((each) => ({ ...each, name: `theirs-${n}` })) },
      ]);
      return unlessLocked(b.orders.update(order.id, patch));
    },
    lease: () => tryPress(random.pick(["Take lease", "Take lease", "Release lease"])),
    colleagueLeases: () => unlessLocked(b.orders.lease(order.id)),
    adminBreaks: () => breakLease(order),
    /** A write whose answers are lost or held up while other things happen. */
    async writeInTheDark() {
      if (random.below(4) > 0) await clearTheDesk();
      outage?.end();
      const dark = proxy.fail(/^(PATCH|POST|DELETE) (?!.*renew$)/, random.pick([...Object.values(lostAnswers), lostRequest]));
      outage = dark;
      for (const name of random.pick([["type", "save"], ["type", "save"], ["pay"], ["pay"], ["type", "colleagueSaves", "save", "choose"], ["lease"]])) await move(name);
      const copies = random.pick([1, 5]);
      if ((await screen()).busy) await Promise.race([dark.struck(copies), eventually(async () => { assert.equal((await screen()).busy, false); })].map((each) => each.catch(() => undefined)));
      for (let left = 1 + random.below(3); left > 0; left--) await move(random.pick(["type", "type", "colleagueSaves", "save", "adminBreaks", "reload"]));
      dark.end();
      await checkSettled();
    },
    loseEverything() {
      outage?.end();
      outage = proxy.fail(/^(?!GET \/(assets|me$|$))/, lostRequest);
    },
    mend: () => outage?.end(),
    async reload() {
      await page.reload();
      await field(page, "Note").or(page.getByText("did not answer")).waitFor();
      if ((await field(page, "Note").count()) > 0) return;
      outage?.end();
      await tryPress("Try again");
      await field(page, "Note").waitFor();
    },
  };
  const weights = { type: 6, save: 5, choose: 5, pay: 2, writeInTheDark: 7, colleagueSaves: 4, lease: 2, colleagueLeases: 1, adminBreaks: 3, loseEverything: 1, mend: 3, reload: 1 };
  const deck = Object.entries(weights).flatMap(([name, weight]) => Array<string>(weight).fill(name));

  /** What must hold at every instant. */
  async function checkClaims(): Promise<void> {
    const { heading, notices, total, values } = await screen();
    const history = await take(b.orders.revisions(order.id, { include: "changes" }), 10_000);
    const mine = history.filter(({ modified_by }) => modified_by === "clerk-a");
    const stored = (text: string): number => mine.flatMap(({ changes = [] }) => changes).filter(({ path, to }) => to === text || (path === "/shipping" && to === Number(text) * 100)).length;
    const shown = await b.orders.revision(order.id, Number(/Version (\d+)/.exec(heading)?.[1]));

    for (const [i, [label, textOf]] of Object.entries(fields).entries()) {
      const text = typed.get(label);
      if (text !== undefined && values[i] !== text) {
        assert.ok(stored(text) === 1 || yielded.has(label), `${text} was typed in ${label}, and is neither shown nor saved`);
        typed.delete(label);
      }
      if (values[i] !== textOf(shown)) assert.ok(values[i] === typed.get(label) && heading.includes("Unsaved"), `${label} shows ${values[i] ?? ""}, which is not in version ${shown.version}`);
      if (notices.includes("Your edit was not saved") && text !== undefined && values[i] === text && text !== textOf(shown)) assert.equal(stored(text), 0, `${text} is said not to be saved`);
    }
    if (!heading.includes("Unsaved")) assert.equal(total.replace(/\D/g, ""), String(shown.totals.total));
    for (const text of everTyped) assert.ok(stored(text) <= 1, `${text} was saved twice`);

    const [, saved] = /Saved as version (\d+)/.exec(notices) ?? [];
    if (saved) assert.equal(Number(saved), shown.version);
    const charges = await payments(order);
    assert.equal(new Set(charges).size, charges.length, "a payment was doubled");
    const [, amount, not] = /[Pp]ayment of (\d+)\.00 USD (was not )?recorded/.exec(notices) ?? [];
    if (amount) assert.equal(charges.includes(`charge ${amount}00`), !not, notices);
  }

  /** What must hold once the console has had the chance to hear of everything. */
  const checkSettled = () => eventually(async () => {
    const [{ heading, notices, panel, busy }, current, held] = await Promise.all([screen(), read(order), leases(order)]);
    assert.equal(busy, false);
    assert.doesNotMatch(notices, /not yet known|not answering|Checking whether/);
    assert.match(`${heading} ${notices} ${panel}`, new RegExp(`[Vv]ersion ${current.version}\\b`));
    assert.equal(notices.includes("You hold the lease"), held[0]?.holder === "clerk-a", notices);
    assert.equal(notices.includes("Leased by"), held[0]?.holder === "clerk-b", notices);
    if (held.length === 0) assert.doesNotMatch(notices, /holds a lease/);
    if (notices.includes("Saved as")) assert.match(notices, new RegExp(`Saved as version ${current.version}\\b`));
  });

  /** Settles whatever would have the next write refused, so that enough writes are applied. */
  async function clearTheDesk(): Promise<void> {
    outage?.end();
    await breakLease(order);
    await checkSettled();
    await eventually(async () => {
      await tryPress("Go back");
      await tryPress("Show it");
      await moves.choose?.();
      const { heading, busy, notices, panel } = await screen();
      assert.ok(!busy && !heading.includes("Unsaved"), `the edits cannot be saved: ${notices} ${panel}`);
    });
    await checkClaims();
  }

  async function move(name: string): Promise<void> {
    await moves[name]?.();
    log.push(`${name}: ${JSON.stringify({ ...(await screen()), panel: undefined })}`);
    await checkClaims();
  }

  try {
    for (let step = 1; step <= steps; step++) await move(random.pick(deck));
    outage?.end();
    await checkSettled();
    await checkClaims();
    assert.ok((await take(b.orders.revisions(order.id), 10_000)).some(({ modified_by }) => modified_by === "clerk-a"), "the person never saved");
  } catch (error) {
    t.diagnostic(log.slice(-20).join("\n"));
    throw error;
  }
}

describe("what the screen claims agrees with the database, and no typing is lost", { concurrency: 3 }, () => {
  for (const seed of (process.env.SEEDS ?? "1,2,3").split(",")) test(`seed ${seed}`, (t) => play(t, Number(seed), Number(process.env.STEPS ?? 45)));
});
