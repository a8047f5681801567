// The API's bearer tokens, against a real provider. These tests need no browser.
import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { Orderlock } from "@orderlock/sdk";
import { SignJWT, UnsecuredJWT } from "jose";
import { startServer } from "../../test/node/server.js";
import { eventually } from "./page.js";
import { audience, newKey, startProvider } from "./provider.js";

async function start(t: { after: (hook: () => Promise<void>) => void }, silent = false) {
  const provider = await startProvider();
  provider.configure({ silent });
  const server = await startServer(provider.flags);
  t.after(() => server.stop().finally(provider.close));
  const me = (token: string) => fetch(`${server.url}/me`, { headers: { Authorization: `Bearer ${token}` } });
  return { provider, server, me, status: async (token: string) => (await me(token)).status, as: (token: string, onBehalfOf?: string) => new Orderlock({ url: server.url, token, onBehalfOf }) };
}

const { provider, server, me, status, as } = await start({ after });

describe("a JWT", { concurrency: true }, () => {
  test("names the actor, and has the highest role in its scope or roles", async () => {
    assert.deepEqual(await (await me(await provider.token("orderlock:reader orderlock:writer"))).json(), { actor: "warehouse", role: "writer", via: "oidc" });
    assert.equal((await as(await provider.sign({ scope: "orderlock:reader", roles: ["other", "orderlock:admin"] })).api.GET("/me")).data?.role, "admin");
    await assert.rejects(as(await provider.token("orderlock:reader")).orders.create({ currency: "EUR" }), { code: "forbidden" });
    for (const scope of [undefined, "orderlock:writers admin"]) assert.equal(await status(await provider.sign({ scope })), 403);
  });

  test("is 401 if it is expired, unsigned, of another issuer or audience, or otherwise not to be trusted", async () => {
    const claims = { iss: provider.issuer, aud: audience, sub: "clerk-a", scope: "orderlock:admin", exp: Math.floor(Date.now() / 1000) + 600 };
    const [header, , signature] = (await provider.sign({})).split(".");
    const tokens = {
      "expired": await provider.sign({ exp: Math.floor(Date.now() / 1000) - 1 }),
      "without an end": await provider.sign({ exp: undefined }),
      "not yet valid": await provider.sign({ nbf: claims.exp + 3600 }),
      "unsigned": new UnsecuredJWT(claims).encode(),
      "signed with a shared secret": await new SignJWT(claims).setProtectedHeader({ alg: "HS256" }).sign(new Uint8Array(32)),
      "signed by a stranger": await provider.sign({}, await newKey()),
      "altered": [header, Buffer.from(JSON.stringify(claims)).toString("base64url"), signature].join("."),
      "of another issuer": await provider.sign({ iss: "https://other.example" }),
      "for another audience": await provider.token("orderlock:writer", "https://other.example/api"),
      "without an actor": await provider.sign({ sub: undefined }),
      "passing for a script": await provider.sign({ sub: "SQL:postgres" }),
      "no token at all": "a.b.c",
    };
    for (const [name, token] of Object.entries(tokens)) assert.equal(await status(token), 401, name);
  });

  test("stops working when it expires, although it has been accepted before", async () => {
    const token = await provider.sign({ exp: Math.floor(Date.now() / 1000) + 4 });
    assert.equal(await status(token), 200);
    await eventually(async () => { assert.equal(await status(token), 401); });
  });

  test("owns neither the leases nor the receipts of an API key of the same name", async () => {
    const [key, person] = [as(server.tokens.clerkA), as(await provider.sign({}))];
    const order = await key.orders.create({ currency: "EUR" }, { key: "same" });
    const second = await person.orders.create({ currency: "EUR" }, { key: "same" });
    assert.notEqual(second.id, order.id);
    assert.equal((await as(await provider.sign({ jti: "renewed" })).orders.create({ currency: "EUR" }, { key: "same" })).id, second.id);

    const [{ held }] = await key.orders.lease(order.id);
    await assert.rejects(person.orders.under(held.token).at(order.id, order.etag).save({ note: "x" }), { code: "locked" });
    await assert.rejects(person.api.DELETE("/leases/{id}", { params: { path: { id: held.id } } }), { code: "forbidden" });
    const delegate = (await server.run("keys", "create", "--name", "oidc", "--role", "writer", "--delegate")).trim();
    await assert.rejects(as(delegate, "clerk-a").orders.get(order.id), { code: "forbidden" });
    await assert.rejects(as(await provider.sign({}), "clerk-b").orders.get(order.id), { code: "forbidden" });
  });

  test("of a new key works at once, and one of a withdrawn key no longer does", async (t) => {
    const own = await start(t);
    const old = await own.provider.token("orderlock:writer");
    assert.equal(await own.status(old), 200);
    own.provider.configure({ keys: [await newKey()] });
    assert.deepEqual([await own.status(await own.provider.token("orderlock:writer")), await own.status(old)], [200, 401]);

    const [stranger, before, began] = [await newKey(), own.provider.requests(), Date.now()];
    for (let round = 0; round < 20; round++) {
      const bad = await own.provider.sign({}, { ...stranger, jwk: { kid: `unknown-${round}` } });
      assert.deepEqual(new Set(await Promise.all(Array.from({ length: 20 }, () => own.status(bad)))), new Set([401]));
    }
    // Each refresh is two requests. Three may come at once, then one in five seconds, and one a minute anyway.
    assert.ok(own.provider.requests() - before <= 2 * (4 + (Date.now() - began) / 5000), `400 bad tokens cost ${own.provider.requests() - before} requests`);
  });

  test("is 503 while the issuer has never answered, when API keys work, and a known key outlasts an outage", async (t) => {
    const own = await start(t, true);
    const token = await own.provider.sign({});
    assert.deepEqual(await Promise.all([own.status(token), own.status(own.server.tokens.clerkA)]), [503, 200]);
    own.provider.configure({ silent: false });
    await eventually(async () => { assert.equal(await own.status(token), 200); });
    own.provider.configure({ silent: true });
    assert.equal(await own.status(await own.provider.sign({ sub: "clerk-b" })), 200);
  });
});
