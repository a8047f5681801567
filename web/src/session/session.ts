// Who is signed in. Keys and unsaved work stay in sessionStorage, so they end with the tab.
import { signal } from "@preact/signals";
import { hasWork } from "../editor/state.js";
import { isRefusal } from "../editor/look.js";
import { Clerk } from "./clerk.js";
import { Item } from "./storage.js";
import { keptEditors, Workspace } from "./workspace.js";

export type Session =
  | { is: "resuming"; failed?: boolean }
  | { is: "signedOut"; expired?: boolean }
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
  for (const clerk of workspace.clerks) clerk.onUnauthenticated = () => { end(workspace, true); };
  session.value = { is: "signedIn", workspace };
}

export async function resume(): Promise<void> {
  const keys = keptKeys.read();
  try {
    if (keys) await signInWithKeys(keys);
    else session.value = { is: "signedOut" };
  } catch (error) {
    session.value = isRefusal(error, "unauthenticated") ? { is: "signedOut", expired: true } : { is: "resuming", failed: true };
  }
}

/** Whoever is at the screen when a key stops working goes on with the same work, under any key. */
function end(workspace: Workspace, expired: boolean): void {
  for (const clerk of workspace.clerks) clerk.onUnauthenticated = undefined;
  workspace.stop();
  keptKeys.write(undefined);
  session.value = { is: "signedOut", expired };
}

export function signOut(workspace: Workspace): void {
  for (const { editor } of workspace.editors.peek()) editor.abandonLease();
  end(workspace, false);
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
    if (keptEditors.read()?.some(({ state }) => hasWork(state))) event.preventDefault();
  });
  addEventListener("pagehide", () => {
    workspace()?.keep();
    for (const { editor } of workspace()?.editors.peek() ?? []) editor.shortenLease();
  });
}
