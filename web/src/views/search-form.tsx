import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { type Field, searchMark } from "../form/fields.js";
import type { Clerk } from "../session/clerk.js";
import type { Binding } from "./binding.js";
import { Input } from "./input.js";
import { search } from "./listing.js";
import { route } from "./route.js";

interface SearchFormProps {
  clerk: Clerk;
  path: string;
  fields: Record<string, Field>;
  folded?: Record<string, Field>;
  children?: ComponentChildren;
}

/** Its fields start from the address, and searching writes them back there. */
export function SearchForm({ clerk, path, fields, folded = {}, children }: SearchFormProps) {
  const { query } = route.value;
  const [typing, setTyping] = useState<{ over: URLSearchParams; typed: Record<string, string> }>({ over: query, typed: {} });
  const values = { ...Object.fromEntries(query), ...(typing.over === query ? typing.typed : {}) };
  const [open, setOpen] = useState(Object.keys(folded).some((name) => query.has(name)));
  const all = { ...fields, ...folded };
  const submit = (given: Record<string, string>): void => {
    search(path, { ...given, customer_id: given.customer_id?.startsWith(searchMark) ? "" : (given.customer_id ?? "") });
  };
  const binding: Binding = {
    clerk, currency: "", faults: {}, focused: () => undefined, isTyped: () => false, isReadOnly: () => false,
    text: (name) => values[name] ?? "",
    set(name, text) {
      setTyping({ over: query, typed: { ...values, [name]: text } });
      const control = all[name]?.type.control;
      if (control === "select" || (control === "customer" && !text.startsWith(searchMark) && text !== (query.get(name) ?? ""))) submit({ ...values, [name]: text });
    },
  };
  const inputs = (some: Record<string, Field>) => Object.entries(some).map(([name, field]) => <Input key={name} path={name} field={field} binding={binding} />);
  return (
    <form role="search" class="filters" onSubmit={(event) => { event.preventDefault(); submit(values); }}>
      <div class="filter-row">
        {inputs(fields)}
        <div class="actions">
          <button class="primary">Search</button>
          {Object.keys(folded).length > 0 && <button type="button" aria-expanded={open} onClick={() => { setOpen(!open); }}>More filters</button>}
          {query.size > 0 && <a class="button" href={`#${path}`}>Clear</a>}
          {children}
        </div>
      </div>
      {open && <div class="grid">{inputs(folded)}</div>}
    </form>
  );
}
