// The editors of one sign-in. An editor outlives its page for as long as it has typing, a write or an outcome to tell.
import type { Kind } from "@orderlock/sdk";
import { effect, signal } from "@preact/signals";
import { Editor } from "../editor/editor.js";
import { resumeLease } from "../editor/lease.js";
import { type EditorState, hasWork, opened } from "../editor/state.js";
import { doubt } from "../editor/writes.js";
import { type Doc, kindOf } from "../form/shapes.js";
import type { Clerk } from "./clerk.js";
import { Item } from "./storage.js";

/** The two-editor view has two seats. Everything else uses the first. */
export type Seat = 0 | 1;

export interface Seated {
  seat: Seat;
  editor: Editor;
}

/** The number in the name changes with the shape of `EditorState`. */
export const keptEditors = new Item<{ seat: Seat; state: EditorState }[]>("orderlock.editors.1");

const keepEveryMs = 200;

const isWorthKeeping = (state: EditorState): boolean => hasWork(state) || state.lease?.is === "held" || (!state.onScreen && state.outcome !== undefined);

export class Workspace {
  readonly editors = signal<Seated[]>([]);
  #stopKeeping: (() => void) | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #keptWrites = "";

  /** Brings back the editors that the tab has kept. The second seat has the first's key unless there are two. */
  constructor(readonly clerks: [Clerk, Clerk]) {
    this.editors.value = (keptEditors.read() ?? []).map(({ seat, state }) => {
      const latest = state.latest.etag === state.draft.base.etag ? state.draft.base : state.latest;
      const editor = new Editor(clerks[seat], { ...state, latest });
      for (const transition of [doubt, resumeLease]) editor.apply(transition);
      return { seat, editor };
    });
  }

  /** Is called once the first page is drawn, since an editor that is not on screen gives up its lease. */
  start(): void {
    for (const { editor } of this.editors.peek()) editor.start();
    this.#stopKeeping = effect(() => { this.#keepSoon(this.editors.value.map(({ editor }) => editor.state.value)); });
  }

  stop(): void {
    this.#stopKeeping?.();
    for (const { editor } of this.editors.peek()) editor.stop();
    this.keep(true);
  }

  find(seat: Seat, kind: Kind, id: number): Editor | undefined {
    return this.editors.peek().find(({ seat: at, editor }) => at === seat && kindOf(editor.state.peek().latest) === kind && editor.state.peek().latest.id === id)?.editor;
  }

  open(seat: Seat, doc: Doc, deleted?: EditorState["deleted"]): Editor {
    const editor = new Editor(this.clerks[seat], { ...opened(doc, Date.now()), deleted, onScreen: true });
    this.editors.value = [...this.editors.peek(), { seat, editor }];
    editor.start();
    return editor;
  }

  /** A duplicated tab gets a copy of what is kept, so leases are kept only when the page is `ending`. */
  keep(ending = false): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const all = this.editors.peek().map(({ seat, editor }) => ({ seat, state: editor.state.peek() }));
    const kept = all.filter(({ state }) => isWorthKeeping(state)).map(({ seat, state }) => ({
      seat,
      state: {
        ...state, onScreen: false, inField: false, connected: true, others: [], revisions: [], check: undefined, focus: undefined,
        merging: state.merging && { choices: state.merging.choices },
        lease: ending ? state.lease : undefined,
        outcome: state.onScreen ? undefined : state.outcome,
      },
    }));
    keptEditors.write(kept.length > 0 ? kept : undefined);
  }

  /** A write is kept before it is sent. Typing can wait a moment, since the page also keeps it as it unloads. */
  #keepSoon(states: EditorState[]): void {
    const writes = states.map(({ write }) => write?.key ?? "").join("");
    if (writes !== this.#keptWrites) this.keep();
    this.#keptWrites = writes;
    this.#timer ??= setTimeout(() => {
      this.keep();
      this.#dropIdle();
    }, keepEveryMs);
  }

  #dropIdle(): void {
    const idle = this.editors.peek().filter(({ editor }) => !editor.state.peek().onScreen && !isWorthKeeping(editor.state.peek()));
    for (const { editor } of idle) editor.stop();
    if (idle.length > 0) this.editors.value = this.editors.peek().filter((seated) => !idle.includes(seated));
  }
}
