// The database's owner may have triggers that store something other than what was sent. A success must not claim more than was stored.
import type { Schemas } from "@orderlock/sdk";
import { fieldAt, type Members, storedAt, storedRows } from "../form/draft.js";
import { Reader } from "../form/fields.js";
import { type Doc, isOrder, storedCurrency } from "../form/shapes.js";
import { memberLabel } from "../text/changes.js";
import type { Attempt } from "./state.js";

/** The server itself trims codes, and puts them in NFC. */
const plain = (text: string): string => text.trim().normalize();

/** Names the members of `after` that are not as the write asked. */
export function alterations({ request, carries }: Attempt, before: Doc, after: Doc): string[] {
  const currency = storedCurrency(after);
  const isAltered = ([path, text]: [string, string]): boolean => {
    const field = fieldAt(after, path);
    const stored = storedAt(after, path);
    if (field?.type.control === "metadata") return (JSON.parse(text) as string[][]).some(([key = "", value]) => key !== "" && (stored as Members | undefined)?.[key] !== value);
    const sent = field && new Reader(currency).read(path, field, text);
    return field !== undefined && sent !== undefined && plain(field.type.show(sent, currency)) !== plain(field.type.show(stored, currency));
  };
  // A choice in a conflict drops edits on purpose.
  const edits = request.op === "merge" && request.choices ? undefined : carries;
  const paths = [
    ...Object.entries(edits?.typed ?? {}).filter(isAltered).map(([path]) => path),
    ...(edits?.added ?? []).filter((row) => !storedRows(after).has(row)),
    ...(edits?.removed ?? []).filter((row) => storedRows(after).has(row)),
    ...(request.op === "transact" ? request.writes.flatMap((write) => unmet(write, before, after)) : []),
  ];
  return paths.map((path) => memberLabel(path, after));
}

function unmet({ path, body }: Schemas["TransactionWrite"], before: Doc, after: Doc): string[] {
  if (!isOrder(before) || !isOrder(after)) return [];
  const { status, kind, amount, items } = (body ?? {}) as Partial<Schemas["Payment"] & Schemas["Shipment"] & Pick<Schemas["Order"], "status">>;
  if (status) return after.status === status ? [] : ["/status"];
  if (kind) return after.payments.slice(before.payments.length).some((each) => each.kind === kind && each.amount === amount) ? [] : ["/payments"];
  if (!path.includes("/shipments")) return [];
  const quantities = (some: Schemas["ShipmentItem"][] = []): string => some.map((item) => `${item.line_id} ${item.quantity}`).join();
  const met = items ? quantities(after.shipments[before.shipments.length]?.items) === quantities(items) : after.shipments.length < before.shipments.length;
  return met ? [] : ["/shipments"];
}
