// Who is signed in. Keys, tokens and unsaved work stay in sessionStorage, so they end with the tab.
import { signal } from "@preact/signals";
import { hasWork } from "../editor/state.js";
import { isRefusal } from "../editor/errors.js";
import { Clerk } from "./clerk.js";
import { beginSignIn, finishSignIn, hasTokens, keepTokens, noteSignOut, type Provider, providerCredential } from "./provider.js";
import { Item } from "./storage.js";
import { keptEditors, Workspace } from "./workspace.js";

export type Session =
  | { is: "resuming"; failed?: boolean }
  | { is: "signedOut"; reason?: string }
  | { is: "signedIn"; workspace: Workspace };

const keptKeys = new Item<string[]>("orderlock.keys");
/** Who signed out with work unsaved. Nobody else gets to see it. */
export const workOwner = new Item<string>("orderlock.owner");

export const session = signal<Session>({ is: "resuming" });

/** Finds up to two keys in pasted text. In the output of `orderlock keys env` the clerks come first, so the admin's is never kept. */
export const keysIn = (text: string): string[] => (text.match(/olk_[\w-]+/g) ?? []).slice(0, 2);

export async function signInWithKeys(keys: string[]): Promise<void> {
  const clerks = await Promise.all(keys.map((key) => Clerk.signIn(() => Promise.resolve(key))));
  keptKeys.write(keys);
  begin(clerks);
}

function begin([first, second]: Clerk[]): void {
  if (!first || session.peek().is === "signedIn") return;
  if (![undefined, first.caller.actor].includes(workOwner.read())) discardKeptWork();
  workOwner.write(undefined);
  const workspace = new Workspace([first, second ?? first.twin()]);
  for (const clerk of workspace.clerks) clerk.onUnauthenticated = () => { end(workspace, noLongerAccepted); };
  session.value = { is: "signedIn", workspace };
}

const noLongerAccepted = "You have been signed out, because your sign-in is no longer accepted.";

/** Whether the page is unloading to go to the provider, from where it comes back to the same work. */
let isSigningIn = false;

export async function signInAt(provider: Provider): Promise<void> {
  const address = await beginSignIn(provider);
  isSigningIn = true;
  location.assign(address);
}

export async function resume(): Promise<void> {
  try {
    await finishSignIn();
  } catch (error) {
    forget((error as Error).message);
    return;
  }
  const keys = keptKeys.read();
  try {
    if (keys) await signInWithKeys(keys);
    else if (hasTokens()) begin([await Clerk.signIn(providerCredential())]);
    else forget();
  } catch (error) {
    if (isRefusal(error, "unauthenticated", "forbidden")) {
      noteSignOut(); // another account may be the right one
      forget(keys ? noLongerAccepted : error.message);
    } else {
      session.value = { is: "resuming", failed: true };
    }
  }
}

function forget(reason?: string): void {
  keptKeys.write(undefined);
  keepTokens(undefined);
  session.value = { is: "signedOut", reason };
}

/** Whoever is at the screen when a key stops working goes on with the same work, under any key. */
function end(workspace: Workspace, reason?: string): void {
  for (const clerk of workspace.clerks) clerk.onUnauthenticated = undefined;
  workspace.stop();
  forget(reason);
}

export function signOut(workspace: Workspace): void {
  for (const { editor } of workspace.editors.peek()) editor.abandonLease();
  noteSignOut();
  end(workspace);
  if (keptEditors.read()) workOwner.write(workspace.clerks[0].caller.actor);
}

export function discardKeptWork(): void {
  keptEditors.write(undefined);
  workOwner.write(undefined);
}

/** Keeps the work as the page unloads, and asks before the tab is closed on it. */
export function guardUnloading(): void {
  const workspace = (): Workspace | undefined => {
    const now = session.peek();
    return now.is === "signedIn" ? now.workspace : undefined;
  };
  addEventListener("beforeunload", (event) => {
    workspace()?.keep();
    if (!isSigningIn && keptEditors.read()?.some(({ state }) => hasWork(state))) event.preventDefault();
  });
  addEventListener("pagehide", () => {
    workspace()?.keep(true);
    for (const { editor } of workspace()?.editors.peek() ?? []) editor.shortenLease();
  });
}
