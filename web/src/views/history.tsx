import type { Schemas } from "@orderlock/sdk";
import type { ComponentChildren } from "preact";
import { useCallback, useState } from "preact/hooks";
import { openAction } from "../editor/acting.js";
import type { Transition } from "../editor/state.js";
import type { Members } from "../form/draft.js";
import { type Doc, kindOf, storedCurrency } from "../form/shapes.js";
import { type Clerk, collectionOf, take } from "../session/clerk.js";
import { pathLabel, type Setting, valueText } from "../text/changes.js";
import { capital, when } from "../text/words.js";
import { Button } from "./controls.js";
import { Failure, useLoad } from "./load.js";

type Revision = Schemas["Revision"];

const pageSize = 10;
const changesAtFirst = 8;

/** Lists revisions, newest first, with the values before and after. `doc` is the version of the newest. */
export function Revisions({ revisions, doc, button }: { revisions: Revision[]; doc: Doc; button?: (revision: Revision) => ComponentChildren }) {
  const rows = new Map(revisions.flatMap(({ changes = [] }) => changes.map(({ path, from, to }) => [path, (from ?? to) as Members] as const)));
  // An amount is in the currency of its own day.
  const currencyAfter = (version: number): string => {
    const later = revisions.findLast((revision) => revision.version > version && revision.paths.includes("/currency"));
    return (later?.changes?.find(({ path }) => path === "/currency")?.from as string | undefined) ?? storedCurrency(doc);
  };
  const setting = (version: number): Setting => ({ doc, currency: currencyAfter(version), otherRow: (path) => rows.get(path) });
  return (
    <ol class="entries">
      {revisions.map((revision) => {
        const { version, action, modified_by, modified_via, modified_at } = revision;
        return (
          <li key={version}>
            <div class="with-button">
              <div>
                <strong>Version {version}{action !== "updated" && ` · ${capital(action)}`}</strong>
                <p class="muted">{modified_by}{modified_via && `, through ${modified_via}`} · {when(modified_at)}</p>
              </div>
              {button?.(revision)}
            </div>
            {action === "updated" && revision.changes?.length === 0 && <p class="muted">It has no values to show, as after an erasure of personal data.</p>}
            <Changes changes={revision.changes ?? []} before={setting(version - 1)} after={setting(version)} />
          </li>
        );
      })}
    </ol>
  );
}

function Changes({ changes, before, after }: { changes: Schemas["RevisionChange"][]; before: Setting; after: Setting }) {
  const [all, setAll] = useState(false);
  if (changes.length === 0) return null;
  return (
    <ul class="differences">
      {(all ? changes : changes.slice(0, changesAtFirst)).map(({ path, from, to }) => (
        <li key={path}>
          <span class="muted">{pathLabel(path, after)}: </span>
          {from !== null && <><del class="value">{valueText(path, from, before)}</del> to </>}
          <ins class="value">{to === null && from !== null ? "(removed)" : valueText(path, to, after)}</ins>
        </li>
      ))}
      {changes.length > changesAtFirst && (
        <li><Button kind="quiet" onPress={() => { setAll(!all); }}>{all ? "Show fewer" : `Show all ${changes.length} changes`}</Button></li>
      )}
    </ul>
  );
}

/** Payments are never taken back, and a step of the status only by an admin. */
function canUndo({ paths, changes = [] }: Revision, { role }: Schemas["Caller"]): boolean {
  return changes.length > 0 && !paths.some((path) => path.startsWith("/payments") || (path === "/status" && role !== "admin"));
}

export function History({ clerk, doc, deleted, apply }: { clerk: Clerk; doc: Doc; deleted: boolean; apply?: (transition: Transition) => void }) {
  const [count, setCount] = useState(pageSize);
  const loading = useLoad(useCallback(async (signal: AbortSignal) => {
    const all = collectionOf(clerk.sdk, kindOf(doc)).revisions(doc.id, { sort: "desc", include: "changes", limit: Math.min(count, 500) }, { signal });
    return { doc, revisions: (await take(all, count)).filter(({ version }) => deleted || version <= doc.version) };
  }, [clerk, doc, deleted, count]));
  const { revisions = [], doc: newest = doc } = loading.value ?? {};
  const undo = (revision: Revision) => apply && canUndo(revision, clerk.caller) && (
    <Button label={`Undo version ${revision.version}`} onPress={() => { apply(openAction("undo", { target: String(revision.version) })); }}>Undo</Button>
  );
  return (
    <section class="card history" aria-busy={loading.pending}>
      <h2>History</h2>
      <Revisions revisions={revisions} doc={newest} button={undo} />
      <Failure loading={loading} />
      {(revisions.at(-1)?.version ?? 1) > 1 && <Button onPress={() => { setCount(count * 3); }}>Show earlier versions</Button>}
    </section>
  );
}
