import { addressFields } from "../form/shapes.js";
import { Input } from "./input.js";
import { Fields, type FormProps } from "./form.js";
import { Rows } from "./rows.js";

export function CustomerForm(props: FormProps) {
  const { state, binding, apply } = props;
  return (
    <div class="sections">
      <section class="card">
        <h2>Details</h2>
        <Fields {...props} paths={["/name", "/email", "/tax_rate_ppm"]} />
      </section>
      <Rows draft={state.draft} binding={binding} apply={apply} row={(path, _name, remove) => (
        <>
          <div class="grid">{Object.entries(addressFields).map(([part, field]) => <Input key={part} path={`${path}/${part}`} field={field} binding={binding} />)}</div>
          {remove}
        </>
      )} />
      <section class="card"><Fields {...props} paths={["/metadata"]} /></section>
    </div>
  );
}
