import { Orderlock } from "@orderlock/sdk";
import { useState } from "preact/hooks";
import { isRefusal } from "../editor/errors.js";
import { discardKeptWork, keysIn, signInAt, signInWithKeys, workOwner } from "../session/session.js";
import { keptEditors } from "../session/workspace.js";
import { Button, PageTitle } from "./controls.js";
import { failureText, useLoad } from "./load.js";

export function SignIn({ reason }: { reason?: string }) {
  const [text, setText] = useState("");
  const [fault, setFault] = useState("");
  const [kept, setKept] = useState(keptEditors.read() ?? []);
  const owner = workOwner.read();

  function submit(event: Event): void {
    event.preventDefault();
    const keys = keysIn(text);
    if (keys.length === 0) setFault("Paste a key. It starts with olk_.");
    else signInWithKeys(keys).catch((error: unknown) => { setFault(isRefusal(error, "unauthenticated") ? "That key is not known, or has been revoked." : failureText(error)); });
  }

  return (
    <form class="card welcome" onSubmit={submit}>
      <PageTitle>Sign in</PageTitle>
      {reason && <p class="notice warn" role="alert">{reason}</p>}
      {kept.length > 0 && (
        <div class="notice info">
          <p>
            Your unsaved work is kept in this tab, and comes back when you sign in{owner === undefined ? "" : ` as ${owner}. Signing in under another name drops it`}.
            {kept.some(({ state }) => state.write) && " It includes a write whose outcome is not known yet."}
          </p>
          <Button onPress={() => { discardKeptWork(); setKept([]); }}>Discard it</Button>
        </div>
      )}
      <ProviderButton />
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

async function loadProvider(signal: AbortSignal) {
  return (await new Orderlock({ url: location.origin, token: "", attempts: 1 }).api.GET("/sign-in", { signal })).data?.oidc;
}

function ProviderButton() {
  const { value: provider, error, retry } = useLoad(loadProvider);
  const [fault, setFault] = useState("");
  if (error !== undefined) return <div class="notice warn"><p>Signing in with a company account is not possible just now.</p><Button onPress={retry}>Try again</Button></div>;
  if (!provider) return null;
  return (
    <>
      <Button kind="primary" onPress={() => { signInAt(provider).catch((failure: unknown) => { setFault((failure as Error).message); }); }}>Sign in with your company account</Button>
      {fault && <p class="error" role="alert">{fault}</p>}
    </>
  );
}
