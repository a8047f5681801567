// Two real editors side by side, each with a key of its own.
/** @import { View } from "../types.js" */
/** @import { Client, Exchange } from "../lib/client.js" */
import { attemptWrite } from "../lib/attempts.js";
import { button, card, fill, h, muted, table } from "../lib/dom.js";
import { loadInto } from "../lib/problems.js";
import { orderView } from "./order.js";

const sample = {
  currency: "USD", note: "Deliver on Friday", shipping: 500, metadata: { source: "two-editor view" },
  lines: [{ sku: "A-1", name: "Mug", quantity: 2, unit_price: 1250 }],
};
const notes = [["Call before delivery", "Leave at the door"], ["Deliver on Monday", "Hold for collection"]];

/** @param {Client} client @param {AbortSignal} signal @returns {View} */
export function demoStartView(client, signal) {
  const progress = h("div");
  const start = () => progress.ariaBusy || loadInto(progress, async () => {
    const { body } = await attemptWrite(client, { method: "POST", path: "/orders", body: sample }, { what: "the sample order", target: "/orders" }, signal);
    location.hash = `#/two-editors/${body.id}`;
  });
  return {
    element: h("div", { class: "card welcome" }, h("h1", {}, "Two editors, one order"),
      h("p", {}, "Play two clerks who open the same order, and see what the server does when both save."),
      button("Create a sample order", start, { class: "primary" }), muted("It is a real draft, which you can delete afterwards."), progress),
  };
}

/** @param {Client[]} clients @param {string} id @param {AbortSignal} signal @returns {View} */
export function demoView(clients, id, signal) {
  const [a, b] = clients.map(({ caller }) => caller.actor);
  const guide = h("p", { role: "status" }, "Both clerks hold the same version. Type on each side, or use a button, then save both.");
  const log = requestLog(clients, id, signal, (exchange) => (guide.textContent = lesson(exchange) ?? guide.textContent));
  const panes = clients.map((client) => orderView(client, id, signal));

  /** @param {boolean} collide */
  async function stage(collide) {
    for (const [i, { editor }] of panes.entries()) {
      if (editor?.newer || editor?.edited) await editor.reload();
      if (!editor || editor.edited) return;
      const { note, shipping } = editor.form.fields;
      const [{ control }, texts] = collide || i === 0 ? [note, notes.map((pair) => pair[i])] : [shipping, ["8", "12"]];
      control.value = texts[control.value.startsWith(texts[0]) ? 1 : 0];
      control.dispatchEvent(new Event("input", { bubbles: true }));
    }
    guide.textContent = `Now save as ${a}, and then as ${b}.`;
  }

  return {
    unsaved: () => panes.some((pane) => pane.unsaved?.()),
    element: h("div", { class: "demo" },
      h("div", { class: "title-bar" }, h("div", {}, h("h1", {}, "Two editors, one order"), guide),
        h("div", { class: "actions" }, button("Type edits that merge", () => stage(false)), button("Type edits that collide", () => stage(true)))),
      ...panes.map((pane, i) => h("section", { class: `pane clerk-${i}`, "aria-label": clients[i].caller.actor },
        h("h2", { class: "clerk" }, clients[i].caller.actor), pane.element)),
      log),
  };
}

/** @param {Exchange} exchange */
function lesson({ method, path, status }) {
  if (status === 412) return "412: that If-Match is out of date, so nothing was overwritten. Merge to keep both clerks' work.";
  if (status === 423) return "423: the other clerk holds a lease, so this one must wait for its release.";
  if (status >= 400 || method === "GET") return undefined;
  if (path.endsWith("/merge")) return "Merged as a new version. Next, take a lease on one side and save on the other.";
  if (path.endsWith("/leases")) return "The order is leased. Edit and save on the other side.";
  return method === "PATCH" ? "Saved, under a new ETag. The other clerk still holds the old one: save there too." : undefined;
}

/**
 * Lists the clerks' loads and writes, newest first, and leaves out background polling.
 * @param {Client[]} clients @param {string} id @param {AbortSignal} signal @param {(exchange: Exchange) => void} seen
 */
function requestLog(clients, id, signal, seen) {
  const place = h("div", { class: "log", tabindex: "0", role: "group", "aria-label": "Requests" });
  /** @type {Node[][]} */
  const rows = [];
  const code = (text = "–") => h("code", {}, text);
  clients.forEach((client, i) => {
    client.observe = (exchange) => {
      const { method, path, ifMatch, status, etag } = exchange;
      if (signal.aborted || (method === "GET" && path !== `/orders/${id}`)) return;
      rows.unshift([h("span", { class: `clerk clerk-${i}` }, client.caller.actor), code(`${method} ${path}`), code(ifMatch),
        h("span", { class: "badge", "data-state": status < 400 ? "completed" : "cancelled" }, String(status)), code(etag)]);
      fill(place, table("requests", ["Clerk", "Request", "If-Match", "Status", "ETag"], rows));
      seen(exchange);
    };
  });
  return card("Requests", "wire", place);
}
