/** @import { Lease, Order, Page } from "../types.js" */
/** @import { Editor } from "./editor.js" */
import { pause } from "../lib/client.js";
import { button, clock, fill, h, notice } from "../lib/dom.js";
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
    // Best effort: a lease that is not released expires.
    const leave = () => this.#held && this.#release(this.#held).catch(() => {});
    addEventListener("pagehide", leave, { signal });
    signal.addEventListener("abort", leave);
    while (!signal.aborted) {
      if (!document.hidden) await this.#poll(signal).catch(() => {}); // the next round tries again
      await pause(pollMilliseconds);
    }
  }

  /** @param {AbortSignal} signal */
  async #poll(signal) {
    const held = this.#held;
    /** @type {Page<Lease>} */
    const { items } = await this.editor.client.send("GET", `${this.editor.path}/leases`, { signal });
    if (held !== this.#held || this.editor.busy) return; // the answer may predate our own request
    this.#others = items.filter(({ id }) => id !== held?.id);
    if (held && this.#others.length === items.length) this.editor.refused({ code: "lease_lost", detail: "" });
    this.#draw();
  }

  async #take() {
    /** @type {Lease & {token: string, order: Order}} */
    const { order, ...lease } = await this.editor.client.send("POST", `${this.editor.path}/leases`, { body: { mode: "write" } });
    this.#held = lease;
    this.#others = [];
    this.#draw();
    if (!this.editor.edited && order.etag !== this.editor.order.etag) this.editor.show(order);
  }

  /** @param {Lease} lease */
  async #renew({ id }) {
    this.#held = await this.editor.client.send("POST", `/leases/${id}/renew`, { lease: this.token });
    this.#draw();
  }

  /** @param {Lease} lease */
  async #release({ id }) {
    await this.editor.client.send("DELETE", `/leases/${id}`, { keepalive: true });
    this.#others = this.#others.filter((lease) => lease.id !== id);
    if (id === this.#held?.id) this.#held = undefined;
    this.#draw();
  }

  forget() {
    this.#held = undefined;
    this.#draw();
  }

  #draw() {
    const held = this.#held;
    const state = JSON.stringify([held, this.#others]);
    if (state === this.#shown) return; // or a screen reader would repeat it at each poll
    this.#shown = state;
    this.button.textContent = held ? "Release lease" : "Take lease";
    fill(this.notices,
      held && notice("info", `You hold the lease until ${clock(held.expires_at)}. Nobody else can save.`,
        button("Renew", () => this.editor.attempt(() => this.#renew(held)))),
      ...this.#others.map((lease) => this.#describe(lease)));
  }

  /** @param {Lease} lease */
  #describe(lease) {
    const { caller, writes } = this.editor.client;
    const own = lease.holder === caller.actor;
    const end = () => confirm(`End the lease that ${lease.holder} holds?`) && this.editor.attempt(() => this.#release(lease));
    return notice("warn", `${lease.holder} holds a lease${own ? " in another tab or program" : ""} until ${clock(lease.expires_at)}. Saving must wait.`,
      writes && (own || caller.role === "admin") && button("End it", end));
  }
}
