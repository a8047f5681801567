/** @import { Clash, Order, Problem, Revision } from "../types.js" */
/** @import { Answer, Client, Request } from "../lib/client.js" */
/** @import { Field } from "../lib/field.js" */
import { attemptWrite } from "../lib/attempts.js";
import { badge, button, fill, form, h, muted, notice, when } from "../lib/dom.js";
import { checkAll, markAll } from "../lib/field.js";
import { explain, problemOf } from "../lib/problems.js";
import { conflictPanel } from "./conflict.js";
import { follow } from "./follow.js";
import { OrderForm } from "./form.js";
import { historyPanel } from "./history.js";
import { LeaseControl } from "./lease.js";
import { patchBetween } from "./patch.js";
import { summaryOf } from "./paths.js";
import { paymentsPanel } from "./payments.js";

/**
 * One person's read, edit and save cycle. Every write quotes the ETag of the
 * version in the form, and the form changes version only when they ask it to.
 */
export class Editor {
  edited = false;
  busy = false;
  /** Resolves when the latest request has its outcome. @type {Promise<unknown>} */
  idle = Promise.resolve();
  /** The newest revision that the feed has told of. @type {Revision | undefined} */
  #latest;
  #heading = h("div", { class: "heading" });
  #state = h("span", { class: "badge warn" });
  #outcome = h("div", { role: "status", class: "notices" });
  #news = h("div", { role: "status", class: "notices" });
  #conflict = h("div", { class: "notices" });
  #fields = form({ "aria-label": "Order" }, () => this.#save());
  #saveButton = button("Save", () => this.#save(), { class: "primary" });
  #discardButton = button("Discard", () => this.reload());
  #deleteButton = button("Delete order", () => this.#delete(), { class: "danger" });

  /** @param {Client} client @param {Order} order @param {AbortSignal} signal Aborts when the editor closes. */
  constructor(client, order, signal) {
    this.client = client;
    this.closed = signal;
    this.order = order;
    this.path = `/orders/${order.id}`;
    this.lease = new LeaseControl(this);
    this.payments = paymentsPanel(this);
    this.history = historyPanel(this);
    this.body = h("div", { class: "editor-body" }, this.#fields,
      h("aside", {}, this.payments.element, this.history.element, client.writes && this.#deleteButton));
    this.element = h("div", { class: "editor" },
      h("div", { class: "editor-top" },
        h("div", { class: "title-bar" }, this.#heading,
          client.writes && h("div", { class: "actions" }, this.#discardButton, this.lease.button, this.#saveButton)),
        this.#outcome, this.lease.notices, this.#news),
      this.#conflict, this.body);
    this.#fields.addEventListener("input", () => this.#typed());
    this.form = this.show(order);

    this.lease.watch(signal);
    follow(client, order.id, signal, (revision) => {
      this.#latest = revision;
      this.#tellNews();
      if (revision.version > this.order.version) this.history.refresh();
    });
  }

  unsaved = () => this.edited || this.payments.unsaved();

  /** The revision that has overtaken the one in the form, if the feed has told of one. */
  get newer() {
    const latest = this.#latest;
    return latest && latest.version >= this.order.version && latest.etag !== this.order.etag ? latest : undefined;
  }

  /** @param {string} route */
  read(route) {
    return this.client.read(this.path + route, { lease: this.lease.token });
  }

  /** Makes one attempt at a write that concerns this order. @param {string} what Names it within a sentence. @param {Request} request */
  send(what, request) {
    return attemptWrite(this.client, request, { what, target: this.path }, this.closed);
  }

  /** Changes the order itself. @param {string} what @param {string} method @param {string} route @param {unknown} [body] */
  write(what, method, route, body, ifMatch = this.order.etag) {
    return this.send(what, { method, path: this.path + route, body, ifMatch, lease: this.lease.token });
  }

  /**
   * Shows the outcome of a write that succeeded. The order is read again if the answer was a replay, or was overtaken on its way.
   * @param {Answer} answer @param {string} ifCurrent What to say if the write made the current version. @param {string} ifPast What to say otherwise.
   */
  async showWritten({ body: written, replayed }, ifCurrent, ifPast) {
    this.show(written);
    if (!replayed && !this.newer) return this.say("good", ifCurrent);
    this.say("info", `${ifPast} Looking for later changes…`);
    try {
      /** @type {Order} */
      const current = await this.read("");
      if (current.etag === written.etag) return this.say("good", ifCurrent);
      this.show(current);
      this.say("warn", `${ifPast} The order has changed since: this is version ${current.version}, by ${current.modified_by}.`);
    } catch (error) {
      const problem = problemOf(error);
      this.say("warn", `${ifPast} ${problem.code === "deleted" ? explain(problem) : "The console could not check for later changes."}`);
    }
  }

  /** Replaces the form with this version. @param {Order} order @returns {OrderForm} */
  show(order) {
    this.order = order;
    this.form = new OrderForm(order, this.client.writes, (patch, signal) => this.client.preview(order, patch, this.lease.token, signal));
    // The hidden button lets Enter save.
    fill(this.#fields, this.form.element, this.client.writes && h("button", { hidden: true }));
    fill(this.#heading, h("h1", {}, `Order ${order.id}`), badge(order.status), badge(order.payment_status), this.#state,
      muted(`Version ${order.version} · ${order.modified_by} · ${when(order.modified_at)}`));
    this.#deleteButton.hidden = order.payments.length > 0 || !["draft", "cancelled"].includes(order.status);
    this.payments.show(order);
    this.history.refresh();
    this.#typed();
    return this.form;
  }

  /** @param {Parameters<typeof notice>} message */
  say(...message) {
    fill(this.#outcome, notice(...message));
  }

  /**
   * Runs one request at a time. The form is inert meanwhile, since the answer
   * replaces it and would take any new typing with it.
   * @param {() => Promise<unknown>} work @param {Map<string, Field<unknown>>} [fields] Where to show a 422.
   */
  async attempt(work, fields) {
    if (this.busy) return;
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    const place = [...this.form.byPath()].find(([, field]) => field.control === focused)?.[0] ?? "";
    this.busy = this.body.inert = this.#conflict.inert = true;
    this.#showState();
    this.#tellNews();
    fill(this.#outcome);
    const outcome = work().then(() => undefined, problemOf);
    this.idle = outcome;
    const problem = await outcome;
    this.busy = this.body.inert = this.#conflict.inert = false;
    if (document.activeElement === document.body) {
      (focused.checkVisibility() ? focused : (this.form.byPath().get(place) ?? this.#saveButton)).focus();
    }
    if (problem) this.refused(problem, fields);
    this.#showState();
    this.#tellNews();
  }

  /** @param {Problem} problem @param {Map<string, Field<unknown>>} [fields] */
  refused(problem, fields) {
    if (problem.code === "lease_lost") this.lease.forget();
    if (problem.errors && fields) this.say("bad", markAll(problem.errors, fields));
    else if (problem.current && this.edited && fields) this.#offerMerge(/** @type {Clash} */ (problem));
    else if (problem.current) this.say("bad", `${problem.modified_by} changed the order first, so nothing was done.`);
    else this.say("bad", explain(problem));
  }

  /** Loads the current version, asking first if that would drop edits. */
  async reload() {
    if (this.busy || (this.edited && !confirm("Discard your unsaved edits?"))) return;
    await this.attempt(async () => this.show(await this.read("")));
  }

  #typed() {
    this.edited = this.form.recalculate();
    fill(this.#outcome);
    fill(this.#conflict); // its choices were about the edit as it was
    this.#showState();
  }

  #showState() {
    this.#state.textContent = this.busy ? "Working…" : "Unsaved";
    this.#state.hidden = !this.busy && !this.edited;
    this.#discardButton.hidden = !this.edited;
  }

  #tellNews() {
    const latest = this.newer;
    if (!latest || this.busy || this.#conflict.hasChildNodes()) return fill(this.#news);
    if (latest.action === "deleted") return fill(this.#news, notice("bad", `${latest.modified_by} deleted this order.`));
    const what = summaryOf(latest, this.order);
    fill(this.#news, notice("warn", `${latest.modified_by} saved version ${latest.version} (${what}).${this.client.writes ? " Saving will offer a merge." : ""}`,
      button("Load it", () => this.reload())));
  }

  #save() {
    if (this.busy) return;
    if (!this.edited) return this.say("info", "There are no edits to save.");
    if (!checkAll([...this.form.byPath().values()])) return this.say("bad", markAll([], new Map()));
    this.#commit("PATCH", "", patchBetween(this.order, this.form.read()));
  }

  /** @param {string} method @param {string} route @param {unknown} body @param {string} [ifMatch] */
  #commit(method, route, body, ifMatch) {
    this.attempt(async () => {
      const answer = await this.write(`the edit of order ${this.order.id}`, method, route, body, ifMatch);
      const { version } = answer.body;
      await this.showWritten(answer, `Saved as version ${version}.`, `Your edits went into version ${version}.`);
    }, this.form.byPath());
  }

  /** @param {Clash} clash */
  #offerMerge(clash) {
    const draft = this.form.read();
    const edit = { base_etag: this.order.etag, patch: patchBetween(this.order, draft) };
    const panel = conflictPanel(clash, this.order, draft, {
      // If-Match names the version on which the person chose, so a third edit asks again.
      merge: (resolutions) => this.#commit("POST", "/merge", { ...edit, resolutions }, clash.current.etag),
      discard: () => this.reload(),
    });
    fill(this.#conflict, panel);
    panel.focus();
  }

  #delete() {
    if (!confirm(`Delete order ${this.order.id}? This cannot be undone.`)) return;
    this.attempt(async () => {
      await this.write(`the deletion of order ${this.order.id}`, "DELETE", "");
      this.unsaved = () => false;
      location.hash = "#/orders";
    });
  }
}
