/** @import { Order, Page, Revision } from "../types.js" */
/** @import { Editor } from "./editor.js" */
import { button, card, fill, h, muted, when } from "../lib/dom.js";
import { loadInto } from "../lib/problems.js";
import { labelOf, showValue, summaryOf, valueAt } from "./paths.js";

const pageSize = 10;

/** Who changed what, newest first. Opening a revision shows the values. @param {Editor} editor */
export function historyPanel(editor) {
  const place = h("div");

  /** @param {HTMLElement} into @param {string} cursor */
  const page = (into, cursor) => loadInto(into, async () => {
    /** @type {Page<Revision>} */
    const { items, next_cursor } = await editor.client.list(`${editor.path}/revisions`, { sort: "desc", cursor }, pageSize, { lease: editor.lease.token });
    const older = h("div", { tabindex: "-1" });
    if (next_cursor) fill(older, button("Show older", () => page(older, next_cursor).then(() => older.focus())));
    fill(into, h("ul", { class: "entries" }, ...items.map(entry)), older);
  });

  /** @param {Revision} revision */
  function entry(revision) {
    const { version, paths, modified_by, modified_via, modified_at } = revision;
    const what = h("strong", {}, summaryOf(revision, editor.order));
    const who = muted(`Version ${version} · ${modified_by}${modified_via ? ` via ${modified_via}` : ""} · ${when(modified_at)}`);
    if (paths.length === 0) return h("li", {}, what, who);
    const values = h("div", { class: "differences" });
    const details = h("details", {}, h("summary", {}, what), values);
    details.addEventListener("toggle", () => loadInto(values, () => compare(values, revision)), { once: true });
    return h("li", {}, details, who);
  }

  /** @param {HTMLElement} into @param {Revision} revision */
  async function compare(into, { version, paths }) {
    /** @type {Order[]} */
    const [before, after] = await Promise.all([version - 1, version].map((v) => editor.read(`/revisions/${v}`)));
    fill(into, ...paths.map((path) => h("p", {}, `${labelOf(path, [after, before])}: `,
      h("del", {}, showValue(path, valueAt(before, path), before)), " → ", h("ins", {}, showValue(path, valueAt(after, path), after)))));
  }

  return { element: card("History", "history", place), refresh: () => page(place, "") };
}
