// The parts of api/openapi.yaml that the console uses. Only the type checker reads this file.

/**
 * @typedef {{actor: string, role: "reader" | "writer" | "admin"}} Caller
 * @typedef {{modified_by: string, modified_via?: string, modified_at: string}} Modified
 * @typedef {{id: string, sku: string, name: string, quantity: number, unit_price: number, discount?: number, total?: number}} Line
 *   A stored line has further members, which are sent back as they came.
 * @typedef {{id: string, kind: string, amount: number, method: string, reference: string, created_by: string, created_at: string}} Payment
 * @typedef {Record<string, string>} Address
 * @typedef {Record<"subtotal" | "tax" | "total" | "credited" | "paid" | "balance", number>} Totals
 * @typedef {Modified & {version: number, etag: string, action: string, paths: string[]}} Revision
 * @typedef {{id: number, mode: string, holder: string, expires_at: string}} Lease
 * @typedef {Partial<Modified> & {path: string, base: unknown, theirs: unknown, yours?: unknown, reason?: string}} Change
 * @typedef {{path: string, message: string}} FieldError
 */

/**
 * The members that a person edits.
 * @typedef {object} Draft
 * @property {string} reference
 * @property {number | null} customer_id
 * @property {string} status
 * @property {string} currency
 * @property {string} note
 * @property {Record<string, string>} metadata
 * @property {Address | null} shipping_address
 * @property {Address | null} billing_address
 * @property {Line[]} lines
 * @property {number} discount
 * @property {number} shipping
 * @property {number} tax_rate_ppm
 */

/**
 * @typedef {Modified & {id: number, version: number, etag: string, totals: Totals, payment_status: string}} Saved
 * @typedef {Draft & Saved & {payments: Payment[], prices_include_tax: boolean, rounding: number}} Order
 * @typedef {Pick<Draft, "reference" | "customer_id" | "status" | "currency"> & Saved} Summary
 * @typedef {Modified & {current: Order, changes: Change[], conflicts: Change[], mergeable: boolean}} Clash
 * @typedef {Partial<Clash> & {code: string, detail: string, errors?: FieldError[], holder?: string, expires_at?: string}} Problem
 */

/**
 * @template T
 * @typedef {{items: T[], next_cursor: string | null}} Page
 */

/**
 * A page of the console. `unsaved` says whether leaving it would lose typing.
 * @typedef {{element: HTMLElement, unsaved?: () => boolean}} View
 */

export {};
