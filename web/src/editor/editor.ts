// Holds an editor's state, and does what that state calls for: sending, checking, looking and renewing. It decides nothing itself.
import { signal } from "@preact/signals";
import { kindOf } from "../form/shapes.js";
import type { Clerk } from "../session/clerk.js";
import { uuid } from "../text/uuid.js";
import { check } from "./check.js";
import { advance } from "./edits.js";
import { releaseLease } from "./lease-writes.js";
import { briefLeaseSeconds, type HeldLease, leaseSeconds, loseLease, needsRenewal, renewed } from "./lease.js";
import { look } from "./look.js";
import { isRefusal } from "./errors.js";
import { checked, isChecked, needsCheck, unqueue } from "./merging.js";
import { looked, unreachable } from "./news.js";
import { Sender } from "./send.js";
import { type Attempt, type EditorState, leaseTokenOf, type Transition } from "./state.js";
import { Bell, Job, pause } from "./timing.js";
import { canResend, doubt, save, stopAsking } from "./writes.js";

const lookEveryMs = 2000;
const overdueMs = 2000;
const retryMs = 1000;
/** A check waits for a pause in the typing. */
const typingPauseMs = 150;

export class Editor {
  readonly id = uuid();
  readonly state;
  readonly #sending = new Job();
  readonly #checking = new Job();
  readonly #renewing = new Job();
  readonly #watching = new Job();
  readonly #looking = new Job();
  /** Rings when there is reason to look at once. */
  readonly #bell = new Bell();
  #running = false;

  constructor(readonly clerk: Clerk, state: EditorState) {
    this.state = signal(state);
  }

  apply = (transition: Transition): void => {
    this.state.value = advance(this.state.peek(), transition, { now: Date.now(), id: uuid(), caller: this.clerk.caller });
    this.#act();
  };

  start(): void {
    this.#running = true;
    this.#act();
  }

  stop(): void {
    this.#running = false;
    for (const job of [this.#sending, this.#checking, this.#renewing, this.#watching, this.#looking]) job.keep(undefined);
  }

  /** A page cannot tell a reload from its end. After a reload the lease is renewed, and otherwise it soon runs out. */
  shortenLease(): void {
    const { lease } = this.state.peek();
    if (lease?.is === "held") this.clerk.postOnUnload(`/leases/${lease.id}/renew`, { "Lease-Token": lease.token }, { ttl_seconds: briefLeaseSeconds });
  }

  /** Lets go of the lease on signing out. Nobody waits for the answer, since at worst the lease runs out. */
  abandonLease(): void {
    const { lease } = this.state.peek();
    if (lease?.is !== "held") return;
    void this.clerk.client({ attempts: 60, timeoutMs: 4000 }).api.DELETE("/leases/{id}", { params: { path: { id: lease.id } } }).catch(() => undefined);
    this.apply((state) => ({ ...state, lease: undefined }));
  }

  #act(): void {
    if (!this.#running) return;
    const state = this.state.peek();
    const { write, merging } = state;
    if (!write && !state.onScreen && state.lease?.is === "held") {
      this.apply(releaseLease);
      return;
    }
    if (!write && merging?.queued && isChecked(state)) {
      this.apply((now, context) => unqueue(save(merging.queued?.allowRefundDue)(now, context), context));
      return;
    }
    this.#sending.keep(write && write.status !== "stopped" ? [write.key] : undefined, (ended) => this.#send(write as Attempt, ended));
    this.#checking.keep(needsCheck(state) ? [state.draft, state.latest, merging?.choices, leaseTokenOf(state)] : undefined, (ended) => this.#check(state, ended));
    this.#renewing.keep(needsRenewal(state, Date.now()) ? [state.lease?.id] : undefined, (ended) => this.#renew(state.lease as HeldLease, ended));
    this.#watching.keep(state.onScreen && state.latest.id ? [state.latest.id] : undefined, (ended) => Promise.all([this.#watch(ended), this.#listen(ended)]));
  }

  async #send(attempt: Attempt, ended: AbortSignal): Promise<void> {
    const sender = new Sender(this.clerk, this.state.peek().latest, attempt);
    void pause(overdueMs, ended).then(() => { this.#applyUnless(ended, doubt); });
    for (let round = 1; !ended.aborted; round++) {
      if (!canResend(attempt, { now: Date.now(), caller: this.clerk.caller })) {
        this.apply((state, context) => ({ ...stopAsking(state, context), now: context.now }));
        return;
      }
      const outcome = await sender.ask(ended);
      if (outcome && !sender.unauthenticated) await this.#settle(outcome, ended);
      else this.#applyUnless(ended, outcome ?? doubt);
      if (sender.unauthenticated) this.clerk.onUnauthenticated?.();
      await pause(Math.min(round * retryMs / 2, 4 * retryMs), ended);
    }
  }

  /** A late answer may be about an old version, and a refusal has a cause to name. So either is told together with a fresh look. */
  async #settle(outcome: Transition, ended: AbortSignal): Promise<void> {
    const before = this.state.peek();
    const after = outcome(before, { now: Date.now(), id: "", caller: this.clerk.caller });
    const wantsLook = before.onScreen && after.latest.id !== 0 && (before.write?.status === "doubted" || after.outcome?.is === "refused");
    const news = wantsLook ? await look(this.clerk, after, ended).then(looked, () => unreachable) : undefined;
    this.#looking.keep(undefined); // a look that began before the answer may show an older state than the answer does
    this.#applyUnless(ended, (state, context) => (news ? news(outcome(state, context), context) : outcome(state, context)));
    this.#bell.ring();
  }

  async #check(state: EditorState, ended: AbortSignal): Promise<void> {
    if (!state.merging?.queued && (!state.merging || state.check)) await pause(typingPauseMs, ended);
    while (!ended.aborted) {
      try {
        this.#applyUnless(ended, checked(await check(this.clerk, state, ended)));
        return;
      } catch {
        // Whatever is in the way, a look will find it and the editor will say so.
        this.#applyUnless(ended, unqueue);
        this.#bell.ring();
        await pause(retryMs, ended);
      }
    }
  }

  async #renew({ id, token }: HeldLease, ended: AbortSignal): Promise<void> {
    const request = { params: { path: { id }, header: { "Lease-Token": token } }, body: { ttl_seconds: leaseSeconds }, signal: ended };
    while (!ended.aborted) {
      try {
        const askedAt = Date.now();
        const { data } = await this.clerk.client({ timeoutMs: 4000, attempts: 1 }).api.POST("/leases/{id}/renew", request);
        this.#looking.keep(undefined); // a look that began earlier has the old end
        if (data) this.#applyUnless(ended, renewed(data, askedAt));
      } catch (error) {
        if (isRefusal(error, "lease_lost", "deleted", "not_found")) this.#applyUnless(ended, loseLease(id));
      }
      this.#bell.ring();
      await pause(retryMs, ended);
    }
  }

  /** Leases are not in the feed, and a long-poll that hangs looks like a quiet order. So the editor also looks every few seconds. */
  async #watch(ended: AbortSignal): Promise<void> {
    while (!ended.aborted) {
      await this.#looking.run(async (superseded) => {
        this.#applyUnless(superseded, await look(this.clerk, this.state.peek(), superseded).then(looked, () => unreachable));
      });
      await this.#bell.wait(lookEveryMs, ended);
    }
  }

  /** Only the window with the focus holds a connection for the feed, since a browser has six for all its tabs. */
  async #listen(ended: AbortSignal): Promise<void> {
    const { latest } = this.state.peek();
    while (!ended.aborted) {
      const blurred = new AbortController();
      window.addEventListener("blur", () => { blurred.abort(); }, { signal: blurred.signal });
      try {
        if (document.hasFocus()) {
          const feed = this.clerk.client({}).follow({ after: "now", [`${kindOf(latest)}_id`]: latest.id, signal: AbortSignal.any([ended, blurred.signal]) });
          while (!(await feed.next()).done) this.#bell.ring();
        }
      } catch {
        // The regular look says if the server is gone.
      }
      blurred.abort();
      await pause(lookEveryMs, ended);
    }
  }

  #applyUnless(ended: AbortSignal, transition: Transition): void {
    if (!ended.aborted) this.apply(transition);
  }
}
