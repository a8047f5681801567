import { discard } from "../editor/edits.js";
import { choose, isOutdated, sideOf } from "../editor/merging.js";
import { changedSince } from "../editor/notices.js";
import { explain, settingOf } from "../editor/refusals.js";
import { type EditorState, freshCheck } from "../editor/state.js";
import { save } from "../editor/writes.js";
import { readDraft } from "../form/patch.js";
import { type Doc, storedCurrency } from "../form/shapes.js";
import { Choice } from "./choice.js";
import { Button, Panel } from "./controls.js";
import { Revisions } from "./history.js";
import { NoticeView } from "./notices.js";
import type { FormProps } from "./form.js";
import { usePage } from "./pages.js";

const revisionsShown = 10;

export function ConflictPanel({ state, binding, apply }: FormProps) {
  const { draft, latest, check, merging, write, deleted } = state;
  const conflicts = check?.conflicts ?? [];
  const { shown, pager } = usePage(conflicts, "collisions", conflicts.findIndex(({ path }) => binding.focus === `choice${path}`));
  const later = state.revisions.filter(({ version }) => version > draft.base.version && version <= latest.version);
  const inCurrencyOf = (doc: Doc) => ({ ...settingOf(state), currency: storedCurrency(doc) });
  const settings = { base: inCurrencyOf(draft.base), theirs: inCurrencyOf(check?.theirs ?? latest), yours: { ...settingOf(state), currency: binding.currency } };
  const refusal = freshCheck(state)?.refusal;
  const obstacle = refusal && explain(refusal, state);

  return (
    <Panel class="conflict" title={`${changedSince(state, draft.base.version).who} saved first`}>
      <p role="status">{standing(state)}</p>
      {!deleted && shown.map((conflict) => {
        const impossible = check?.impossible[conflict.path];
        return (
          <Choice key={conflict.path} conflict={conflict} settings={settings} binding={binding} disabled={write !== undefined}
            titles={{ base: `Before (version ${draft.base.version})`, theirs: `Theirs${conflict.modified_by ? ` (${conflict.modified_by})` : ""}`, yours: "Yours" }}
            side={sideOf(conflict, merging?.choices, check?.impossible)}
            impossible={impossible && explain(impossible, state).text}
            fault={isOutdated(conflict, state) ? "One of these has changed since you chose, so choose again." : binding.faults[`choice${conflict.path}`]}
            choose={(side) => { apply(choose(conflict, side)); }} />
        );
      })}
      {pager}
      {obstacle && !deleted && <NoticeView notice={{ ...obstacle, tone: "bad" }} apply={apply} />}
      <div class="actions">
        <Button kind="primary" inactive={write !== undefined || deleted !== undefined} onPress={() => { apply(save()); }}>
          {conflicts.length > 0 ? "Save with these choices" : "Merge and save"}
        </Button>
        <Button inactive={write !== undefined} onPress={() => { apply(discard); }}>Discard my edits</Button>
      </div>
      <details open={conflicts.length === 0}>
        <summary>What has changed since version {draft.base.version}</summary>
        <Revisions revisions={later.slice(0, revisionsShown)} doc={latest} />
        {later.length > revisionsShown && <p class="muted">The history has the earlier changes.</p>}
      </details>
    </Panel>
  );
}

function standing(state: EditorState): string {
  const { check, latest } = state;
  if (state.deleted) return "It has been deleted since, so there is nothing left to merge with.";
  if (Object.keys(readDraft(state.draft).faults).length > 0) return "Your edits can be compared with theirs once every field can be read.";
  if (!freshCheck(state) && (state.others.length > 0 || !state.connected)) return `Your edits cannot be compared with version ${latest.version} just now.`;
  if (!check || (!freshCheck(state) && check.conflicts.length === 0)) return `Comparing your edits with version ${latest.version}.`;
  if (check.conflicts.length > 0) return `Nothing is lost. Choose what to keep where your edits collide with version ${check.theirs.version}. The others are merged.`;
  return check.refusal ? `Your edits do not fit version ${latest.version} as they are.` : `Your edits do not collide with version ${latest.version}, so both can be kept.`;
}
