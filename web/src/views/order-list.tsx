import type { OrderFilter, Schemas } from "@orderlock/sdk";
import { useCallback, useState } from "preact/hooks";
import type { Clerk } from "../session/clerk.js";
import { numbers, when } from "../text/words.js";
import { Badge, Button, PageTitle, Table } from "./controls.js";
import { Listing } from "./listing.js";
import { failureText, useLoad } from "./load.js";
import { everydayFilters, filterOf, otherFilters } from "./order-filters.js";
import { route } from "./route.js";
import { SearchForm } from "./search-form.js";

export function OrderList({ clerk }: { clerk: Clerk }) {
  const visited = route.value;
  const list = useCallback((limit: number, signal: AbortSignal) => clerk.sdk.orders.list({ ...filterOf(visited.query), limit }, { signal }), [clerk, visited]);
  const [, number] = /^\s*#?(\d{1,15})\s*$/.exec(visited.query.get("q") ?? "") ?? [];
  return (
    <>
      <div class="title-bar">
        <PageTitle>Orders</PageTitle>
        <div class="actions">
          <Export clerk={clerk} filter={filterOf(visited.query)} />
          {clerk.caller.role !== "reader" && <a class="button primary" href="#/orders/new">New order</a>}
        </div>
      </div>
      <SearchForm clerk={clerk} path="/orders" fields={everydayFilters} folded={otherFilters}>
        {number && <a class="button" href={`#/orders/${number}`}>Open order {number}</a>}
      </SearchForm>
      <Listing list={list} empty={visited.query.size > 0 ? "No order matches." : "There are no orders yet."} table={(orders) => <OrderTable clerk={clerk} orders={orders} />} />
    </>
  );
}

function OrderTable({ clerk, orders }: { clerk: Clerk; orders: Schemas["OrderSummary"][] }) {
  const ids = [...new Set(orders.flatMap(({ customer_id }) => customer_id ?? []))].join();
  const names = useLoad(useCallback(async (signal: AbortSignal) => {
    // The SDK sends these reads as one request. A customer that cannot be read keeps its number.
    const { customers } = clerk.client({ batching: true, attempts: 2 });
    const found = await Promise.allSettled((ids.match(/\d+/g) ?? []).map((id) => customers.get(Number(id), { signal })));
    return new Map(found.flatMap((each) => (each.status === "fulfilled" ? [[each.value.id, each.value.value.name] as const] : [])));
  }, [clerk, ids])).value;
  return (
    <Table class="orders" columns={["Order", "Reference", "Customer", "Placed", "Status", "Payment", "Total", "Balance"]} rows={orders.map((order) => ({
      key: order.id,
      cells: [
        <a href={`#/orders/${order.id}`}>Order {order.id}</a>,
        order.reference,
        order.customer_id === null ? order.email : (names?.get(order.customer_id) ?? `Customer ${order.customer_id}`),
        when(order.placed_at),
        <Badge state={order.status} />,
        <Badge state={order.payment_status} />,
        numbers.money(order.totals.total, order.currency),
        numbers.money(order.totals.balance, order.currency),
      ],
    }))} />
  );
}

/** The file is offered only once it is whole, so a broken export never passes for a short one. */
function Export({ clerk, filter }: { clerk: Clerk; filter: OrderFilter }) {
  const [standing, setStanding] = useState<{ running?: boolean; failure?: string }>({});
  async function run(): Promise<void> {
    setStanding({ running: true });
    try {
      const csv = await new Response(await clerk.sdk.orders.exportCsv(filter), { headers: { "Content-Type": "text/csv" } }).blob();
      const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(csv), download: "orders.csv" });
      link.click();
      setTimeout(() => { URL.revokeObjectURL(link.href); }, 60_000);
      setStanding({});
    } catch (error) {
      setStanding({ failure: `Nothing was exported. ${failureText(error)}` });
    }
  }
  return (
    <>
      <p class="error" role="status">{standing.failure}</p>
      <Button inactive={standing.running} onPress={() => void run()}>{standing.running ? "Exporting…" : "Export CSV"}</Button>
    </>
  );
}
