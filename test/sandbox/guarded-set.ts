import pino from 'pino';
import type { OpenSearchEndpoint } from '../../src/drainers/statefulset/opensearch/fields.js';
import type { Drain, DrainStatus } from '../../src/api/drain.js';
import { withDefaults } from '../../src/api/settings.js';
import { Events } from '../../src/audit/events.js';
import type { Job, Progress } from '../../src/drainers/drainer.js';
import { StatefulSetDrainer } from '../../src/drainers/statefulset/drainer.js';
import type { HttpClient } from '../../src/drainers/statefulset/http-client.js';
import { KubeClient } from '../../src/kube/client.js';
import { systemClock } from '../../src/kube/clock.js';
import { Secrets } from '../../src/kube/secrets.js';
import type { Call, Reply } from '../../src/kube/transport.js';
import type { Json } from './client.js';

export const setUid = 'uid-of-data';
const core = '/api/v1/namespaces/search';

/** The StatefulSet search/data, its pods, its Secrets and its policy, held in memory and read through the real client. */
export class GuardedSet {
  namespace: Json = { metadata: { name: 'search' } };
  set: Json;
  readonly pods = new Map<string, Json>();
  readonly secrets = new Map<string, Record<string, string>>();
  /** The Events and AuditRecords. */
  readonly created: Json[] = [];
  readonly client = new KubeClient(
    { send: async (call) => structuredClone(this.answer(call)), watch: () => Promise.reject(new Error('no watches')) },
    // Date is looked up on each call, so that fake timers move this clock too.
    { ...systemClock, now: () => Date.now(), monotonic: () => Date.now() },
    new AbortController().signal,
  );
  policy = withDefaults();
  private ipOf?: (pod: string) => string;

  constructor(replicas = 3, opensearch: OpenSearchEndpoint = { url: 'http://127.0.0.1:9200' }) {
    const metadata = { namespace: 'search', name: 'data', uid: setUid, generation: 1, labels: { app: 'data' } };
    this.set = { metadata, spec: { replicas, template: {} } };
    for (let ordinal = 0; ordinal < replicas; ordinal++) this.addPod(`data-${ordinal}`);
    this.guard(opensearch);
  }

  guard(opensearch: OpenSearchEndpoint): void {
    const selector = { matchLabels: { app: 'data' } };
    this.policy = withDefaults({ statefulSets: [{ namespace: 'search', selector, opensearch }] });
  }

  /** For a backend that reaches each member at its pod's address. */
  guardBy(backend: Json, ipOf: (pod: string) => string): void {
    this.policy = withDefaults({ statefulSets: [{ namespace: 'search', ...backend }] });
    this.ipOf = ipOf;
    for (const name of this.pods.keys()) this.addPod(name);
  }

  addPod(name: string, uid = `uid-of-${name}`): void {
    const ownerReferences = [{ kind: 'StatefulSet', name: 'data', uid: setUid, controller: true }];
    const status = { phase: 'Running', podIP: this.ipOf?.(name), conditions: [{ type: 'Ready', status: 'True' }] };
    this.pods.set(name, { metadata: { namespace: 'search', name, uid, ownerReferences }, status });
  }

  drainer(http: HttpClient, assertMayWrite?: () => void): StatefulSetDrainer {
    const { client } = this;
    const log = pino({ level: 'silent' });
    const edges = { client, http, assertMayWrite, log, events: new Events(log) };
    return new StatefulSetDrainer({ ...edges, secrets: new Secrets(client, 'draingate'), policy: () => this.policy });
  }

  private answer({ method, path, body }: Call): Reply {
    if (method === 'POST') {
      this.created.push(body);
      return { status: 201, body };
    }
    const name = path.split('/').at(-1)!;
    const secret = this.secrets.get(name);
    const data = Object.entries(secret ?? {}).map(([key, value]) => [key, Buffer.from(value).toString('base64')]);
    const object = {
      [core]: this.namespace,
      '/apis/apps/v1/namespaces/search/statefulsets/data': this.set,
      [`${core}/pods`]: { items: [...this.pods.values()], metadata: {} },
      [`${core}/pods/${name}`]: this.pods.get(name),
      [`${core}/secrets/${name}`]: secret && { data: Object.fromEntries(data) },
    }[path];
    if (!object) return { status: 404, body: {} };
    if (method === 'PATCH') {
      const merged = Object.entries({ ...object.metadata.annotations, ...(body as Json).metadata.annotations });
      object.metadata.annotations = Object.fromEntries(merged.filter(([, value]) => value !== null));
    }
    return { status: 200, body: object };
  }
}

export function memberDrain(name: string, status: DrainStatus = {}): Drain {
  return {
    metadata: { name: `pod-search.${name}`, uid: name, resourceVersion: '1', creationTimestamp: '' },
    spec: { target: { kind: 'Pod', namespace: 'search', name } },
    status: { phase: 'Draining', uid: setUid, ...status },
  };
}

/** The coordinator's side of a job. */
export class RecordingJob implements Job {
  readonly reports: Progress[] = [];
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;

  constructor(
    private readonly own: Drain,
    private readonly others: Drain[] = [],
  ) {}

  drain = () => this.own;
  terms = () => ({ deadline: Infinity, onTimeout: 'Fail', noRoom: 'Warn' }) as const;
  siblings = () => this.others;
  report = (progress: Progress) => void this.reports.push(progress);
  note = () => {};
  abort = () => this.controller.abort(new Error('aborted'));

  async record(change: Pick<DrainStatus, 'backend'>): Promise<void> {
    this.signal.throwIfAborted();
    this.own.status = { ...this.own.status, ...structuredClone(change) };
  }
}
