import type { Endpoint } from "./endpoint.js";
import { isWrite, type Outgoing } from "./wire.js";

/** A longer body gains nothing from sharing a request, and would hold up the others. */
const longestBody = 16 * 1024;

const number = "\\d{1,19}";
const row = "[\\da-fA-F-]{36}";
const root = `/(orders|customers)/${number}`;
const order = `/orders/${number}`;

function writes(...paths: string[]): RegExp {
  return new RegExp(`^(${paths.join("|")})(\\?allow_refund_due=true)?$`);
}

/** The paths that an entry can have, by method. */
const routes: Record<string, RegExp | undefined> = {
  GET: new RegExp(`^${root}$`),
  POST: writes("/orders", "/customers", `${root}/(merge|revisions/${number}/revert)`, `${order}/(lines|payments|shipments|lines/${row}/adjustments)`),
  PUT: writes(root),
  PATCH: writes(root, `${order}/lines/${row}`),
  DELETE: writes(root, `${order}/(lines|shipments)/${row}`),
};

/** The member of an entry that stands for each header. */
const members = new Map([
  ["if-match", "if_match"],
  ["if-none-match", "if_none_match"],
  ["idempotency-key", "idempotency_key"],
  ["lease-token", "lease_token"],
]);

/** Other text is not the same in a header as in JSON, or is too long for a member. */
const plainText = /^[ -~]{1,255}$/;

/** Returns the JSON of a request as an entry of a bulk, or undefined if it has to go alone. */
export function toEntry(request: Outgoing, { base, identity }: Endpoint): string | undefined {
  const { url, method, headers, body } = request;
  const path = url.slice(base.length);
  if (!url.startsWith(base) || !routes[method]?.test(path)) return undefined;
  if (body !== null && (body.length > longestBody || !isObject(body))) return undefined;

  let entry = `{"method":"${method}","path":"${path}"`;
  let identityLeft = Object.keys(identity).length;
  for (const [name, value] of headers) {
    const member = members.get(name);
    if (member && plainText.test(value)) {
      if (member !== "idempotency_key" || isWrite(request)) entry += `,"${member}":${JSON.stringify(value)}`;
    } else if (identity[name] === value) {
      identityLeft--;
    } else if (name !== "content-type" || value !== "application/json") {
      return undefined;
    }
  }
  if (identityLeft > 0) return undefined;
  // The body goes in as the text that it is, so that no number is rounded on the way.
  return body === null ? `${entry}}` : `${entry},"body":${body}}`;
}

/** A caller's own serializer may give any text, which must not be able to end its entry. */
function isObject(text: string): boolean {
  try {
    JSON.parse(text);
    return text.startsWith("{");
  } catch {
    return false;
  }
}
