import type { Order, Schemas } from "@orderlock/sdk";
import type { ComponentChildren } from "preact";
import { isStale, pricedOf } from "../editor/state.js";
import { isWithin, storedRows } from "../form/draft.js";
import { addressFields, addressLabels, shapeOf } from "../form/shapes.js";
import { addressText } from "../text/changes.js";
import { numbers } from "../text/words.js";
import type { Binding } from "./binding.js";
import { Button } from "./controls.js";
import { useCustomer } from "./customer-picker.js";
import { Fields, type FormProps } from "./form.js";
import { Input } from "./input.js";
import { Rows, useUnfolded } from "./rows.js";
import { Totals } from "./totals.js";

export function OrderForm(props: FormProps) {
  const { state, binding, apply } = props;
  const order = state.draft.base as Order;
  const addresses = useCustomer(binding.clerk, binding.text("/customer_id"))?.addresses ?? [];
  const priced = pricedOf(state);
  // On a version that is out of date, the server's figure for a line that others have changed is not that of the line shown.
  const isAsShown = (path: string): boolean => !isStale(state) || priced?.totals === order.totals
    || JSON.stringify(storedRows(order).get(path)) === JSON.stringify(storedRows(state.latest).get(path));
  return (
    <div class="sections">
      <section class="card">
        <h2>Details</h2>
        <Fields {...props} paths={["/reference", "/customer_id", "/email", "/placed_at", "/currency", "/note"]} />
      </section>
      <Rows draft={state.draft} binding={binding} apply={apply}
        row={(path, name, remove) => <Line order={order} path={path} name={name} total={isAsShown(path) ? priced?.lines[path] : undefined} binding={binding}>{remove}</Line>} />
      <section class="card prices">
        <h2>Prices and tax</h2>
        <Fields {...props} paths={["/discount", "/shipping", "/tax_rate_ppm", "/shipping_tax_rate_ppm", "/rounding", "/tax_rounding", "/prices_include_tax"]} />
        <Totals state={state} currency={binding.currency} />
      </section>
      {Object.entries(addressLabels).map(([path, label]) => <Address key={path} {...props} path={path} label={label} offered={addresses} />)}
      <section class="card"><Fields {...props} paths={["/metadata"]} /></section>
    </div>
  );
}

const everydayFields = ["sku", "name", "quantity", "unit_price"];

function Line({ order, path, name, total, binding, children }: { order: Order; path: string; name: string; total?: number; binding: Binding; children: ComponentChildren }) {
  const fields = Object.entries(shapeOf(order).list.fields);
  const rare = fields.filter(([member]) => !everydayFields.includes(member));
  const [open, setOpen] = useUnfolded(rare.some(([member]) => binding.focus === `${path}/${member}`));
  const inputs = (some: typeof fields) => some.map(([member, field]) => <Input key={member} path={`${path}/${member}`} field={field} binding={binding} />);
  const summary = lineSummary(path, binding, (storedRows(order).get(path) as Schemas["Line"] | undefined)?.shipped_quantity, open);
  return (
    <>
      {inputs(fields.filter(([member]) => everydayFields.includes(member)))}
      <div class="line-total"><span class="label">Line total</span><span class="number">{total === undefined ? "–" : numbers.money(total, binding.currency)}</span></div>
      <div class="line-buttons">
        <button type="button" class="quiet" aria-expanded={open} aria-label={`More of ${name}`} onClick={() => { setOpen(!open); }}>More</button>
        {children}
      </div>
      {summary && <p class="muted line-summary">{summary}</p>}
      {open && <div class="grid line-more">{inputs(rare)}</div>}
    </>
  );
}

/** Tells of whatever is folded away and bears on the line's total. */
function lineSummary(path: string, { text, currency }: Binding, shipped: number | undefined, open: boolean): string {
  const [unit, per, discount, rate] = ["unit", "price_per", "discount", "tax_rate_ppm"].map((member) => text(`${path}/${member}`));
  const folded = [
    unit && `In ${unit}`,
    per !== numbers.quantity(1) && per && `Price per ${per}`,
    /[^0.,]/.test(discount ?? "") && discount !== numbers.amount(0, currency) && `${discount ?? ""} off`,
    rate && `Tax ${rate.replace("%", "")}%`,
  ];
  return [...(open ? [] : folded), shipped && `${numbers.quantity(shipped)} shipped`].filter(Boolean).join(" · ");
}

function Address({ path, label, offered, ...props }: FormProps & { path: string; label: string; offered: Schemas["CustomerAddress"][] }) {
  const { binding } = props;
  const parts = Object.keys(addressFields) as (keyof typeof addressFields)[];
  const [open, setOpen] = useUnfolded(binding.focus !== undefined && isWithin(binding.focus, path));
  const shown = addressText(Object.fromEntries(parts.map((part) => [part, binding.text(`${path}/${part}`)])));
  const copy = (address: Schemas["CustomerAddress"]): void => {
    for (const part of parts) binding.set(`${path}/${part}`, address[part]);
  };
  return (
    <details class="card address" aria-label={label} open={open} onToggle={({ currentTarget }) => { setOpen(currentTarget.open); }}>
      <summary>{label} {!open && <span class="muted">{shown || "None"}</span>}</summary>
      {open && <Fields {...props} paths={parts.map((part) => `${path}/${part}`)} />}
      {open && !binding.isReadOnly({}) && offered.length > 0 && (
        <div class="matches">{offered.map((address) => <Button key={address.id} onPress={() => { copy(address); }}>Use {addressText(address)}</Button>)}</div>
      )}
    </details>
  );
}
