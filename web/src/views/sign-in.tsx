import { useState } from "preact/hooks";
import { isRefusal } from "../editor/look.js";
import { discardKeptWork, keysIn, signInWithKeys } from "../session/session.js";
import { keptEditors } from "../session/workspace.js";
import { Button, PageTitle } from "./controls.js";
import { failureText } from "./load.js";

export function SignIn({ expired }: { expired?: boolean }) {
  const [text, setText] = useState("");
  const [fault, setFault] = useState("");
  const [kept, setKept] = useState(keptEditors.read() ?? []);

  function submit(event: Event): void {
    event.preventDefault();
    const keys = keysIn(text);
    if (keys.length === 0) setFault("Paste a key. It starts with olk_.");
    else signInWithKeys(keys).catch((error: unknown) => { setFault(isRefusal(error, "unauthenticated") ? "That key is not known, or has been revoked." : failureText(error)); });
  }

  return (
    <form class="card welcome" onSubmit={submit}>
      <PageTitle>Sign in</PageTitle>
      {expired && <p class="notice warn" role="alert">You have been signed out, because your sign-in is no longer accepted.</p>}
      {kept.length > 0 && (
        <div class="notice info">
          <p>
            Your unsaved work is kept in this tab, and comes back when you sign in.
            {kept.some(({ state }) => state.write) && " So does a write whose outcome is not known yet."}
          </p>
          <Button onPress={() => { discardKeptWork(); setKept([]); }}>Discard it</Button>
        </div>
      )}
      <p>Paste a key, or the whole output of <code>orderlock keys env</code>, which has one for each of two clerks.</p>
      <div class="field">
        <label for="key">API key</label>
        <textarea id="key" class="code" rows={3} spellcheck={false} autocapitalize="off" placeholder="olk_…" value={text}
          aria-invalid={fault ? true : undefined} aria-describedby="key-fault"
          onKeyDown={(event) => { if (event.key === "Enter") submit(event); }}
          onInput={({ currentTarget }) => { setText(currentTarget.value); setFault(""); }} />
        <p id="key-fault" class="error" role="status">{fault}</p>
      </div>
      <button class="primary">Sign in</button>
      <p class="muted">A key is kept in this tab until you close it or sign out.</p>
    </form>
  );
}
