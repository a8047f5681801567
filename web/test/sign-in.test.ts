// Signing in to the console through a real provider.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { ConflictError } from "@orderlock/sdk";
import type { Page } from "playwright-core";
import { launch } from "./harness.js";
import { eventually, field, press, save, see, seeNo, valueOf } from "./page.js";
import { startProvider } from "./provider.js";

const provider = await startProvider();
const { server, b, open, create, read, leases, close } = await launch([...provider.flags, "--oidc-actor-claim", "email"]);
provider.configure({ redirect: `${server.url}/` });
after(() => close().finally(provider.close));

async function signInAs(page: Page, user: string, answer = "Continue"): Promise<void> {
  await press(page, "Sign in with your company account");
  await field(page, "User").fill(user);
  await press(page, answer);
}

test("a person signs in by PKCE, comes back to the same order, and is named in a colleague's 412", async (t) => {
  const order = await create();
  const page = await open(t, `/#/orders/${order.id}`, { keys: "" });
  const [request] = await Promise.all([page.waitForRequest(/\/auth\?/), signInAs(page, "clerk-a")]);
  assert.equal(new URL(request.url()).searchParams.get("code_challenge_method"), "S256");
  await save(page, "Note", "signed in");
  await see(page, "Version 2 · clerk-a@example.com");
  assert.equal(page.url(), `${server.url}/#/orders/${order.id}`);
  await assert.rejects(b.orders.at(order.id, order.etag).save({ note: "stale" }), (error) => {
    assert.ok(error instanceof ConflictError, String(error));
    assert.deepEqual([error.status, error.modifiedBy, error.problem.modified_via], [412, "clerk-a@example.com", "oidc"]);
    return true;
  });

  await page.reload();
  await press(page, "Take lease");
  await see(page, "You hold the lease");
  await press(page, "Sign out");
  await eventually(async () => { assert.deepEqual(await leases(order), []); });
  await signInAs(page, "clerk-b");
  await see(page, "clerk-b@example.com · writer");
});

test("a short-lived token is renewed, also after a reload and an outage, and a draft survives a new sign-in when it cannot be", async (t) => {
  provider.configure({ tokenSeconds: 4 });
  t.after(() => { provider.configure({ tokenSeconds: 3600 }); });
  const order = await create();
  const page = await open(t, `/#/orders/${order.id}`, { keys: "" });
  await signInAs(page, "clerk-a");
  await field(page, "Note").fill("typed before");
  assert.equal((await page.waitForResponse((response) => response.request().postData()?.includes("refresh_token") === true)).status(), 200);
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(sessionStorage)), /refresh/, "a duplicate of the tab would get the refresh token");
  await page.reload();
  await see(page, "Version 1");

  provider.configure({ tokenFailure: 503 });
  await see(page, "is not answering");
  provider.configure({ tokenFailure: 0 });
  await seeNo(page, "is not answering");
  assert.equal(await valueOf(page, "Note"), "typed before");
  provider.configure({ tokenFailure: 400 });
  await see(page, "You have been signed out");
  provider.configure({ tokenSeconds: 3600, tokenFailure: 0 });
  await press(page, "Sign in with your company account");
  assert.equal(await valueOf(page, "Note"), "typed before");
  await press(page, "Save");
  await see(page, "Saved as version 2");
  assert.equal((await read(order)).modified_by, "clerk-a@example.com");
});

test("a refusal by the provider, a person without a role and a made-up answer each end at the sign-in", async (t) => {
  const page = await open(t, "/?code=made-up&state=made-up", { keys: "" });
  await signInAs(page, "clerk-a", "Deny");
  await see(page, "Signing in did not work: you chose not to");
  await press(page, "Sign in with your company account");
  await field(page, "User").waitFor();
  await page.goto(`${server.url}/?code=made-up&state=other`);
  await see(page, /Signing in did not work: .*state/);
  await signInAs(page, "visitor");
  await see(page, "visitor@example.com has none of orderlock:reader");
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
});
