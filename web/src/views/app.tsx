import { useEffect } from "preact/hooks";
import { awayNotice } from "../editor/notices.js";
import { pathOf } from "../form/shapes.js";
import { resume, session, signOut } from "../session/session.js";
import { keptEditors, type Workspace } from "../session/workspace.js";
import { Button, PageTitle } from "./controls.js";
import { CustomerList } from "./customer-list.js";
import { EditorPage } from "./editor-page.js";
import { Notices, NoticeView } from "./notices.js";
import { OrderList } from "./order-list.js";
import { route } from "./route.js";
import { SignIn } from "./sign-in.js";
import { TwoEditors, TwoEditorsStart } from "./two-editors.js";

export function App() {
  const now = session.value;
  const workspace = now.is === "signedIn" ? now.workspace : undefined;
  return (
    <>
      <Masthead workspace={workspace} />
      <main>
        {workspace && <SignedIn workspace={workspace} />}
        {now.is === "signedOut" && <SignIn reason={now.reason} />}
        {now.is === "resuming" && now.failed && (
          <div class="card welcome">
            <PageTitle>The server is not answering</PageTitle>
            <p>You are still signed in, and any unsaved work is kept in this tab.</p>
            <Button kind="primary" onPress={() => void resume()}>Try again</Button>
          </div>
        )}
      </main>
    </>
  );
}

function Masthead({ workspace }: { workspace?: Workspace }) {
  const caller = workspace?.clerks[0].caller;
  const path = route.value.path.length > 1 ? route.value.path : "/orders";
  const link = (to: string, label: string) => <a href={`#${to}`} aria-current={path.startsWith(to) ? "page" : undefined}>{label}</a>;
  return (
    <header class="masthead">
      <span class="brand"><img src="/assets/icon.svg" alt="" />Orderlock</span>
      {workspace && caller && (
        <>
          <nav>
            {link("/orders", "Orders")}
            {link("/customers", "Customers")}
            {caller.role !== "reader" && link("/two-editors", "Two editors")}
            <a href="/docs">API</a>
          </nav>
          <div class="actions">
            <span class="muted">{caller.actor}<span class="roomy"> · {caller.role}</span></span>
            <Button kind="quiet" onPress={() => { signOut(workspace); }}>Sign out</Button>
          </div>
        </>
      )}
    </header>
  );
}

function SignedIn({ workspace }: { workspace: Workspace }) {
  useEffect(() => { workspace.start(); }, [workspace]);
  const [, section = "", rest] = route.value.path.split("/");
  const id = rest === "new" ? 0 : Number(rest);
  const [clerk] = workspace.clerks;

  function page() {
    if (rest !== undefined && !Number.isSafeInteger(id)) return <PageTitle>There is no such page</PageTitle>;
    if (section === "two-editors") return id ? <TwoEditors key={id} workspace={workspace} id={id} /> : <TwoEditorsStart workspace={workspace} />;
    if (rest !== undefined) return <EditorPage workspace={workspace} kind={section === "customers" ? "customer" : "order"} id={id} />;
    return section === "customers" ? <CustomerList clerk={clerk} /> : <OrderList clerk={clerk} />;
  }

  const away = workspace.editors.value.flatMap(({ seat, editor }) => {
    const state = editor.state.value;
    const notice = state.onScreen ? undefined : awayNotice(state, editor.clerk.caller);
    const open = { label: "Open it", href: seat === 0 ? `#${pathOf(state.latest)}` : `#/two-editors/${state.latest.id || "new"}` };
    return notice ? [{ editor, notice: { ...notice, steps: [open, ...notice.steps] } }] : [];
  });
  const notices = (drafts: boolean) => away.filter(({ notice }) => (notice.about === "draft") === drafts)
    .map(({ editor, notice }) => <NoticeView key={editor.id} notice={notice} apply={editor.apply} />);

  // Unsaved typing elsewhere is mentioned above the lists. A write elsewhere is told wherever the person is.
  return (
    <>
      <Notices>{rest === undefined ? notices(true) : []}</Notices>
      <div key={section}>{page()}</div>
      <Notices class="elsewhere">
        {[...notices(false), ...(keptEditors.unstored.value ? [<p class="notice warn">The browser has no room to keep your unsaved work, so a reload would lose it.</p>] : [])]}
      </Notices>
    </>
  );
}
