/** @import { Client } from "../lib/client.js" */
import { form, h, muted } from "../lib/dom.js";
import { textField } from "../lib/field.js";
import { explain, problemOf } from "../lib/problems.js";
import { signIn, tokensIn } from "../lib/session.js";

/**
 * Asks for a key, or for a second one if `first` is signed in already.
 * @param {(clients: Client[]) => void} done @param {{first?: Client, failure?: string}} state
 */
export function signInView(done, { first, failure = "" }) {
  const key = textField("API key", "", h("textarea", { rows: "4", class: "code", spellcheck: "false", autocapitalize: "off", placeholder: "olk_…" }));
  key.mark(failure);
  key.element.ariaLive = "polite";

  async function submit() {
    const pasted = tokensIn(key.value).filter((token) => token !== first?.token);
    if (pasted.length === 0) return key.mark(`Paste ${first ? "a different" : "a"} key. It starts with olk_.`);
    await signIn(first ? [first.token, pasted[0]] : pasted).then(done, (error) => key.mark(explain(problemOf(error))));
  }

  return {
    element: form({ class: "card welcome" }, submit,
      h("h1", {}, first ? "Add a second key" : "Sign in"),
      h("p", {}, "Paste a key, or the whole output of ", h("code", {}, "bin/orderlock keys env"), ", which has the two that the two-editor view needs."),
      key.element, h("button", { class: "primary" }, first ? "Add key" : "Sign in"), muted("Keys are kept in this tab until you close it or sign out.")),
  };
}
