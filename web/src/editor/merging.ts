// The conflict and its choices. The conflicts are always the server's, from a dry run of the draft as it stands.
import type { Choices, Schemas } from "@orderlock/sdk";
import { isEdited } from "../form/draft.js";
import { changesTotals, readDraft } from "../form/patch.js";
import { outcomeAfterEditing } from "./edits.js";
import { type Check, type EditorState, freshCheck, isStale, type Merging, type Outcome, type Transition } from "./state.js";

type Conflict = Schemas["Conflict"];

const valuesOf = ({ theirs, yours }: Conflict): string => JSON.stringify([theirs, yours]);

/** A choice holds for as long as the two values are those between which it was made. */
export function sideOf(conflict: Conflict, choices: Merging["choices"] = {}, impossible: Check["impossible"] = {}): Schemas["Side"] | undefined {
  const choice = choices[conflict.path];
  return choice?.between === valuesOf(conflict) && !(choice.side === "yours" && conflict.path in impossible) ? choice.side : undefined;
}

/** Whether the person chose here, and one of the values has changed since. */
export function isOutdated(conflict: Conflict, { merging }: EditorState): boolean {
  const choice = merging?.choices[conflict.path];
  return choice !== undefined && choice.between !== valuesOf(conflict);
}

export const unchosen = ({ check, merging }: EditorState): Conflict[] => check?.conflicts.filter((conflict) => !sideOf(conflict, merging?.choices, check.impossible)) ?? [];

export const isChecked = (state: EditorState): boolean => freshCheck(state) !== undefined;

/** The choices to send. Without conflicts there are none, and the merge may go onto any version. */
export function choicesOf({ check, merging }: EditorState): Choices | undefined {
  if (!check || check.conflicts.length === 0) return undefined;
  return { on: check.theirs.etag, resolutions: Object.fromEntries(check.conflicts.map((conflict) => [conflict.path, sideOf(conflict, merging?.choices) ?? "theirs"])) };
}

export const review: Transition = (state) => (isStale(state) && !state.write ? { ...state, merging: state.merging ?? { choices: {} } } : state);

export const choose = (conflict: Conflict, side: Schemas["Side"]): Transition => (state) => {
  if (!state.merging || state.write) return state;
  const choices = { ...state.merging.choices, [conflict.path]: { side, between: valuesOf(conflict) } };
  return { ...state, merging: { choices }, outcome: outcomeAfterEditing(state.outcome, `choice${conflict.path}`) };
};

/** Whether the draft was refused by a rule that a dry run applies too, so that one can tell when the refusal no longer holds. */
function isRefusedByRule(outcome: Outcome | undefined): outcome is Extract<Outcome, { is: "refused" }> {
  return outcome?.is === "refused" && outcome.of === "draft" && outcome.refusal.rule !== undefined && outcome.refusal.rule !== "database_rule";
}

export function needsCheck(state: EditorState): boolean {
  const { draft, merging } = state;
  if (!state.onScreen || !state.connected || state.write || state.deleted || state.others.length > 0 || !isEdited(draft)) return false;
  if (isChecked(state) && state.check?.merging === merging?.choices) return false;
  const wanted = merging !== undefined || changesTotals(draft) || (isRefusedByRule(state.outcome) && draft.base.id !== 0);
  return wanted && Object.keys(readDraft(draft).faults).length === 0;
}

export const checked = (check: Check): Transition => (state) => {
  if (check.draft !== state.draft || check.latest !== state.latest) return state;
  const { outcome } = state;
  if (!isRefusedByRule(outcome)) return { ...state, check };
  const { refusal } = check;
  return { ...state, check, outcome: refusal && refusal.rule === outcome.refusal.rule ? { ...outcome, refusal } : undefined };
};

/** A Save that was waiting for a check must not go ahead by surprise, much later. */
export const unqueue: Transition = (state) => (state.merging?.queued ? { ...state, merging: { choices: state.merging.choices } } : state);
