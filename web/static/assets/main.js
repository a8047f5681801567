// The frame around every page, and the routes, which live in the address's fragment.
/** @import { View } from "./types.js" */
/** @import { Client } from "./lib/client.js" */
import { attemptNotices, resumeAttempts, stopAttempts, unsettledAttempt } from "./lib/attempts.js";
import { button, fill, h, muted } from "./lib/dom.js";
import { explain, problemOf } from "./lib/problems.js";
import { resume, signOut } from "./lib/session.js";
import { demoStartView, demoView } from "./views/demo.js";
import { listView } from "./views/list.js";
import { newOrderView, orderView } from "./views/order.js";
import { signInView } from "./views/sign-in.js";

const header = h("header", { class: "masthead" });
const main = h("main", { tabindex: "-1" });
/** @type {Client[]} */
let clients = [];
/** @type {View | undefined} */
let view;
let closing = new AbortController();

/** @param {AbortSignal} signal @param {string} [failure] @returns {[title: string, View]} */
function route(signal, failure) {
  const [path, query] = location.hash.split("?");
  const [, section, id = ""] = path.split("/");
  const [client] = clients;
  const numbered = /^\d+$/.test(id);
  if (!client) return ["Sign in", signInView(enter, { failure })];
  if (section === "two-editors" && client.writes) {
    if (!clients[1]?.writes) return ["Two editors", signInView(enter, { first: client, failure: clients[1] && "The second key must be able to write." })];
    return ["Two editors", numbered ? demoView(clients, id, signal) : demoStartView(client, signal)];
  }
  if (id === "new" && client.writes) return ["New order", newOrderView(client, signal)];
  return numbered ? [`Order ${id}`, orderView(client, id, signal)] : ["Orders", listView(client, new URLSearchParams(query))];
}

/** @param {string} [failure] Why the stored key did not work. */
function draw(failure) {
  closing.abort();
  closing = new AbortController();
  const [title, next] = route(closing.signal, failure);
  view = next;
  document.title = `${title} · Orderlock`;
  drawHeader(title === "Two editors");
  fill(main, view.element);
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** @param {boolean} inDemo */
function drawHeader(inDemo) {
  const [client] = clients;
  fill(header,
    h("span", { class: "brand" }, h("img", { src: "/assets/icon.svg", alt: "" }), "Orderlock"),
    h("nav", { "aria-label": "Main" },
      client && h("a", { href: "#/orders", "aria-current": !inDemo && "page" }, "Orders"),
      client?.writes && h("a", { href: "#/two-editors", "aria-current": inDemo && "page" }, "Two editors"),
      h("a", { href: "/docs" }, "API")),
    client && h("div", { class: "actions" }, muted(`${client.caller.actor} · ${client.caller.role}`), button("Sign out", leave, { class: "quiet" })));
}

/** @param {Client[]} signedIn */
function enter(signedIn) {
  clients = signedIn;
  draw();
}

function leave() {
  const what = unsettledAttempt();
  if (!(what ? confirm(`Sign out, without learning whether ${what} went through?`) : mayLeave())) return;
  stopAttempts();
  signOut();
  enter([]);
}

function mayLeave() {
  if (!view?.unsaved?.()) return true;
  const what = unsettledAttempt();
  return confirm(what ? `Leave? You will be told whether ${what} went through. Any typing that is not stored will be lost.` : "Leave, and lose your unsaved edits?");
}

addEventListener("hashchange", ({ oldURL }) => (mayLeave() ? draw() : history.pushState(null, "", oldURL)));
addEventListener("beforeunload", (event) => (view?.unsaved?.() || unsettledAttempt()) && event.preventDefault());

fill(document.body, header, main, attemptNotices);
resumeAttempts();
fill(main, muted("Loading…"));
resume().then(enter, (error) => draw(explain(problemOf(error))));
