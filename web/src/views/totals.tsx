import { explain } from "../editor/refusals.js";
import { type EditorState, freshCheck, isStale, pricedOf } from "../editor/state.js";
import { changesTotals, readDraft } from "../form/patch.js";
import { numbers } from "../text/words.js";

export type Sum = [label: string, units: number | undefined];

export function Sums({ rows, currency }: { rows: Sum[]; currency: string }) {
  return (
    <dl class="totals">
      {rows.map(([label, units]) => <div key={label}><dt>{label}</dt><dd>{units === undefined ? "–" : numbers.money(units, currency)}</dd></div>)}
    </dl>
  );
}

/** Every figure here is the server's. Until it has given them for the form as it stands, there are dashes. */
export function Totals({ state, currency }: { state: EditorState; currency: string }) {
  const priced = pricedOf(state);
  const { totals, discount = 0, shipping = 0, rounding = 0, prices_include_tax } = priced ?? {};
  const taxes = (totals?.taxes ?? []).filter(({ rate_ppm }) => rate_ppm > 0).map(({ rate_ppm, net, tax }): Sum => (
    [`${prices_include_tax ? "Includes tax" : "Tax"} at ${numbers.percent(rate_ppm)}% of ${numbers.money(net, currency)}`, tax]));
  const unlessZero = (label: string, units: number): Sum[] => (units === 0 ? [] : [[label, units]]);
  return (
    <>
      <Sums currency={currency} rows={[
        ["Lines", totals?.subtotal], ...unlessZero("Less the discount", -discount), ...unlessZero("Plus shipping", shipping), ...taxes,
        ...unlessZero("Rounded by", rounding), ["Total", totals?.total],
      ]} />
      <p class="muted remark">{remark(state)}</p>
    </>
  );
}

function remark(state: EditorState): string {
  if (!changesTotals(state.draft) || state.deleted) return "";
  const check = freshCheck(state);
  if (Object.keys(readDraft(state.draft).faults).length > 0) return "The totals follow once every field can be read.";
  if (check?.refusal) return `As it stands, this cannot simply be saved. ${explain(check.refusal, state).text}`;
  if (check?.priced) return isStale(state) ? `These are the totals of your edits merged with version ${state.latest.version}.` : "These totals are not saved yet.";
  if (check) return "The totals follow once the conflict is settled.";
  return state.others.length > 0 ? "There are no totals for your edits while another lease is held." : "";
}
