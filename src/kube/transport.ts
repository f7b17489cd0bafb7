import type { Agent } from 'node:https';
import { createConfiguration, type HttpMethod, type KubeConfig, RequestContext, Watch } from '@kubernetes/client-node';
import type { KubeObject } from '../api/object.js';

export type Query = Record<string, string | undefined>;

export interface Call {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Query;
  /** A PATCH is always a JSON merge patch. */
  body?: object;
}

export interface Reply {
  status: number;
  body: unknown;
  /** The `Warning` header. */
  warning?: string;
  retryAfterSeconds?: number;
}

export type WatchEvent =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: KubeObject }
  | { type: 'ERROR'; object: { code?: number; message?: string } };

/** The connection to one API server. */
export interface Transport {
  /** Rejects only when no reply came. */
  send(call: Call, signal: AbortSignal): Promise<Reply>;
  /** Resolves when the server closes the watch; rejects when it breaks or is aborted. */
  watch(path: string, query: Query, onEvent: (event: WatchEvent) => void, signal: AbortSignal): Promise<void>;
  /** Wraps a call and its timeout, since a person may take longer to log in than any call waits. */
  loggedIn?(send: () => Promise<Reply>): Promise<Reply>;
}

/** Where a credential comes from that can be renewed. */
export interface RenewableLogin<Credential> {
  credential(): Promise<Credential>;
  /** The API server has answered 401 to it, so the next one has to be new. */
  reject(credential: Credential): void;
}

/** The same transport, with a check that may throw just before each write. */
export function guardWrites(transport: Transport, check: () => void): Transport {
  return {
    async send(call, signal) {
      if (call.method !== 'GET') check();
      return transport.send(call, signal);
    },
    watch: (...watch) => transport.watch(...watch),
  };
}

/** Shorter than the idle limits of API servers and their load balancers, so that a kept connection is a live one. */
const IDLE_CONNECTION_MS = 30_000;
/** client-node reads and decodes the credentials anew for every call. */
const CREDENTIALS_FRESH_MS = 1000;

/**
 * An API server quotes the whole URL of a webhook that it has failed to call, with the secret in its path. Errors go on
 * into logs, Events and statuses, so the secret is taken out of every reply that is one.
 */
const WEBHOOK_PATH_SECRET = /(?<=\.draingate\.io\/)[0-9a-f]{32}/g;

interface Credentials {
  agent: Agent;
  headers: Record<string, string>;
}

/**
 * client-node's authentication, HTTP pipeline and watch, on plain JSON: its typed models drop unknown fields.
 * It would open a TLS connection for each call, so its agent is kept for as long as the certificates stay the same.
 */
export function connect<Credential>(config: KubeConfig, login?: RenewableLogin<Credential>): Transport {
  const cluster = config.getCurrentCluster();
  const server = cluster?.server.replace(/\/+$/, '');
  if (!server) throw new Error(`context ${JSON.stringify(config.getCurrentContext())} names no cluster`);
  const { httpApi } = createConfiguration();
  let kept: { agent: Agent; certificates: string } | undefined;
  let known: { credentials: Credentials; at: number } | undefined;

  async function authenticate(): Promise<Credentials> {
    if (known && performance.now() - known.at < CREDENTIALS_FRESH_MS) return known.credentials;
    const probe = new RequestContext(`${server}`, 'GET' as HttpMethod);
    await config.applySecurityAuthentication(probe);
    const agent = probe.getAgent() as Agent;
    const { ca, cert } = agent.options as { ca?: Buffer; cert?: Buffer };
    const certificates = `${ca?.toString()}${cert?.toString()}`;
    if (kept?.certificates !== certificates) {
      agent.options.timeout = IDLE_CONNECTION_MS;
      // A cluster's CA file may hold only an intermediate. Go clients trust it; Node would look for its root.
      agent.options.allowPartialTrustChain = true;
      kept = { agent: Object.assign(agent, { keepAlive: true }), certificates };
    }
    const headers = { ...probe.getHeaders(), Accept: 'application/json', 'User-Agent': 'draingate' };
    known = { credentials: { agent: kept.agent, headers }, at: performance.now() };
    return known.credentials;
  }

  // Watches take their connections from the same pool. Watch writes to the options that it is given, so it gets a copy.
  const applyToFetchOptions = async (): Promise<Credentials> => ({ ...(await authenticate()) });
  const getCurrentCluster = (): object => ({ ...cluster, server });
  const watcher = new Watch({ applyToFetchOptions, getCurrentCluster } as unknown as KubeConfig);

  let lastLogin: Credential | undefined;
  async function sendAs(from: RenewableLogin<Credential>, send: () => Promise<Reply>): Promise<Reply> {
    const credential = await from.credential();
    if (credential !== lastLogin) known = undefined;
    lastLogin = credential;
    const reply = await send();
    if (reply.status === 401) from.reject(credential);
    return reply;
  }

  return {
    // A call that was not authenticated has had no effect. A watch that fails is followed by a list, which comes here.
    loggedIn:
      login &&
      (async (send) => {
        const reply = await sendAs(login, send);
        return reply.status === 401 ? sendAs(login, send) : reply;
      }),

    async send({ method, path, query = {}, body }, signal) {
      const request = new RequestContext(server + path, method as HttpMethod);
      for (const [key, value] of Object.entries(query)) if (value !== undefined) request.setQueryParam(key, value);
      const credentials = await authenticate();
      for (const [key, value] of Object.entries(credentials.headers)) request.setHeaderParam(key, value);
      request.setAgent(credentials.agent);
      if (body) {
        request.setHeaderParam('Content-Type', `application/${method === 'PATCH' ? 'merge-patch+' : ''}json`);
        request.setBody(JSON.stringify(body));
      }
      request.setSignal(signal);
      const { httpStatusCode: status, headers, body: content } = await httpApi.send(request).toPromise();
      const received = await content.text();
      const text = status < 400 ? received : received.replace(WEBHOOK_PATH_SECRET, 'REDACTED');
      return {
        status,
        body: headers['content-type']?.includes('json') ? (JSON.parse(text) as unknown) : { message: text.trim() },
        warning: headers.warning,
        retryAfterSeconds: Number(headers['retry-after']) || undefined,
      };
    },

    watch(path, query, onEvent, signal) {
      return new Promise((resolve, reject) => {
        let open = true;
        const done = (error?: Error | null): void => {
          open = false;
          if (error) reject(error);
          else resolve();
        };
        const deliver = (event: WatchEvent): void => {
          if (open) onEvent(event);
        };
        signal.addEventListener('abort', () => done(new Error('the watch was aborted')));
        watcher
          .watch(path, query, (type, object: KubeObject) => deliver({ type, object } as WatchEvent), done)
          .then((stream) => {
            if (signal.aborted) stream.abort();
            signal.addEventListener('abort', () => stream.abort());
          }, done);
      });
    },
  };
}
