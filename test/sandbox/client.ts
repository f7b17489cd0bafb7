import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { request, type Agent } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { parseAllDocuments } from 'yaml';
import { sleep, until } from './wait.js';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- tests read and write raw JSON of every kind
export type Json = any;

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Json;
}

/** A URL path, or an object with apiVersion, kind and metadata. */
export type Ref = string | { apiVersion: string; kind: string; metadata: { name?: string; namespace?: string } };

export const patchTypes = {
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

export const paths = {
  node: (name = '') => `/api/v1/nodes/${name}`,
  pod: (namespace: string, name = '') => `/api/v1/namespaces/${namespace}/pods/${name}`,
  drain: (name = '') => `/apis/draingate.io/v1/drains/${name}`,
  pause: (name = '') => `/apis/draingate.io/v1/drainpauses/${name}`,
  records: '/apis/draingate.io/v1/auditrecords',
  reservations: '/apis/draingate.io/v1/reservationsets/default',
  policy: '/apis/draingate.io/v1/drainpolicies/default',
};

/** Raw JSON over keep-alive connections. `request` and `delete` return any status; the others throw on a failure. */
export class Client {
  private readonly resources = new Map<string, { name: string; namespaced: boolean }>();

  constructor(
    readonly server: string,
    private readonly agent: Agent,
    private readonly headers: OutgoingHttpHeaders,
  ) {}

  /** The same client, impersonating someone. They have only the rights that RBAC gives them. */
  as(user: string, groups: string[] = []): Client {
    const headers = { 'impersonate-user': user, ...(groups.length > 0 && { 'impersonate-group': groups }) };
    return new Client(this.server, this.agent, { ...this.headers, ...headers });
  }

  async request(method: string, ref: Ref, body?: Json, contentType = 'application/json'): Promise<Reply> {
    const response = await this.open(method, await this.pathOf(ref), AbortSignal.timeout(90_000), body, contentType);
    const content = await text(response);
    const isJson = response.headers['content-type']?.startsWith('application/json');
    return { status: response.statusCode!, headers: response.headers, body: isJson ? JSON.parse(content) : content };
  }

  get(ref: Ref): Promise<Json> {
    return this.must('GET', ref);
  }

  /** The object, or undefined when there is none. */
  async find(ref: Ref): Promise<Json> {
    const reply = await this.request('GET', ref);
    return reply.status === 404 ? undefined : bodyOf(reply, 'GET');
  }

  async list(path: string, query: Record<string, string> = {}): Promise<Json[]> {
    const list = await this.get(`${path}${path.includes('?') ? '&' : '?'}${new URLSearchParams(query)}`);
    return list.items.map((item: Json) => ({ apiVersion: list.apiVersion, kind: list.kind.slice(0, -4), ...item }));
  }

  async create(object: Json): Promise<Json> {
    return this.must('POST', await this.pathOf({ ...object, metadata: { ...object.metadata, name: '' } }), object);
  }

  /** Server-side apply, taking over conflicting fields. */
  async apply(object: Json): Promise<Json> {
    const path = `${await this.pathOf(object)}?fieldManager=sandbox&force=true`;
    return this.must('PATCH', path, object, patchTypes.apply);
  }

  /** Applies each document in order, and waits until the CRDs among them are served. */
  async applyAll(documents: string | Json[]): Promise<void> {
    const objects = typeof documents === 'string' ? parseAllDocuments(documents).map((one) => one.toJS()) : documents;
    const pending: Json[] = [];
    const awaitPending = () => Promise.all(pending.splice(0).map((crd) => this.awaitServed(crd)));
    for (const object of objects.filter(Boolean)) {
      if (object.kind === 'CustomResourceDefinition') pending.push(object);
      else await awaitPending();
      await this.apply(object);
    }
    await awaitPending();
  }

  patch(ref: Ref, patch: Json, type: 'merge' | 'json' | 'strategic' = 'merge'): Promise<Json> {
    return this.must('PATCH', ref, patch, patchTypes[type]);
  }

  /** `options` are DeleteOptions, such as `{ dryRun: ['All'] }`. */
  delete(ref: Ref, options?: Json): Promise<Reply> {
    return this.request('DELETE', ref, options);
  }

  /** Calls back for what exists (as ADDED) and for each change, across API server restarts, until stopped. */
  async watch(path: string, onEvent: (type: string, object: Json) => void): Promise<() => void> {
    const stop = new AbortController();
    const known = new Map<string, Json>();
    const deliver = (type: string, object: Json) => {
      if (type === 'DELETED') known.delete(object.metadata.uid);
      else known.set(object.metadata.uid, object);
      onEvent(type, object);
    };
    const relist = async () => {
      const { items, metadata } = await this.get(path);
      const present = new Set(items.map((item: Json) => item.metadata.uid));
      for (const [uid, object] of known) if (!present.has(uid)) deliver('DELETED', object);
      for (const item of items) deliver(known.has(item.metadata.uid) ? 'MODIFIED' : 'ADDED', item);
      return metadata.resourceVersion as string;
    };
    const follow = async (version: string) => {
      const url = `${path}${path.includes('?') ? '&' : '?'}watch=true&resourceVersion=${version}`;
      const response = await this.open('GET', url, stop.signal);
      if (response.statusCode !== 200) return void response.resume();
      for await (const line of createInterface({ input: response })) {
        const { type, object } = JSON.parse(line);
        if (type !== 'ERROR') deliver(type, object);
      }
    };

    const first = await relist();
    void (async () => {
      await follow(first).catch(() => {});
      while (!stop.signal.aborted) {
        await sleep(200, undefined, { signal: stop.signal, ref: false })
          .then(relist)
          .then(follow)
          .catch(() => {});
      }
    })();
    return () => stop.abort();
  }

  async pathOf(ref: Ref): Promise<string> {
    if (typeof ref === 'string') return ref;
    const { apiVersion, kind, metadata } = ref;
    const base = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    if (!this.resources.has(`${base} ${kind}`)) {
      for (const resource of (await this.get(base)).resources) {
        if (!resource.name.includes('/')) this.resources.set(`${base} ${resource.kind}`, resource);
      }
    }
    const resource = this.resources.get(`${base} ${kind}`);
    if (!resource) throw new Error(`${apiVersion} has no kind ${kind}`);
    const scope = resource.namespaced ? `namespaces/${metadata.namespace ?? 'default'}` : '';
    return [base, scope, resource.name, metadata.name].filter(Boolean).join('/');
  }

  private async awaitServed(crd: Json): Promise<void> {
    const { group, names, versions } = crd.spec;
    const { name: version } = versions.find((one: Json) => one.served);
    await until(`${crd.metadata.name} to be served`, async () => {
      const discovery = await this.find(`/apis/${group}/${version}`);
      return discovery?.resources.some((resource: Json) => resource.name === names.plural);
    });
    // The API server holds every create for two seconds while the CRD has been established for less than five.
    const { conditions } = (await this.get(crd)).status;
    const path = `/status/conditions/${conditions.findIndex(({ type }: Json) => type === 'Established')}`;
    const backdate = [{ op: 'replace', path: `${path}/lastTransitionTime`, value: new Date(Date.now() - 60_000) }];
    await this.patch(`${await this.pathOf(crd)}/status`, backdate, 'json');
    await until(`${crd.metadata.name} to be listed`, async () => {
      return (await this.request('GET', `/apis/${group}/${version}/${names.plural}`)).status === 200;
    });
  }

  private async must(method: string, ref: Ref, body?: Json, contentType?: string): Promise<Json> {
    const path = await this.pathOf(ref);
    return bodyOf(await this.request(method, path, body, contentType), `${method} ${path}`);
  }

  private open(method: string, path: string, signal: AbortSignal, body?: Json, contentType?: string) {
    const content = body === undefined ? undefined : JSON.stringify(body);
    const headers = {
      ...this.headers,
      ...(content && { 'content-type': contentType, 'content-length': Buffer.byteLength(content) }),
    };
    return new Promise<IncomingMessage>((resolve, reject) => {
      request(this.server + path, { method, agent: this.agent, headers, signal }, resolve)
        .on('error', reject)
        .end(content);
    });
  }
}

function bodyOf({ status, body }: Reply, what: string): Json {
  if (status >= 300) throw Object.assign(new Error(`${what}: ${status} ${body.message ?? body}`), { status });
  return body;
}
