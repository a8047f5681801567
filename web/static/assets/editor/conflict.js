/** @import { Change, Clash, Draft, Order } from "../types.js" */
import { uuid } from "../lib/client.js";
import { button, form, h, muted, sentence, table } from "../lib/dom.js";
import { labelOf, showValue } from "./paths.js";

/**
 * Explains a 412, and asks for a choice at each collision. None is made in advance.
 * @param {Clash} clash @param {Order} base @param {Draft} yours
 * @param {{merge: (resolutions: Record<string, string>) => void, discard: () => void}} actions
 */
export function conflictPanel({ current, changes = [], conflicts = [], mergeable }, base, yours, { merge, discard }) {
  /** @type {Record<string, string>} */
  const resolutions = {};
  const label = (/** @type {Change} */ { path }) => labelOf(path, [base, current, yours]);
  const author = (/** @type {Change} */ change) => change.modified_by ?? current.modified_by;

  /** @param {Change} conflict */
  const collision = (conflict) => {
    const name = uuid();
    /** @param {"theirs" | "yours"} side @param {string} title @param {Draft} order */
    const option = (side, title, order) => {
      const radio = h("input", { type: "radio", name, required: true });
      radio.addEventListener("change", () => (resolutions[conflict.path] = side));
      return h("label", { class: "side" }, h("span", { class: "side-title" }, radio, title), showValue(conflict.path, conflict[side], order));
    };
    return h("fieldset", {}, h("legend", {}, label(conflict)), conflict.reason && muted(`${sentence(conflict.reason)}.`),
      h("div", { class: "sides" },
        h("div", { class: "side" }, h("span", { class: "side-title" }, `Base (version ${base.version})`), showValue(conflict.path, conflict.base, base)),
        option("theirs", `Theirs (${author(conflict)})`, current), option("yours", "Yours", yours)));
  };

  const collided = new Set(conflicts.map(({ path }) => path));
  const others = changes.filter(({ path }) => !collided.has(path));
  const [advice, action] = conflicts.length > 0 ? ["Nothing is lost. Choose what to keep where the edits collide.", "Save with these choices"]
    : mergeable ? ["Your edits do not collide with theirs, so both can be kept.", "Merge and save"]
      : ["Your edits are still in the form, but cannot be merged as they stand. Trying shows why.", "Try to merge"];

  return form({ class: "card conflict", tabindex: "-1", "aria-label": "Conflict" }, () => merge(resolutions),
    h("h2", {}, `${current.modified_by} saved version ${current.version} first`), h("p", {}, advice),
    ...conflicts.map(collision),
    others.length > 0 && table("changes", ["Also changed", "From", "To", "By"], others.map((change) => [
      label(change), showValue(change.path, change.base, base), showValue(change.path, change.theirs, current), author(change)])),
    h("div", { class: "actions" }, h("button", { class: "primary" }, action), button("Discard my edits", discard)));
}
