// An attempt is one press of a button that writes. It has an Idempotency-Key of its own, and it
// outlives its view, and a reload of the tab, until the person has been told how it ended.
/** @import { Answer, Write } from "./client.js" */
import { Client, keyed, Refusal } from "./client.js";
import { button, fill, h, notice } from "./dom.js";
import { explain, problemOf } from "./problems.js";

/**
 * @typedef {object} Purpose
 * @property {string} what Names the attempt within a sentence, such as "the edit of order 7".
 * @property {string} target The path of the order, or /orders for a new one. A target has one attempt at a time.
 */

/** @typedef {Purpose & {token: string, write: Write}} Attempt */

const storageItem = "orderlock.attempts";
const slowMilliseconds = 2000;

/** The attempts that have no answer yet, each with the means to stop it. @type {Map<Attempt, AbortController>} */
const unsettled = new Map();

/** Tells of attempts without an answer, and of those that ended after their view had closed. */
export const attemptNotices = h("div", { role: "status", class: "notices attempts" });

/** Names the oldest attempt that has no answer yet, if there is one. */
export const unsettledAttempt = () => [...unsettled.keys()].at(0)?.what;

/**
 * Makes a write, and waits for its outcome. If the view has closed by then, the outcome goes to
 * `attemptNotices` and this throws, so that a closed view never acts on it.
 * @param {Client} client @param {Parameters<typeof keyed>[0]} request @param {Purpose} purpose @param {AbortSignal} viewClosed
 */
export async function attemptWrite(client, request, purpose, viewClosed) {
  const earlier = [...unsettled.keys()].find(({ token, target }) => token === client.token && target === purpose.target);
  if (earlier) throw new Refusal({ code: "unsettled", detail: `Nothing was sent, because the console is still waiting to hear of ${earlier.what}.` });

  const attempt = { ...purpose, token: client.token, write: keyed(request) };
  const outcome = settle(client, attempt, false);
  await Promise.allSettled([outcome]);
  if (!viewClosed.aborted) return outcome;
  await report(client, attempt, outcome);
  throw viewClosed.reason;
}

/** Goes on with the attempts that had no answer when the tab was reloaded. */
export function resumeAttempts() {
  /** @type {Attempt[]} */
  const stored = JSON.parse(sessionStorage.getItem(storageItem) ?? "[]");
  for (const attempt of stored) {
    const client = new Client(attempt.token);
    report(client, attempt, settle(client, attempt, true));
  }
}

/** Stops every attempt, for signing out. */
export function stopAttempts() {
  for (const stop of unsettled.values()) stop.abort();
  unsettled.clear();
  store();
  fill(attemptNotices);
}

function store() {
  if (unsettled.size > 0) sessionStorage.setItem(storageItem, JSON.stringify([...unsettled.keys()]));
  else sessionStorage.removeItem(storageItem);
}

/** @param {Client} client @param {Attempt} attempt @param {boolean} sentBefore */
async function settle(client, attempt, sentBefore) {
  const stop = new AbortController();
  const giveUp = () => confirm(`Stop asking? You will have to find out yourself whether ${attempt.what} went through.`) && stop.abort();
  const waiting = notice("warn", `It is not yet known whether ${attempt.what} went through. The console keeps asking, and will tell you.`,
    button("Stop asking", giveUp));
  const onSilence = () => waiting.isConnected || attemptNotices.append(waiting);
  const slow = setTimeout(onSilence, slowMilliseconds);
  try {
    unsettled.set(attempt, stop);
    store();
    return await client.write(attempt.write, { signal: stop.signal, onSilence, sentBefore });
  } finally {
    clearTimeout(slow);
    waiting.remove();
    unsettled.delete(attempt);
    store();
  }
}

/**
 * Tells how an attempt ended when its view is gone. A lease that it took is released, as nobody is there to use it.
 * @param {Client} client @param {Attempt} attempt @param {Promise<Answer>} outcome
 */
async function report(client, { what, target, write }, outcome) {
  const subject = what.charAt(0).toUpperCase() + what.slice(1);
  try {
    const { body } = await outcome;
    if (write.path === `${target}/leases`) client.abandonLease(body.id);
    else tell("good", `${subject} went through.${target === "/orders" ? ` It is order ${body.id}.` : ""}`);
  } catch (error) {
    const problem = problemOf(error);
    if (problem.code === "outcome_unknown") tell("bad", `It is not known whether ${what} went through. Check before you enter it again.`);
    else tell("bad", `${subject} did not go through. ${problem.code === "lease_lost" ? "Your lease had ended." : explain(problem)}`);
  }
}

/** @param {"good" | "bad"} tone @param {string} text */
function tell(tone, text) {
  const element = notice(tone, text, button("Dismiss", () => element.remove()));
  attemptNotices.append(element);
}
