import createClient, { createFinalURL, defaultPathSerializer, type HeadersOptions, mergeHeaders } from "openapi-fetch";
import type { Endpoint } from "./endpoint.js";
import { serialize } from "./json.js";
import { serializeQuery } from "./query.js";
import { type Policy, send } from "./retry.js";
import type { paths } from "./schema.js";
import type { Api, Calls } from "./types.js";
import { type Answer, isWrite, type Outgoing } from "./wire.js";

interface Init {
  params?: { path?: Record<string, unknown>; query?: Record<string, unknown>; header?: HeadersOptions };
  headers?: HeadersOptions;
  body?: unknown;
  signal?: AbortSignal;
}

/**
 * Returns the generated client, and the same calls for the collections to use. Theirs build no
 * `Request` and no `Response`, which in Node would cost several times the rest of a batched call.
 * Middleware needs both, so once there is some they go through the generated client too.
 */
export function createApi(endpoint: Endpoint, policy: Policy): { api: Api; calls: Calls } {
  const generated = createClient<paths>({
    baseUrl: endpoint.url,
    headers: endpoint.identity,
    bodySerializer: serialize,
    querySerializer: serializeQuery,
    fetch: async (request) => (await send(await outgoing(request), policy)).response,
  });
  const direct = (method: string) => (path: string, init: Init) => sendDirectly(method, path, init, endpoint, policy);
  const calls = { GET: direct("GET"), POST: direct("POST"), PATCH: direct("PATCH"), DELETE: direct("DELETE") } as unknown as Calls;
  const use: Api["use"] = (...middleware) => {
    generated.use(...middleware);
    Object.assign(calls, generated);
  };
  return { api: { ...generated, use }, calls };
}

async function outgoing(request: Request): Promise<Outgoing> {
  const { url, method, headers } = request;
  return {
    url,
    method,
    headers,
    body: isWrite(request) ? (await request.text()) || null : null,
    // The signal follows the caller's only while its request is reachable, so it is read from there each time.
    get signal() {
      return request.signal;
    },
  };
}

async function sendDirectly(method: string, path: string, { params = {}, ...init }: Init, endpoint: Endpoint, policy: Policy): Promise<Answer> {
  const url = createFinalURL(path, { baseUrl: endpoint.base, params, querySerializer: serializeQuery, pathSerializer: defaultPathSerializer });
  const headers = mergeHeaders(endpoint.identity, init.headers, params.header);
  const body = init.body === undefined ? null : serialize(init.body);
  if (body !== null) headers.set("Content-Type", "application/json");
  await Promise.resolve(); // so a call that is aborted as soon as it is made has certainly not been sent
  return send({ url, method, headers, body, signal: init.signal }, policy);
}
