// Signing in at the company's OpenID Connect provider, by authorization code with PKCE.
import type { Schemas } from "@orderlock/sdk";
import * as oauth from "oauth4webapi";
import type { Credential } from "./clerk.js";
import { Item } from "./storage.js";

export type Provider = Schemas["OidcClient"];

interface Tokens {
  provider: Provider;
  access: string;
  refresh?: string;
  /** When to ask for the next access token, and when this one ends, on the browser's clock. */
  renewAt: number;
  expiresAt: number;
}

/** What must last while the person is at the provider. */
const keptRequest = new Item<{ provider: Provider; verifier: string; state: string; returnTo: string }>("orderlock.request");
const keptTokens = new Item<Tokens>("orderlock.tokens.1");
let tokens = keptTokens.read();

/**
 * A duplicated tab gets a copy of what is kept. If both used one refresh token, a provider that
 * rotates them would sign both out. So that token is kept only when the page is `ending`.
 */
export function keepTokens(next: Tokens | undefined, ending = false): void {
  tokens = next;
  keptTokens.write(next && { ...next, refresh: ending ? next.refresh : undefined });
}

addEventListener("pagehide", () => { keepTokens(tokens, true); });
addEventListener("pageshow", () => { keepTokens(tokens); });

export const hasTokens = (): boolean => tokens !== undefined;

/** After a sign-out, the provider must ask who is there. It would otherwise let the next person in as the last. */
const signedOutMark = "orderlock.signedOut";

const unreachable = "the provider cannot be reached, or does not allow requests from this origin (CORS).";

const redirectUri = (): string => `${location.origin}/`;

const clientOf = ({ client_id }: Provider): oauth.Client => ({ client_id });

/** A provider on plain HTTP is on loopback, since the server accepts no other. */
function optionsFor({ issuer, audience }: Provider) {
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- It is marked so only to stand out.
  return { [oauth.allowInsecureRequests]: issuer.startsWith("http:"), additionalParameters: resourceOf(audience), signal: AbortSignal.timeout(15_000) };
}

/** RFC 8707 asks for an audience by its URI. */
const resourceOf = (audience: string): Record<string, string> => (URL.canParse(audience) ? { resource: audience } : {});

/** Returns the address of the provider's page. */
export async function beginSignIn(provider: Provider): Promise<string> {
  if (!isSecureContext) throw new Error("Signing in needs HTTPS, and this page came over plain HTTP.");
  const [verifier, state] = [oauth.generateRandomCodeVerifier(), oauth.generateRandomState()];
  const url = new URL(provider.authorization_endpoint);
  const parameters = {
    response_type: "code", client_id: provider.client_id, redirect_uri: redirectUri(), scope: provider.scope, state,
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier), code_challenge_method: "S256",
    audience: provider.audience, ...resourceOf(provider.audience), ...(localStorage.getItem(signedOutMark) ? { prompt: "login" } : {}),
  };
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  keptRequest.write({ provider, verifier, state, returnTo: location.hash });
  return url.href;
}

/** If the page is the provider's answer to this tab's request, exchanges its code for tokens. It throws a sentence for the person. */
export async function finishSignIn(): Promise<void> {
  const answer = new URLSearchParams(location.search);
  if (!answer.has("state")) return;
  const request = keptRequest.read();
  keptRequest.write(undefined);
  history.replaceState(null, "", `/${request?.returnTo ?? ""}`);
  dispatchEvent(new HashChangeEvent("hashchange"));
  if (!request) return; // as after Back, or from a link that someone else has made
  const { provider, verifier, state } = request;
  try {
    const checked = oauth.validateAuthResponse(provider, clientOf(provider), answer, state);
    const response = await oauth.authorizationCodeGrantRequest(provider, clientOf(provider), oauth.None(), checked, redirectUri(), verifier, optionsFor(provider));
    keep(provider, await tokensIn(response));
    localStorage.removeItem(signedOutMark);
  } catch (error) {
    const { error_description, error: code, message } = error as Partial<oauth.AuthorizationResponseError>;
    throw new Error(`Signing in did not work: ${error instanceof TypeError ? unreachable : (error_description ?? code ?? message ?? "")}`, { cause: error });
  }
}

/** The ID token is not read. The server checks the access token, and says who it stands for. */
async function tokensIn(response: Response): Promise<oauth.TokenEndpointResponse> {
  if (response.status >= 500 || response.status === 429) throw new TypeError(unreachable);
  const body = (await response.json()) as Partial<oauth.TokenEndpointResponse & oauth.OAuth2Error>;
  if (!response.ok || !body.access_token) throw new Error(body.error_description ?? body.error ?? `the provider answered ${response.status}.`);
  return body as oauth.TokenEndpointResponse;
}

function keep(provider: Provider, { access_token, refresh_token, expires_in = 3600 }: oauth.TokenEndpointResponse): void {
  const renewAt = Date.now() + Math.max(expires_in / 2, expires_in - 60) * 1000;
  keepTokens({ provider, access: access_token, refresh: refresh_token, renewAt, expiresAt: Date.now() + expires_in * 1000 });
}

const retryMs = 3000;

/** While the provider is away, it is asked again and again. Once it has refused, the old token serves until the server stops accepting it. */
async function renew(old: Tokens, refresh: string): Promise<void> {
  const { provider } = old;
  try {
    const next = await tokensIn(await oauth.refreshTokenGrantRequest(provider, clientOf(provider), oauth.None(), refresh, optionsFor(provider)));
    if (tokens === old) keep(provider, { refresh_token: refresh, ...next });
  } catch (error) {
    const isAway = error instanceof TypeError || error instanceof DOMException;
    if (tokens === old) keepTokens({ ...old, refresh: isAway ? refresh : undefined, renewAt: Date.now() + retryMs });
  }
}

/** Gives the access token, and renews it shortly before it expires. */
export function providerCredential(): Credential {
  let renewing: Promise<void> | undefined;
  let last = tokens?.access ?? "";
  return async () => {
    if (tokens?.refresh && Date.now() >= tokens.renewAt) {
      renewing ??= renew(tokens, tokens.refresh).finally(() => (renewing = undefined));
      if (Date.now() >= tokens.expiresAt - retryMs) await renewing;
    }
    // An expired token would end a sign-in that can still be renewed. This way the request fails as if it were lost.
    if (tokens?.refresh && Date.now() >= tokens.expiresAt - 1000) throw new TypeError(unreachable);
    return (last = tokens?.access ?? last); // a last request, which releases a lease, may follow the sign-out
  };
}

export function noteSignOut(): void {
  if (tokens) localStorage.setItem(signedOutMark, "yes");
}
