import type { Kind } from "@orderlock/sdk";
import { useCallback, useLayoutEffect, useRef } from "preact/hooks";
import type { Editor } from "../editor/editor.js";
import { lastVersion } from "../editor/look.js";
import { isRefusal } from "../editor/errors.js";
import { blankCustomer, blankOrder, type Doc, pathOf } from "../form/shapes.js";
import { type Clerk, collectionOf, take } from "../session/clerk.js";
import type { Seat, Workspace } from "../session/workspace.js";
import { capital } from "../text/words.js";
import { PageTitle } from "./controls.js";
import { EditorView } from "./editor-view.js";
import { Failure, type Loading, useLoad } from "./load.js";
import { replaceRoute } from "./route.js";

/** A new order starts in the currency of the last one. */
async function blank({ sdk }: Clerk, kind: Kind, signal: AbortSignal): Promise<Doc> {
  if (kind === "customer") return blankCustomer;
  const [last] = await take(sdk.orders.list({ sort: "desc", limit: 1 }, { signal }), 1);
  return blankOrder(last?.currency ?? "USD");
}

/** Returns the workspace's editor of an order or customer, and loads it if there is none. The id 0 is for a new one. */
export function useEditor(workspace: Workspace, seat: Seat, kind: Kind, id: number): [Editor | undefined, Loading<unknown>] {
  const loading = useLoad(useCallback(async (signal: AbortSignal) => {
    if (workspace.find(seat, kind, id)) return;
    const clerk = workspace.clerks[seat];
    const all = collectionOf(clerk.sdk, kind);
    const [doc, deleted] = await (id ? all.get(id, { signal }).then(({ value }) => value) : blank(clerk, kind, signal)).then(
      (value) => [value] as const,
      async (error: unknown) => {
        if (!isRefusal(error, "deleted")) throw error;
        return [await lastVersion(all, id, signal), { by: error.problem?.modified_by }] as const;
      });
    if (!signal.aborted) workspace.open(seat, doc, deleted);
  }, [workspace, seat, kind, id]));
  // An editor stays on screen when it creates or copies its order, and so gets another id.
  const last = useRef<{ editor?: Editor; page: string }>(undefined);
  const page = `${kind} ${id}`;
  last.current = { page, editor: (last.current?.page === page ? last.current.editor : undefined) ?? workspace.find(seat, kind, id) };
  return [last.current.editor, loading];
}

export function EditorPage({ workspace, kind, id }: { workspace: Workspace; kind: Kind; id: number }) {
  const [editor, loading] = useEditor(workspace, 0, kind, id);
  const doc = editor?.state.value.latest;
  useLayoutEffect(() => {
    if (doc && doc.id !== id) replaceRoute(pathOf(doc));
  }, [doc, id]);
  if (editor) return <EditorView key={editor.id} editor={editor} />;
  return (
    <>
      <div class="title-bar"><PageTitle>{id ? `${capital(kind)} ${id}` : `New ${kind}`}</PageTitle></div>
      {loading.error === undefined ? <p class="muted loading">Loading…</p> : <Failure loading={loading} />}
    </>
  );
}
