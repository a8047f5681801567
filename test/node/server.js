// Runs the real binary for tests written in JavaScript. Run `make build` first.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { parseEnv, promisify } from "node:util";

const binary = fileURLToPath(new URL("../../bin/orderlock", import.meta.url));

/**
 * @typedef {object} Server
 * @property {string} url Its origin, without a final slash.
 * @property {{clerkA: string, clerkB: string, admin: string}} tokens The starter keys.
 * @property {(...args: string[]) => Promise<string>} run Runs another command on its database.
 * @property {() => Promise<void>} stop Ends it, and deletes its database.
 */

/**
 * Starts a server on a free port, with a private PostgreSQL of its own.
 * @param {string[]} flags More flags for `orderlock serve`.
 * @returns {Promise<Server>}
 */
export async function startServer(flags = []) {
  const directory = await mkdtemp(join(tmpdir(), "orderlock-"));
  await chmod(directory, 0o711); // under root, PostgreSQL runs as another account
  // A developer's own settings must not point a test at a real database.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(DATABASE_URL$|ORDERLOCK_)/.test(name)));
  env.ORDERLOCK_DATA_DIR = join(directory, "data");

  const child = spawn(binary, ["serve", "--addr", "127.0.0.1:0", ...flags], { env });
  const closed = new Promise((resolve) => child.on("close", resolve));
  /** @type {Server["run"]} */
  const run = async (...args) => (await promisify(execFile)(binary, args, { env })).stdout;
  const stop = async () => {
    child.kill();
    await closed;
    await rm(directory, { recursive: true, force: true });
  };

  try {
    await once(child, "spawn");
    const url = `http://${await address(child)}`;
    const { CLERK_A, CLERK_B, ADMIN } = /** @type {Record<"CLERK_A" | "CLERK_B" | "ADMIN", string>} */ (parseEnv(await run("keys", "env")));
    return { url, tokens: { clerkA: CLERK_A, clerkB: CLERK_B, admin: ADMIN }, run, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/**
 * Waits for the log line that gives the port, and goes on draining the log so that the server never blocks on it.
 * @param {import("node:child_process").ChildProcessWithoutNullStreams} child
 * @returns {Promise<string>}
 */
function address(child) {
  return new Promise((resolve, reject) => {
    let last = "";
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (line) => {
        last = line;
        if (line.includes('"msg":"listening"')) resolve(/"addr":"([^"]+)"/.exec(line)?.[1] ?? "");
      });
    }
    child.on("close", () => { reject(new Error(`orderlock ended before it listened: ${last}`)); });
  });
}
