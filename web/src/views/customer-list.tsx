import { useCallback } from "preact/hooks";
import { text } from "../form/fields.js";
import type { Clerk } from "../session/clerk.js";
import { when } from "../text/words.js";
import { PageTitle, Table } from "./controls.js";
import { Listing } from "./listing.js";
import { route } from "./route.js";
import { SearchForm } from "./search-form.js";

const fields = { q: { label: "Search", type: text, hint: "Name or email" } };

export function CustomerList({ clerk }: { clerk: Clerk }) {
  const visited = route.value;
  const list = useCallback((limit: number, signal: AbortSignal) => (
    clerk.sdk.customers.list({ q: [visited.query.get("q")?.trim()].find(Boolean), sort: "desc", limit }, { signal })), [clerk, visited]);
  return (
    <>
      <div class="title-bar">
        <PageTitle>Customers</PageTitle>
        {clerk.caller.role !== "reader" && <a class="button primary" href="#/customers/new">New customer</a>}
      </div>
      <SearchForm clerk={clerk} path="/customers" fields={fields} />
      <Listing list={list} empty={visited.query.size > 0 ? "No customer matches." : "There are no customers yet."} table={(customers) => (
        <Table class="customers" columns={["Name", "Email", "Changed"]} rows={customers.map(({ id, name, email, modified_at }) => (
          { key: id, cells: [<a href={`#/customers/${id}`}>{name}</a>, email, when(modified_at)] }))} />
      )} />
    </>
  );
}
