import { type EditorState, isStale } from "../editor/state.js";
import { isEdited } from "../form/draft.js";

export interface Pupil {
  name: string;
  state: EditorState;
}

/** Says what the two editors' states show about ETag and If-Match, and what to try next. */
export function lesson([a, b]: [Pupil, Pupil]): string {
  const find = (test: (state: EditorState) => unknown): [Pupil, Pupil] | [] => (test(a.state) ? [a, b] : test(b.state) ? [b, a] : []);
  const tag = ({ state }: Pupil): string => `the version with the ETag ${state.draft.base.etag}`;

  if (a.state.deleted ?? b.state.deleted) return "The order has been deleted. Choose Two editors above to start again.";

  const [waiting] = find(({ write }) => write && write.status !== "sending");
  if (waiting) return `${waiting.name} has had no answer. Sending the request again is safe: the server applies it at most once.`;

  const [blocked] = find(({ outcome, others }) => outcome?.is === "refused" && outcome.refusal.code === "locked" && others.length > 0);
  if (blocked) return `The server answered ${blocked.name} with 423 Locked. A lease keeps others from saving at all, so there can be no conflict. Release it, and save again.`;

  const [refused] = find(({ merging }) => merging);
  if (refused) {
    return `${refused.name} edited ${tag(refused)}, but the order now has ${refused.state.latest.etag}. A save with the old one as If-Match gets 412 Precondition Failed, and overwrites nothing. The panel in that pane combines both clerks' edits, and asks where they collide.`;
  }

  const [behind] = find((state) => isStale(state) && isEdited(state.draft));
  if (behind) return `The order has a new ETag, ${behind.state.latest.etag}, but ${behind.name} is still editing ${tag(behind)}. Save as ${behind.name}, and see the server notice.`;

  const [holder, other] = find(({ lease }) => lease?.is === "held");
  if (holder && other) return `${holder.name} holds a lease. Type and save as ${other.name}, and see the server refuse it.`;

  if (isEdited(a.state.draft) && isEdited(b.state.draft)) return `Both clerks have edited ${tag(a)}, and each will send that ETag as If-Match. Save as ${a.name} first.`;

  const [typing, idle] = find(({ draft }) => isEdited(draft));
  if (typing && idle) return `${typing.name} is editing ${tag(typing)}. Before you save, type something as ${idle.name} too.`;

  if (tag(a) !== tag(b)) return "One clerk has not loaded the newest version yet.";
  const start = `Both clerks hold version ${a.state.draft.base.version}, whose ETag is ${a.state.draft.base.etag}.`;
  return a.state.draft.base.version === 1 ? `${start} Type on both sides, or press one of the buttons.` : `${start} Try other edits, or take a lease on one side: that reserves the order, so that nobody else can save.`;
}
