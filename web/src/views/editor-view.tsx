// Draws an editor from its state. Nothing here remembers what has happened.
import type { ComponentType } from "preact";
import { useCallback, useLayoutEffect, useRef } from "preact/hooks";
import { actionForm, openAction, perform } from "../editor/acting.js";
import { actions } from "../editor/actions.js";
import type { Editor } from "../editor/editor.js";
import { discard, enter, focused, leave, moveCursor, type } from "../editor/edits.js";
import { takeLease } from "../editor/lease-writes.js";
import { beActive } from "../editor/lease.js";
import { type ActionName, type EditorState, isLocked } from "../editor/state.js";
import { save } from "../editor/writes.js";
import { currencyOf, isEdited, textAt } from "../form/draft.js";
import { isFrozen, isOrder, kindOf, nameOf } from "../form/shapes.js";
import { capital, when } from "../text/words.js";
import { ActionPanel } from "./action-panel.js";
import type { Binding } from "./binding.js";
import { ConflictPanel } from "./conflict-panel.js";
import { Badge, Button, PageTitle } from "./controls.js";
import { CustomerForm } from "./customer-form.js";
import type { FormProps } from "./form.js";
import { History } from "./history.js";
import { Payments, Shipments } from "./ledger.js";
import { Dock, EditorNotices } from "./notices.js";
import { OrderForm } from "./order-form.js";

const isField = (target: EventTarget | null): boolean => target instanceof Element && target.matches(".sections :is(input, textarea, select):not([readonly])");

/** With `Form`, it is a pane of the two-editor view: it has that form, and nothing beside it. */
export function EditorView({ editor, Form }: { editor: Editor; Form?: ComponentType<FormProps> }) {
  const { clerk, apply } = editor;
  const state = editor.state.value;
  const { draft, outcome } = state;
  const root = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    apply(enter);
    return () => { apply(leave); };
  }, [apply]);

  const mayWrite = clerk.caller.role !== "reader";
  const binding: Binding = {
    clerk,
    currency: currencyOf(draft),
    text: (path) => textAt(draft, path),
    set: (path, text) => { apply(type(path, text)); },
    isTyped: (path) => path in draft.typed,
    isReadOnly: (field) => !mayWrite || isLocked(state) || isFrozen(draft.base, field),
    faults: outcome?.is === "refused" ? outcome.faults : {},
    focus: state.focus,
    focused: useCallback(() => { apply(focused); }, [apply]),
  };
  const props = { state, binding, apply };
  const form = actionForm(state);
  const news = <EditorNotices editor={editor} of="news" />;
  const canAct = mayWrite && !state.deleted;

  function onKeyDown(event: KeyboardEvent): void {
    apply(beActive);
    if (!(event.ctrlKey || event.metaKey) || (event.key !== "s" && event.key !== "Enter")) return;
    event.preventDefault();
    if (mayWrite && !event.repeat) apply(form && !state.merging && !form.action.dangerous ? perform() : save());
  }

  // A button that leaves the page takes the focus with it, and a person on the keyboard would have to start from the top.
  const hadFocus = root.current?.contains(document.activeElement);
  useLayoutEffect(() => {
    if (hadFocus && document.activeElement === document.body) root.current?.querySelector<HTMLElement>(".heading [tabindex]")?.focus({ preventScroll: true });
  });

  return (
    <div ref={root} class="editor" onKeyDown={onKeyDown} onPointerDown={() => { apply(beActive); }} onInput={() => { apply(beActive); }}
      onFocusIn={({ target }) => { apply(moveCursor(isField(target))); }}
      onFocusOut={({ target }) => { if (document.activeElement !== target) apply(moveCursor(false)); }}>
      <div class="editor-top">
        <div class="title-bar">
          <Heading state={state} pane={Form !== undefined} />
          {canAct && <SaveButtons {...props} />}
          <EditorNotices editor={editor} of="answers" />
        </div>
        {Form ? news : <Dock>{news}</Dock>}
      </div>
      {canAct && draft.base.id !== 0 && <ActionButtons {...props} pane={Form !== undefined} />}
      {state.merging && <ConflictPanel {...props} />}
      {form && <ActionPanel key={`${state.action?.name ?? ""} ${state.action?.target ?? ""}`} {...props} form={form} />}
      {Form
        ? <Form {...props} />
        : (
          <div class={draft.base.id ? "editor-body" : "editor-body unstored"}>
            {isOrder(draft.base) ? <OrderForm {...props} /> : <CustomerForm {...props} />}
            {draft.base.id !== 0 && <Aside {...props} canAct={canAct} />}
          </div>
        )}
    </div>
  );
}

function Heading({ state: { draft, deleted }, pane }: { state: EditorState; pane: boolean }) {
  const { base } = draft;
  const title = base.id ? capital(nameOf(base)) : `New ${kindOf(base)}`;
  return (
    <div class="heading">
      {pane ? <h3 tabIndex={-1}>{title}</h3> : <PageTitle>{title}</PageTitle>}
      {deleted ? <Badge state="deleted" /> : isOrder(base) && base.id !== 0 && <><Badge state={base.status} /><Badge state={base.payment_status} /></>}
      {isOrder(base) && base.shipment_status === "partial" && <Badge state="partly shipped" />}
      {isEdited(draft) && <Badge state="unsaved" />}
      {base.id !== 0 && <p class="muted">Version {base.version} · {base.modified_by}<span class="roomy"> · {when(base.modified_at)}</span></p>}
    </div>
  );
}

function SaveButtons({ state: { draft, write, action, merging }, apply }: FormProps) {
  const busy = write !== undefined || (action !== undefined && !merging);
  const saving = write?.carries !== undefined && write.status !== "stopped";
  return (
    <div class="actions">
      {isEdited(draft) && <Button inactive={busy} onPress={() => { if (confirm("Discard what you have typed?")) apply(discard); }}>Discard</Button>}
      <Button kind="primary" inactive={busy || (draft.base.id !== 0 && !isEdited(draft))} onPress={() => { apply(save()); }}>
        {saving ? "Saving…" : draft.base.id ? "Save" : `Create ${kindOf(draft.base)}`}
      </Button>
    </div>
  );
}

function ActionButtons({ state, apply, pane }: FormProps & { pane: boolean }) {
  const { base } = state.draft;
  const busy = state.write !== undefined;
  const offered = pane || !isOrder(base) ? [] : Object.entries(actions).filter(([, action]) => action.offered?.(base));
  return (
    <div class="actions action-bar" role="group" aria-label="Actions">
      {offered.map(([name, { title, dangerous }]) => (
        <Button key={name} kind={dangerous ? "danger" : undefined} inactive={busy} onPress={() => { apply(openAction(name as ActionName)); }}>{title}</Button>
      ))}
      {!isOrder(base) && <a class="button" href={`#/orders?customer_id=${base.id}`}>Their orders</a>}
      <Button inactive={busy || state.action !== undefined || state.lease?.is === "held"} onPress={() => { apply(takeLease); }}>Take lease</Button>
    </div>
  );
}

function Aside({ state, binding: { clerk }, apply, canAct }: FormProps & { canAct: boolean }) {
  const { base } = state.draft;
  const inactive = state.write !== undefined;
  const deletable = !isOrder(base) || ((base.status === "draft" || base.status === "cancelled") && base.payments.length === 0);
  return (
    <div class="aside">
      {isOrder(base) && <><Payments order={base} /><Shipments order={base} apply={canAct ? apply : undefined} /></>}
      <History clerk={clerk} doc={state.latest} deleted={state.deleted !== undefined} apply={canAct ? apply : undefined} />
      <div class="actions">
        {clerk.caller.role === "admin" && <Button kind="danger" inactive={inactive} onPress={() => { apply(openAction("erase")); }}>Erase personal data</Button>}
        {canAct && deletable && <Button kind="danger" inactive={inactive} onPress={() => { apply(openAction("delete")); }}>Delete {kindOf(base)}</Button>}
      </div>
    </div>
  );
}
