// Two real editors of one order side by side, and the requests that they make.
import { useCallback, useLayoutEffect, useState } from "preact/hooks";
import type { Editor } from "../editor/editor.js";
import { discard, enter, leave, type } from "../editor/edits.js";
import { opened } from "../editor/state.js";
import { save } from "../editor/writes.js";
import { copyOnto, draftOf, textAt } from "../form/draft.js";
import { blankOrder } from "../form/shapes.js";
import type { Exchange } from "../session/clerk.js";
import type { Workspace } from "../session/workspace.js";
import { numbers } from "../text/words.js";
import { uuid } from "../text/uuid.js";
import { Button, PageTitle, Table } from "./controls.js";
import { useEditor } from "./editor-page.js";
import { EditorView } from "./editor-view.js";
import { lesson } from "./lesson.js";
import { Failure } from "./load.js";
import { EditorNotices } from "./notices.js";
import { Fields, type FormProps } from "./form.js";
import { replaceRoute } from "./route.js";

function Primer() {
  return (
    <dl class="primer">
      <div><dt>The problem</dt><dd>Two people open the same order, and both save. Without a check, the second save wipes out the first, and nobody is told.</dd></div>
      <div><dt>ETag</dt><dd>A label for one exact version of the order. The server sends it along with the order, and makes a new one at every change.</dd></div>
      <div><dt>If-Match</dt><dd>A save sends that label back, to say “only if the order is still the one that I saw”. If it is not, the server answers 412 and changes nothing.</dd></div>
    </dl>
  );
}

function sampleDraft() {
  const blank = blankOrder("USD");
  const line = { id: uuid(), sku: "A-1", name: "Mug", quantity: 2, unit: "", unit_price: 1250, price_per: 1, discount: 0, tax_rate_ppm: null, metadata: {}, total: 0, shipped_quantity: 0 };
  return copyOnto(draftOf({ ...blank, note: "Deliver on Friday", shipping: 500, metadata: { source: "two-editor view" }, lines: [line] }), blank);
}

/** The sample is created by an editor like any other order, so a lost answer does not make two. It sits in the second seat, apart from any new order being typed. */
export function TwoEditorsStart({ workspace }: { workspace: Workspace }) {
  const [editor] = useState(() => workspace.find(1, "order", 0) ?? workspace.open(1, blankOrder("USD")));
  const state = editor.state.value;
  const { id } = state.latest;
  useLayoutEffect(() => {
    editor.apply(enter);
    return () => { editor.apply((now, context) => discard(leave(now, context), context)); };
  }, [editor]);
  useLayoutEffect(() => { if (id) replaceRoute(`/two-editors/${id}`); }, [id]);
  const create = (): void => { editor.apply((_, context) => save()({ ...opened(blankOrder("USD"), context.now), onScreen: true, draft: sampleDraft() }, context)); };
  return (
    <div class="card welcome wide">
      <PageTitle>Two editors, one order</PageTitle>
      <Primer />
      <Button kind="primary" inactive={state.write !== undefined} onPress={create}>Create a sample order</Button>
      <p class="muted">You then play both clerks. The order is a real draft, which you can delete afterwards.</p>
      <EditorNotices editor={editor} of="answers" />
    </div>
  );
}

function PaneForm(props: FormProps) {
  return (
    <div class="sections">
      <Fields {...props} paths={["/note", "/discount", "/shipping", "/tax_rate_ppm"]} />
      <p class="muted">A save from here sends <code>If-Match: {props.state.draft.base.etag}</code></p>
    </div>
  );
}

/** Types the first of two texts that the field does not hold yet. */
function stage(editor: Editor, path: string, texts: string[]): void {
  editor.apply(discard);
  editor.apply((state, context) => type(path, texts.find((text) => text !== textAt(state.draft, path)) ?? "")(state, context));
}

export function TwoEditors({ workspace, id }: { workspace: Workspace; id: number }) {
  const [first, second] = workspace.clerks.map(({ caller }) => caller.actor) as [string, string];
  const names: [string, string] = first === second ? [`${first} on the left`, `${first} on the right`] : [first, second];
  const log = useRequestLog(workspace, id);
  const [a, loadingA] = useEditor(workspace, 0, "order", id);
  const [b, loadingB] = useEditor(workspace, 1, "order", id);
  const typeEdits = (collide: boolean): void => {
    if (!a || !b) return;
    stage(a, "/note", ["Call before delivery", "Deliver on Monday"]);
    if (collide) stage(b, "/note", ["Leave at the door", "Hold for collection"]);
    else stage(b, "/shipping", [800, 1200].map((units) => numbers.amount(units, "USD")));
  };
  return (
    <div class="demo">
      <div class="title-bar">
        <PageTitle>Two editors, one order</PageTitle>
        <div class="actions">
          <Button onPress={() => { typeEdits(false); }}>Type edits that merge</Button>
          <Button onPress={() => { typeEdits(true); }}>Type edits that collide</Button>
        </div>
      </div>
      <Primer />
      <p class="notice info guide" role="status">{a && b ? lesson([{ name: names[0], state: a.state.value }, { name: names[1], state: b.state.value }]) : "Loading…"}</p>
      {([[a, loadingA], [b, loadingB]] as const).map(([editor, loading], seat) => (
        <section key={seat} class={`pane clerk-${seat}`} aria-label={names[seat]}>
          <h2 class="clerk">{names[seat]}</h2>
          {editor ? <EditorView editor={editor} Form={PaneForm} /> : <Failure loading={loading} />}
        </section>
      ))}
      <section class="card">
        <h2>Requests, newest first</h2>
        <Table class="requests" columns={["Clerk", "Request", "If-Match", "Answer", "ETag of the answer"]} rows={log.map(({ key, seat, method, path, ifMatch, status, etag }) => ({
          key,
          cells: [
            <span class={`clerk clerk-${seat}`}>{names[seat]}</span>, <code>{method} {path}</code>, <code>{ifMatch ?? "–"}</code>,
            <span class={`badge ${status < 400 ? "good" : "bad"}`}>{status}</span>, <code>{etag ?? "–"}</code>,
          ],
        }))} />
      </section>
    </div>
  );
}

/** Keeps the clerks' last loads and writes, and leaves out their background work. */
function useRequestLog({ clerks }: Workspace, id: number) {
  const [log, setLog] = useState<(Exchange & { key: string; seat: number })[]>([]);
  const add = useCallback((seat: number, exchange: Exchange) => {
    const background = exchange.method === "GET" ? exchange.path !== `/orders/${id}` : exchange.path.endsWith("/renew");
    if (!background) setLog((earlier) => [{ ...exchange, seat, key: uuid() }, ...earlier.slice(0, 11)]);
  }, [id]);
  useLayoutEffect(() => {
    for (const [seat, clerk] of clerks.entries()) clerk.onExchange = (exchange) => { add(seat, exchange); };
    return () => { for (const clerk of clerks) clerk.onExchange = undefined; };
  }, [clerks, add]);
  return log;
}
