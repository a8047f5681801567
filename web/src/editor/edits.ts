// The transitions of typing, and of coming and going.
import { type Draft, draftOf, isEdited, isWithin, noEdits, rebase, tidy } from "../form/draft.js";
import { shapeOf } from "../form/shapes.js";
import { type Context, type EditorState, hasWork, isLocked, isStale, type Outcome, type Transition } from "./state.js";

/** Makes a transition, and then what follows from it. Every change of state goes through here. */
export function advance(state: EditorState, transition: Transition, context: Context): EditorState {
  const next = transition(state, context);
  if (next.write || isEdited(next.draft)) return next;
  // With no edits there is nothing to merge, to check or to refuse.
  const refusedEdits = next.outcome?.is === "refused" && next.outcome.of === "draft" && next.latest.id !== 0;
  const settled = next.merging || next.check || refusedEdits ? { ...next, merging: undefined, check: undefined, outcome: refusedEdits ? undefined : next.outcome } : next;
  // An action is decided on the version that the person saw, so that one stays.
  return isStale(settled) && !settled.action && !settled.inField ? { ...settled, draft: draftOf(settled.latest) } : settled;
}

/** Drops a success, which no longer describes the form, and the faults at or under a path. */
export function outcomeAfterEditing(outcome: Outcome | undefined, path: string): Outcome | undefined {
  if (outcome?.is !== "refused") return undefined;
  const faults = Object.entries(outcome.faults).filter(([at]) => !isWithin(at, path));
  return faults.length === 0 && Object.keys(outcome.faults).length > 0 ? undefined : { ...outcome, faults: Object.fromEntries(faults) };
}

/** Closes the action's panel, and with it any refusal of that action. */
export function withoutAction(state: EditorState): EditorState {
  return { ...state, action: undefined, outcome: state.outcome?.is === "refused" && state.outcome.of === "action" ? undefined : state.outcome };
}

function edit(state: EditorState, path: string, edits: Partial<Draft>): EditorState {
  if (isLocked(state)) return state;
  const draft = { ...state.draft, ...edits };
  return {
    ...state,
    // Text that equals the base still undoes what a write in flight is saving.
    draft: state.write ? draft : tidy(draft),
    outcome: outcomeAfterEditing(state.outcome, path),
    merging: state.merging && { choices: state.merging.choices },
  };
}

export const type = (path: string, text: string): Transition => (state) => edit(state, path, { typed: { ...state.draft.typed, [path]: text } });

export const addRow: Transition = (state, { id }) => {
  const { name, fields } = shapeOf(state.draft.base).list;
  const row = `/${name}/${id}`;
  return { ...edit(state, row, { added: [...state.draft.added, row] }), focus: `${row}/${Object.keys(fields)[0] ?? ""}` };
};

export const removeRow = (row: string): Transition => (state) => edit(state, row, { removed: [...state.draft.removed, row] });

/** Takes back the edits at and under a path. */
export const takeBack = (path: string): Transition => (state) => {
  if (state.write) return state;
  const { typed, added, removed } = state.draft;
  const stays = (at: string): boolean => !isWithin(at, path);
  return edit(withoutAction(state), path, {
    typed: Object.fromEntries(Object.entries(typed).filter(([at]) => stays(at))), added: added.filter(stays), removed: removed.filter(stays),
  });
};

export const discard: Transition = (state) => (state.write ? state : { ...state, draft: draftOf(state.latest), outcome: undefined });

/** Shows the newest version, under any edits. With edits, this is for a base that can no longer be merged from. */
export const showLatest: Transition = (state) => (
  state.write ? state : { ...state, draft: rebase(state.draft, state.latest, noEdits), merging: undefined, outcome: undefined });

export const moveCursor = (inField: boolean): Transition => (state) => (state.inField === inField ? state : { ...state, inField });

export const goTo = (path: string): Transition => (state) => (state.write ? state : { ...withoutAction(state), focus: path });

export const focused: Transition = (state) => ({ ...state, focus: undefined });

export const dismissOutcome: Transition = (state) => ({ ...state, outcome: undefined });

export const dismissNews: Transition = (state) => (
  { ...state, seen: state.draft.base.version, revisions: state.revisions.filter(({ version }) => version > state.draft.base.version) });

export const enter: Transition = (state) => ({ ...state, onScreen: true });

/** What the person has had on screen is not told again elsewhere. */
export const leave: Transition = (state, context) => ({
  ...dismissNews(state, context),
  onScreen: false,
  inField: false,
  outcome: undefined,
  merging: state.merging && { choices: state.merging.choices },
  action: hasWork(state) ? state.action : undefined,
  lease: state.lease?.is === "held" ? state.lease : undefined,
});
