/** @import { Lease, Order, Page } from "../types.js" */
/** @import { Editor } from "./editor.js" */
import { pause } from "../lib/client.js";
import { button, clock, fill, h, notice } from "../lib/dom.js";
import { leaseEnded, problemOf } from "../lib/problems.js";
import { pollMilliseconds } from "./follow.js";

/** Takes, renews and releases this editor's lease, and tells of other people's. */
export class LeaseControl {
  notices = h("div", { role: "status", class: "notices" });
  button = button("Take lease", () => this.editor.attempt(() => (this.#held ? this.#release(this.#held) : this.#take())));
  /**
   * Kept in memory alone: a duplicated tab copies sessionStorage, and would share the lease.
   * @type {Lease & {token: string} | undefined}
   */
  #held;
  /** Whether the server's latest list of leases has ours. The answer to a write cannot tell, as it may be a replay or late. */
  #confirmed = false;
  /** Whether our lease has ended without our asking, and the notice of that has not been dismissed. */
  #ended = false;
  /** Whether a lease is being taken or released, during which the list may or may not show it. */
  #changing = false;
  /** Stops the reading of the list that is under way, when its answer would be out of date. */
  #reading = new AbortController();
  /** @type {Lease[]} */
  #others = [];
  #shown = "";

  /** @param {Editor} editor */
  constructor(editor) {
    this.editor = editor;
  }

  get token() {
    return this.#held?.token;
  }

  /** Leases are not in the change feed, so they are polled. @param {AbortSignal} signal */
  async watch(signal) {
    addEventListener("pagehide", () => this.#abandon(), { signal });
    // A save that has no answer yet still needs the lease.
    signal.addEventListener("abort", () => this.editor.idle.then(() => this.#abandon()));
    while (!signal.aborted) {
      if (!document.hidden && !this.#changing) await this.#refresh();
      await pause(pollMilliseconds);
    }
  }

  #abandon() {
    if (this.#held) this.editor.client.abandonLease(this.#held.id);
    this.forget();
  }

  /** Reads the order's live leases, and shows them. */
  async #refresh() {
    this.#reading.abort();
    this.#reading = new AbortController();
    const signal = AbortSignal.any([this.#reading.signal, this.editor.closed]);
    try {
      /** @type {Page<Lease>} */
      const { items } = await this.editor.client.list(`${this.editor.path}/leases`, {}, Infinity, { signal, onSilence: () => this.#doubt() });
      if (!signal.aborted) this.#learn(items);
    } catch (error) {
      if (signal.aborted) return;
      if (problemOf(error).code === "deleted") this.#learn([]);
      else this.#doubt(); // the next round tries again
    }
  }

  /** @param {Lease[]} live */
  #learn(live) {
    const own = live.find(({ id }) => id === this.#held?.id);
    this.#others = live.filter((lease) => lease !== own);
    this.#confirmed = Boolean(own);
    if (this.#held && own) this.#held.expires_at = own.expires_at;
    else if (this.#held) [this.#held, this.#ended] = [undefined, true];
    this.#draw();
  }

  #doubt() {
    this.#confirmed = false;
    this.#draw();
  }

  /** Takes or releases a lease, and then reads what is so. @param {() => Promise<void>} work */
  async #change(work) {
    this.#changing = true;
    this.#ended = false;
    this.#reading.abort();
    this.#doubt();
    try {
      await work();
    } finally {
      this.#changing = false;
      this.#refresh();
    }
  }

  #take() {
    const { editor } = this;
    return this.#change(async () => {
      // It carries no If-Match, so that a lease can be taken from a form that is out of date.
      const answer = await editor.send(`the request for a lease on order ${editor.order.id}`,
        { method: "POST", path: `${editor.path}/leases`, body: { mode: "write" } });
      /** @type {Lease & {token: string, order: Order}} */
      const { order, ...lease } = answer.body;
      this.#held = lease;
      this.#others = [];
      this.#draw();
      if (!editor.edited && order.etag !== editor.order.etag) editor.show(order);
    });
  }

  /** @param {Lease} lease */
  async #renew({ id }) {
    await this.editor.send(`the renewal of the lease on order ${this.editor.order.id}`, { method: "POST", path: `/leases/${id}/renew`, lease: this.token });
    this.#refresh();
  }

  /** @param {Lease} lease */
  #release({ id }) {
    return this.#change(async () => {
      await this.editor.send(`the release of the lease on order ${this.editor.order.id}`, { method: "DELETE", path: `/leases/${id}`, keepalive: true });
      this.#others = this.#others.filter((lease) => lease.id !== id);
      if (id === this.#held?.id) this.#held = undefined;
      this.#draw();
    });
  }

  forget() {
    this.#held = undefined;
    this.#ended = false;
    this.#draw();
  }

  #draw() {
    const held = this.#held;
    const state = JSON.stringify([held, held && this.#confirmed, this.#ended, this.#others]);
    if (state === this.#shown) return; // or a screen reader would repeat it at each poll
    this.#shown = state;
    this.button.textContent = held ? "Release lease" : "Take lease";
    fill(this.notices,
      this.#ended && notice("bad", leaseEnded, button("Dismiss", () => this.forget())),
      held && !this.#confirmed && notice("info", "Checking your lease with the server…"),
      held && this.#confirmed && notice("info", `You hold the lease until ${clock(held.expires_at)}. Nobody else can save.`,
        button("Renew", () => this.editor.attempt(() => this.#renew(held)))),
      ...this.#others.map((lease) => this.#describe(lease)));
  }

  /** @param {Lease} lease */
  #describe(lease) {
    const { caller, writes } = this.editor.client;
    const own = lease.holder === caller.actor;
    const end = () => !this.editor.busy && confirm(`End the lease that ${lease.holder} holds?`) && this.editor.attempt(() => this.#release(lease));
    return notice("warn", `${lease.holder} holds a lease${own ? " in another tab or program" : ""} until ${clock(lease.expires_at)}. Saving must wait.`,
      writes && (own || caller.role === "admin") && button("End it", end));
  }
}
