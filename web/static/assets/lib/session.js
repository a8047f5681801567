// Keys stay in sessionStorage, so they end with the tab.
import { Client } from "./client.js";

const item = "orderlock.tokens";

/**
 * Finds up to two tokens in pasted text. In the output of `orderlock keys env`
 * the clerks come first, so the admin's key is never kept.
 * @param {string} text @returns {string[]}
 */
export const tokensIn = (text) => (text.match(/olk_[\w-]+/g) ?? []).slice(0, 2);

/** @param {string[]} tokens */
export async function signIn(tokens) {
  const clients = await Promise.all(tokens.map(Client.signIn));
  sessionStorage.setItem(item, tokens.join(" "));
  return clients;
}

export const resume = () => signIn(tokensIn(sessionStorage.getItem(item) ?? ""));

export const signOut = () => sessionStorage.removeItem(item);
