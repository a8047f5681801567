import type { Schemas } from "@orderlock/sdk";
import { type ActionForm, closeAction, fillInAction, perform, typeInAction, withEditsPath } from "../editor/acting.js";
import { settingOf } from "../editor/refusals.js";
import { isEdited } from "../form/draft.js";
import { check } from "../form/fields.js";
import { storedCurrency } from "../form/shapes.js";
import type { Binding } from "./binding.js";
import { Choice } from "./choice.js";
import { Button, Panel } from "./controls.js";
import { Input } from "./input.js";
import type { FormProps } from "./form.js";
import { usePage } from "./pages.js";

const undoTitles = { base: "As that version set it", theirs: "Keep it as it is now", yours: "Undo it" };

export function ActionPanel({ state, binding: outer, apply, form }: FormProps & { form: ActionForm }) {
  const { action, situation, fields, texts, withEdits, obstacle } = form;
  const { typed = {}, conflicts = [] } = state.action ?? {};
  const busy = state.write !== undefined;
  const binding: Binding = {
    ...outer,
    currency: storedCurrency(situation.doc),
    text: (path) => texts[path] ?? (withEdits ? "yes" : "no"),
    set: (path, text) => { apply(typeInAction(path, text)); },
    isTyped: (path) => path in typed,
    isReadOnly: () => busy,
  };
  const all = Object.entries(fields);
  const items = all.filter(([path]) => path.startsWith("item/"));
  const { shown, pager } = usePage(items, "items", items.findIndex(([path]) => path === binding.focus));
  const inputs = (some: typeof all) => some.length > 0 && (
    <div class="grid">{some.map(([path, field]) => <Input key={path} path={path} field={field} binding={binding} />)}</div>
  );
  const presets = items.length > 1 && (
    <div class="actions">
      {Object.entries(action.presets?.(situation) ?? {}).map(([label, filled]) => <Button key={label} inactive={busy} onPress={() => { apply(fillInAction(filled)); }}>{label}</Button>)}
    </div>
  );
  const setting = { ...settingOf(state), currency: binding.currency };
  const close = (): void => { apply(closeAction); };

  return (
    <Panel class={action.dangerous ? "action dangerous" : "action"} title={action.title} onEscape={close}>
      <p>{action.explanation(situation)}</p>
      {obstacle ? <p class="error">{obstacle}</p> : <>{presets}{inputs(shown)}{pager}{inputs(all.filter((each) => !items.includes(each)))}</>}
      {conflicts.map((conflict) => (
        <Choice key={conflict.path} conflict={conflict} titles={undoTitles} settings={{ base: setting, theirs: setting, yours: setting }} binding={binding} disabled={busy}
          side={typed[`choice${conflict.path}`] as Schemas["Side"] | undefined} fault={binding.faults[`choice${conflict.path}`]}
          choose={(side) => { binding.set(`choice${conflict.path}`, side); }} />
      ))}
      {withEdits !== undefined && <Input path={withEditsPath} field={{ label: "Save my edits with it", type: check }} binding={binding} />}
      {action.edits === "areDropped" && isEdited(state.draft) && <p class="error">Your unsaved edits are dropped.</p>}
      <div class="actions">
        <Button kind={action.dangerous ? "primary danger" : "primary"} inactive={busy || obstacle !== undefined} onPress={() => { apply(perform()); }}>{action.button}</Button>
        <Button inactive={busy} onPress={close}>Go back</Button>
      </div>
    </Panel>
  );
}
