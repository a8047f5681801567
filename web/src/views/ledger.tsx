// An order's payments and shipments. They are changed by actions, and not in the form.
import type { Order } from "@orderlock/sdk";
import { openAction } from "../editor/acting.js";
import type { Transition } from "../editor/state.js";
import { itemsNamed, paymentKinds, shipmentText } from "../text/changes.js";
import { numbers, when } from "../text/words.js";
import { Button } from "./controls.js";
import { usePage } from "./pages.js";
import { type Sum, Sums } from "./totals.js";

export function Payments({ order: { payments, totals, currency } }: { order: Order }) {
  const { shown, pager } = usePage(payments, "payments", -1);
  return (
    <section class="card payments">
      <h2>Payments</h2>
      <ul class="entries">
        {shown.map(({ id, kind, amount, method, reference, paid_at, created_by }) => (
          <li key={id}>
            <strong>{paymentKinds[kind]} of {numbers.money(amount, currency)}</strong>
            <p class="muted">{[when(paid_at), created_by, method, reference].filter(Boolean).join(" · ")}</p>
          </li>
        ))}
      </ul>
      {pager}
      <Sums currency={currency} rows={[
        ["Saved total", totals.total], ...(totals.credited ? [["Credited", totals.credited] as Sum] : []), ["Paid", totals.paid],
        totals.balance < 0 ? ["Refund due", -totals.balance] : ["Balance", totals.balance],
      ]} />
    </section>
  );
}

export function Shipments({ order, apply }: { order: Order; apply?: (transition: Transition) => void }) {
  const { shown, first, pager } = usePage(order.shipments, "shipments", -1);
  if (shown.length === 0) return null;
  return (
    <section class="card shipments">
      <h2>Shipments</h2>
      <ul class="entries">
        {shown.map((shipment, i) => (
          <li key={shipment.id} class="with-button">
            <div>
              <strong>{when(shipment.shipped_at)}</strong>
              <p>{shipmentText(shipment, { doc: order })}</p>
              {shipment.items.length > itemsNamed && <details><summary>All {shipment.items.length} lines</summary>{shipmentText(shipment, { doc: order }, Infinity)}</details>}
            </div>
            {apply && order.status !== "completed" && (
              <Button label={`Remove shipment ${first + i + 1}`} onPress={() => { apply(openAction("removeShipment", { target: shipment.id })); }}>Remove</Button>
            )}
          </li>
        ))}
      </ul>
      {pager}
    </section>
  );
}
