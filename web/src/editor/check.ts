// Asks the server what it would make of a draft: its totals, its conflicts, and the rules that it breaks. Nothing is written.
import { ConflictError, type Order, OrderlockError, type Schemas } from "@orderlock/sdk";
import { rowPaths } from "../form/draft.js";
import { readDraft } from "../form/patch.js";
import { type Doc, isOrder, kindOf } from "../form/shapes.js";
import { type Clerk, collectionOf } from "../session/clerk.js";
import { isRefusal, refusalOf } from "./errors.js";
import { sideOf } from "./merging.js";
import { type Check, type EditorState, leaseTokenOf, pricesOf, type Refusal } from "./state.js";

/** Past this many conflicts, a side that cannot be kept is found out on saving. */
const mostProbes = 50;

type Verdict = Pick<Check, "refusal" | "priced">;

export async function check(clerk: Clerk, state: EditorState, signal: AbortSignal): Promise<Check> {
  const { draft, latest, merging } = state;
  const asked = { draft, latest, merging: merging?.choices, theirs: latest, conflicts: [], impossible: {} };
  const { patch } = readDraft(draft);
  if (!draft.base.id) return { ...asked, ...(await judge((allow) => priceNew(clerk, state, allow, signal))) };

  const all = collectionOf(clerk.sdk, kindOf(latest));
  const leaseToken = leaseTokenOf(state);
  const base = (leaseToken === undefined ? all : all.under(leaseToken)).at(latest.id, draft.base.etag);
  const price = (doc: Doc) => (isOrder(doc) ? pricesOf(doc) : undefined);
  try {
    return { ...asked, ...(await judge(async (allowRefundDue) => price(await base.preview(patch, { allowRefundDue, signal })))) };
  } catch (error) {
    if (!(error instanceof ConflictError)) throw error;
    const { conflicts, current, code } = error as ConflictError;
    if (code === "version_conflict") return { ...asked, refusal: refusalOf(error) };
    if (!merging) return { ...asked, conflicts, theirs: current.value };

    const keeping = (yours: (conflict: Schemas["Conflict"]) => boolean): Promise<Verdict> => {
      const resolutions = Object.fromEntries(conflicts.map((conflict) => [conflict.path, yours(conflict) ? "yours" : "theirs"] as const));
      return judge(async (allowRefundDue) => price(await base.preview(patch, { allowRefundDue, signal, choices: { on: current.etag, resolutions } })));
    };
    const impossible = await findImpossible(conflicts, keeping);
    const sides = conflicts.map((conflict) => sideOf(conflict, merging.choices, impossible));
    const verdict = await keeping((conflict) => sideOf(conflict, merging.choices, impossible) === "yours");
    return { ...asked, conflicts, theirs: current.value, impossible, ...(sides.includes(undefined) ? {} : verdict) };
  }
}

/** A draft that leaves a refund due is refused, but has totals all the same. */
async function judge(preview: (allowRefundDue: boolean) => Promise<Check["priced"]>): Promise<Verdict> {
  try {
    return { priced: await preview(false) };
  } catch (error) {
    if (!isRefusal(error, "rule_violation", "invalid", "duplicate", "too_large")) throw error;
    return { refusal: refusalOf(error), priced: canBeWaived(error) ? await preview(true).catch(noTotals) : undefined };
  }
}

const canBeWaived = ({ rule }: Pick<Refusal, "rule">): boolean => rule === "negative_balance" || rule === "refund_before_cancelling";

function noTotals(error: unknown): undefined {
  if (!(error instanceof OrderlockError)) throw error;
}

/** Finds each conflict at which keeping "yours" breaks a rule that keeping "theirs" everywhere does not. */
async function findImpossible(conflicts: Schemas["Conflict"][], keeping: (yours: (conflict: Schemas["Conflict"]) => boolean) => Promise<Verdict>): Promise<Check["impossible"]> {
  const broken = ({ refusal }: Verdict): Refusal | undefined => (refusal?.rule !== undefined && !canBeWaived(refusal) ? refusal : undefined);
  if (!broken(await keeping(() => true))) return {};
  const anyway = broken(await keeping(() => false));
  const found = await Promise.all(conflicts.slice(0, mostProbes).map(async (conflict) => {
    const refusal = broken(await keeping((other) => other === conflict));
    return refusal && refusal.detail !== anyway?.detail ? [[conflict.path, refusal] as const] : [];
  }));
  return Object.fromEntries(found.flat());
}

async function priceNew(clerk: Clerk, { draft }: EditorState, allowRefundDue: boolean, signal: AbortSignal): Promise<Check["priced"]> {
  const body = readDraft(draft).patch as Pick<Order, "currency">;
  const { data } = await clerk.sdk.api.POST("/orders/preview", { params: { query: { allow_refund_due: allowRefundDue } }, body, signal });
  return data && { ...pricesOf({ ...(draft.base as Order), ...body, lines: [] }), totals: data.totals, lines: Object.fromEntries(rowPaths(draft).map((path, i) => [path, data.line_totals[i] ?? 0])) };
}
