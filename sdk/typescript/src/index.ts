export { Orderlock } from "./client.js";
export { Collection, Orders } from "./collection.js";
export { AlreadyAppliedError, BrokenExportError, OrderlockError, UnknownOutcomeError } from "./errors.js";
export { Lease } from "./lease.js";
export type { components, paths } from "./schema.js";
export type * from "./types.js";
export { ConflictError, Loaded, Version } from "./version.js";
