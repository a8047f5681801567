// A real OpenID Connect provider on loopback. Anyone may sign in there under any name, and those called clerk-something are writers.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { exportJWK, generateKeyPair, type JWK, type JWTPayload, SignJWT } from "jose";
import Provider from "oidc-provider";

export const audience = "https://orders.example/api";

export async function newKey() {
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  return { privateKey, jwk: { ...(await exportJWK(privateKey)), kid: randomUUID() } as JWK };
}

export type Key = Awaited<ReturnType<typeof newKey>>;

const signInPage = `<!doctype html><html lang="en"><title>Provider</title><form><label>User <input name="user"></label><button>Continue</button><button name="deny" value="yes">Deny</button></form>`;

export async function startProvider() {
  let keys: [Key, ...Key[]] = [await newKey()];
  let [redirect, tokenSeconds, tokenFailure, silent, requests] = ["http://127.0.0.1/", 3600, 0, false, 0];
  const server = createServer((request, response) => {
    requests++;
    if (tokenFailure && request.url === "/token") response.writeHead(tokenFailure, { "Access-Control-Allow-Origin": "*" }).end(`{"error": "invalid_grant"}`);
    else if (!silent) void (request.url?.startsWith("/interaction/") ? interact(request, response) : provider.callback()(request, response));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const configured = () => new Provider(issuer, {
    clients: [
      { client_id: "console", token_endpoint_auth_method: "none", redirect_uris: [redirect], grant_types: ["authorization_code", "refresh_token"] },
      { client_id: "warehouse", client_secret: "secret", redirect_uris: [], response_types: [], grant_types: ["client_credentials"] },
    ],
    jwks: { keys: keys.map(({ jwk }) => jwk) },
    cookies: { keys: ["only for tests"] },
    ttl: { AccessToken: () => tokenSeconds, ClientCredentials: 3600, Grant: 3600, IdToken: 3600, Interaction: 3600, RefreshToken: 3600, Session: 3600 },
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: { getResourceServerInfo: (_, resource) => ({ audience: resource, scope: "orderlock:reader orderlock:writer", accessTokenFormat: "jwt" }) },
    },
    clientBasedCORS: (_, origin) => `${origin}/` === redirect,
    issueRefreshToken: (_, client) => client.grantTypeAllowed("refresh_token"),
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    extraTokenClaims: (_, token) => ("accountId" in token ? { email: `${token.accountId}@example.com`, roles: token.accountId.startsWith("clerk") ? ["orderlock:writer"] : [] } : undefined),
  });
  let provider = configured();

  async function interact(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const form = new URL(request.url ?? "", issuer).searchParams;
    const accountId = form.get("user");
    if (accountId === null) return void response.setHeader("Content-Type", "text/html").end(signInPage);
    if (form.has("deny")) return provider.interactionFinished(request, response, { error: "access_denied", error_description: "you chose not to" });
    const grant = new provider.Grant({ accountId, clientId: "console" });
    grant.addOIDCScope("openid profile email");
    return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
  }

  return {
    issuer,
    flags: ["--oidc-issuer", issuer, "--oidc-audience", audience, "--oidc-client-id", "console"],
    requests: () => requests,
    configure(settings: { keys?: typeof keys; redirect?: string; tokenSeconds?: number; tokenFailure?: number; silent?: boolean }): void {
      ({ keys = keys, redirect = redirect, tokenSeconds = tokenSeconds, tokenFailure = tokenFailure, silent = silent } = settings);
      if (settings.keys ?? settings.redirect) provider = configured();
    },
    /** Asks the provider for a program's token. */
    async token(scope: string, resource = audience): Promise<string> {
      const body = new URLSearchParams({ grant_type: "client_credentials", scope, resource });
      const response = await fetch(`${issuer}/token`, { method: "POST", body, headers: { Authorization: `Basic ${btoa("warehouse:secret")}` } });
      return ((await response.json()) as { access_token: string }).access_token;
    },
    /** Makes a token that the provider would not, by default under its key. */
    sign: (claims: JWTPayload, key = keys[0]): Promise<string> => (
      new SignJWT({ iss: issuer, aud: audience, sub: "clerk-a", scope: "orderlock:writer", exp: Math.floor(Date.now() / 1000) + 600, ...claims })
        .setProtectedHeader({ alg: "RS256", kid: key.jwk.kid }).sign(key.privateKey)),
    close: (): void => { server.close().closeAllConnections(); },
  };
}
