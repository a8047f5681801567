// Everything that an editor says about what has happened. A notice is there exactly as long as the state that it describes.
import type { Schemas } from "@orderlock/sdk";
import { isEdited } from "../form/draft.js";
import { kindOf, nameOf } from "../form/shapes.js";
import { memberLabel } from "../text/changes.js";
import { capital, clock, listOf } from "../text/words.js";
import { openAction } from "./acting.js";
import { actions } from "./actions.js";
import { dismissNews, dismissOutcome, showLatest } from "./edits.js";
import { releaseLease, takeLease } from "./lease-writes.js";
import { beActive, dismissLease, endOf, leaseStanding } from "./lease.js";
import { review } from "./merging.js";
import { copyToNew, explain, type NextStep } from "./refusals.js";
import { type EditorState, isStale, type Outcome } from "./state.js";
import { askAgain, canResend, giveUp, stopAsking } from "./writes.js";

type Caller = Schemas["Caller"];

export interface Notice {
  /** A state has at most one notice about each. */
  about: "write" | "outcome" | "deletion" | "connection" | "lease" | "others" | "news" | "draft";
  tone: "good" | "info" | "warn" | "bad";
  text: string;
  steps: NextStep[];
}

const notice = (about: Notice["about"], tone: Notice["tone"], text: string, ...steps: NextStep[]): Notice => ({ about, tone, text, steps });

export function noticesOf(state: EditorState, caller: Caller): Notice[] {
  const all = [ofWrite(state, caller), ofOutcome(state), ofDeletion(state, caller), ofConnection(state), ofLease(state, caller), ofOthers(state, caller), ofNews(state)];
  return all.filter((each) => each !== undefined);
}

/** What is still to be told of an editor that is not on screen. */
export function awayNotice(state: EditorState, caller: Caller): Notice | undefined {
  const subject = capital(nameOf(state.latest));
  const pending = ofWrite(state, caller);
  if (pending) return { ...pending, text: `${subject}: ${pending.text}` };
  const { outcome } = state;
  const dismiss = { label: "Dismiss", transition: dismissOutcome };
  if (outcome?.is === "done" && outcome.altered?.length) return notice("outcome", "warn", `${subject}: ${capital(outcome.what)} was not stored as you sent it.`, dismiss);
  if (outcome?.is === "done") return notice("outcome", "good", `${subject}: ${outcome.done}.`, dismiss);
  if (outcome) return notice("outcome", "bad", `${subject}: ${capital(outcome.what)} was refused, and nothing was stored.`, dismiss);
  return !state.write && (isEdited(state.draft) || state.action) ? notice("draft", "info", `${subject} has typing that is not saved.`) : undefined;
}

function ofWrite({ write, now }: EditorState, caller: Caller): Notice | undefined {
  if (write?.status === "doubted") {
    return notice("write", "warn", `It is not yet known whether ${write.what} went through. The console keeps asking, and will tell you.`,
      { label: "Stop asking", transition: stopAsking });
  }
  if (write?.status !== "stopped") return undefined;
  const again = canResend(write, { now, caller }) ? [{ label: "Ask again", transition: askAgain }] : [];
  const where = write.request.op === "create" ? "the list" : "the history";
  return notice("write", "bad", `It is not known whether ${write.what} went through. Look at ${where} before you enter it again.`,
    ...again, { label: "I have looked", transition: giveUp });
}

function ofOutcome(state: EditorState): Notice | undefined {
  const { outcome, latest, deleted } = state;
  if (outcome?.is === "refused") return ofRefusal(outcome, state);
  if (!outcome || (deleted && outcome.done === "Deleted")) return undefined;
  const { version, what, done, altered = [] } = outcome;
  if (altered.length > 0) {
    return notice("outcome", "warn", `${capital(what)} was accepted, but a rule in the database stored something else for ${listOf(altered, 4)}. Check what the ${kindOf(latest)} now holds.`);
  }
  if (version !== undefined && latest.version === version && isStale(state)) {
    return notice("outcome", "info", `${capital(what)} went into version ${version}. What you have typed since then has yet to be merged with it.`);
  }
  if (version !== undefined && (deleted || latest.version > version)) {
    return notice("outcome", "info", `${capital(what)} went into version ${version}. The ${kindOf(latest)} has ${deleted ? "been deleted" : "changed"} since.`);
  }
  const unsaved = version !== undefined && isEdited(state.draft) ? " The form has other typing, which is not saved yet." : "";
  return notice("outcome", "good", `${done}${done === "Saved" ? ` as version ${version ?? ""}` : ""}.${unsaved}`);
}

function ofRefusal({ what, of, refusal, faults }: Extract<Outcome, { is: "refused" }>, state: EditorState): Notice | undefined {
  // A payment that "did not go through" would sound like a declined card.
  const recording = of === "action" && state.action && actions[state.action.name].offered;
  const failed = `${capital(what)} ${of === "draft" ? "was not saved" : recording ? "was not recorded" : "did not go through"}.`;
  const kind = kindOf(state.latest);
  if (refusal.code === "locked" && state.others.length === 0) {
    return notice("outcome", "info", `The lease that held up ${what} has ended, so you can try again.`, { label: "Dismiss", transition: dismissOutcome });
  }
  if (refusal.code === "version_conflict" || refusal.code === "merge_conflict") {
    if (state.action?.conflicts) return notice("outcome", "warn", `${failed} A later edit changed the same thing, so choose which to keep.`);
    const next = state.merging
      ? `Your typing${Object.keys(state.merging.choices).length > 0 ? " and your choices are" : " is"} kept.`
      : "Look at it as it is now, and decide again.";
    return notice("outcome", "warn", `${failed} The ${kind} had changed since you looked. ${next}`);
  }
  const { text, steps } = explain(refusal, state, faults);
  return notice("outcome", "bad", `${failed} ${text}`, ...steps);
}

function ofDeletion({ deleted, draft, latest }: EditorState, caller: Caller): Notice | undefined {
  if (!deleted) return undefined;
  const kind = kindOf(latest);
  const text = deleted.by === undefined ? `This ${kind} no longer exists.` : `${deleted.by} deleted this ${kind}.`;
  const copy = caller.role === "reader" ? [] : [{ label: `Copy it to a new ${kind}`, transition: copyToNew }];
  return notice("deletion", "bad", `${text}${isEdited(draft) ? " Your typing is still here, but cannot be saved to it." : ""}`, ...copy);
}

function ofConnection({ connected }: EditorState): Notice | undefined {
  return connected ? undefined : notice("connection", "warn", "The server is not answering, so you will not hear of others' changes. Your typing is kept, and the console keeps trying.");
}

function ofLease(state: EditorState, caller: Caller): Notice | undefined {
  const { lease } = state;
  if (!lease) return undefined;
  if (lease.is === "ended") {
    return notice("lease", "warn", endText(lease.how, caller),
      ...(state.others.length > 0 ? [] : [{ label: "Take it again", transition: takeLease }]), { label: "Dismiss", transition: dismissLease });
  }
  const release = { label: "Release lease", transition: releaseLease };
  switch (leaseStanding(state)) {
    case "held":
      return notice("lease", "info", "You hold the lease, so nobody else can save. It renews while you work.", release);
    case "ending":
      return notice("lease", "warn", `Your lease ends at ${clock(endOf(lease))} unless you go on working.`, { label: "Keep it", transition: beActive }, release);
    default:
      return notice("lease", "warn", "Checking whether you still hold the lease.");
  }
}

function endText(how: Schemas["LeaseEvent"] | undefined, { actor }: Caller): string {
  if (!how) return "Your lease has ended.";
  if (how.action === "expired") return `Your lease ran out at ${clock(how.at)}, because it was not renewed.`;
  if (how.action === "released" && how.actor === actor) return `Your lease was released at ${clock(how.at)}, from another tab or program of yours.`;
  return `${how.actor} ended your lease at ${clock(how.at)}.`;
}

function ofOthers({ others, latest, connected }: EditorState, caller: Caller): Notice | undefined {
  const [first] = others;
  if (!first || !connected) return undefined;
  const holders = listOf(others.map(({ holder }) => (holder === caller.actor ? `${holder} (in another tab or program)` : holder)), 3);
  const until = clock(Math.max(...others.map(({ expires_at }) => Date.parse(expires_at))));
  const effect = first.mode === "exclusive" ? `you can neither save nor see changes to the ${kindOf(latest)}` : "you cannot save";
  const endable = others.find(({ holder }) => caller.role === "admin" || (caller.role === "writer" && holder === caller.actor));
  return notice("others", "warn", `Leased by ${holders} until ${until}, unless it is renewed. Until then ${effect}.`,
    ...(endable ? [{ label: "End the lease", transition: openAction("endLease", { target: String(endable.id) }) }] : []));
}

/** Names everyone who has saved after a version, and what they changed. */
export function changedSince({ revisions, latest }: EditorState, version: number): { who: string; what: string } {
  const later = revisions.filter((revision) => revision.version > version).toReversed();
  const authors = [...later.map(({ modified_by }) => modified_by), latest.modified_by];
  const unlisted = later.length > 0 && later[0]?.version !== version + 1;
  return {
    who: listOf(unlisted ? [...authors, "others"] : authors),
    what: listOf(later.flatMap(({ paths }) => paths.map((path) => memberLabel(path, latest))), 4) || `the ${kindOf(latest)}`,
  };
}

function ofNews(state: EditorState): Notice | undefined {
  const { draft, latest, seen, write } = state;
  // Among the news may be the very write that is in doubt. And the conflict's panel tells the news itself.
  if (state.deleted || (write && write.status !== "stopped") || state.merging) return undefined;
  if (isStale(state)) {
    const { who, what } = changedSince(state, draft.base.version);
    const next = isEdited(draft) ? { label: "Compare with my edits", transition: review } : { label: "Show it", transition: showLatest };
    return notice("news", "warn", `${who} changed ${what}. That is version ${latest.version}, and you are looking at version ${draft.base.version}.`, next);
  }
  if (latest.version === seen) return undefined;
  const { who, what } = changedSince(state, seen);
  return notice("news", "info", `${who} changed ${what}. You are looking at their version, ${latest.version}.`, { label: "Dismiss", transition: dismissNews });
}
