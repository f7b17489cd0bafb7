import { pino } from 'pino';
import { DEFAULT_POLICY } from '../../../../src/api/settings.js';
import { Metrics } from '../../../../src/audit/metrics.js';
import { Trail } from '../../../../src/audit/trail.js';
import { Placeholders } from '../../../../src/drainers/node/availability/placeholders.js';
import { Evacuation } from '../../../../src/drainers/node/evacuation.js';
import { EvictionSlots } from '../../../../src/drainers/node/evictor.js';
import { KubeClient } from '../../../../src/kube/client.js';
import { childOf } from '../../../../src/kube/clock.js';
import { Informer } from '../../../../src/kube/informer.js';
import { BUDGETS } from '../../../../src/kube/resources.js';
import type { Reply } from '../../../../src/kube/transport.js';
import { ClusterWorkloads } from '../../../../src/workloads/cluster-workloads.js';
import { EPOCH, VirtualClock } from '../../../model/virtual-clock.js';
import type { Json } from '../../../sandbox/index.js';
import { CORDONED_AT, ownedBy, settle } from './objects.js';

export const ACCEPTED: Reply = { status: 201, body: {} };

const isSelected = ({ metadata, spec }: Json, { fieldSelector, labelSelector }: Json = {}) =>
  (!fieldSelector || fieldSelector === `spec.nodeName=${spec.nodeName}`) &&
  (!labelSelector || 'pod-template-hash' in metadata.labels);

/**
 * Real evacuations against a scripted API server, in virtual time. The test changes `pods` and `budgets` in place, and
 * `after` lets the watches see that. They are one workload, each of whose pods has room. An evicted pod stays until the test removes it.
 */
export function scriptedCluster(
  pods: Json[],
  { budgets = [], settings = {}, strategy, set: setSpec, claim }: Json = {},
) {
  const time = new VirtualClock();
  const now = () => time.now() - EPOCH + CORDONED_AT;
  const clock = { now, monotonic: now, after: time.after.bind(time), random: () => 0 };
  const collections: Json = { pods, poddisruptionbudgets: budgets, services: [] };
  const set = {
    metadata: { name: 'web-1', ownerReferences: ownedBy('Deployment') },
    spec: { replicas: pods.length, ...setSpec },
  };
  const objects: Json = {
    replicasets: set,
    statefulsets: set,
    persistentvolumeclaims: claim,
    deployments: {
      metadata: { namespace: 'shop', name: 'web-1' },
      spec: { strategy: strategy ?? { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%' } } },
    },
  };
  /** The Eviction calls that have had no reply. */
  const calls: { name: string; answer: (reply: Reply) => void }[] = [];
  const uncordoned = new Set<string>();
  const watches = new Set<() => void>();
  const versioned = new WeakSet();
  let version = 1;

  function publish() {
    for (const each of [...pods, ...budgets].filter((object) => !versioned.has(object))) {
      each.metadata.resourceVersion = String(++version);
      versioned.add(each);
    }
    for (const update of watches) update();
  }
  publish();

  async function send({ method, path, query, body }: Json): Promise<Reply> {
    const [plural, name] = path.split('/').slice(-2);
    if (name === 'eviction') return new Promise((answer) => calls.push({ name: plural, answer }));
    if (collections[name]) {
      const items = collections[name].filter((each) => isSelected(each, query));
      return { status: 200, body: { metadata: { resourceVersion: String(version) }, items } };
    }
    const index = pods.findIndex(({ metadata }) => metadata.name === name);
    if (method === 'PATCH') {
      const metadata = { ...pods[index].metadata };
      for (const field of ['labels', 'annotations']) {
        const entries = Object.entries({ ...metadata[field], ...body.metadata[field] });
        metadata[field] = Object.fromEntries(entries.filter(([, value]) => value !== null));
      }
      pods[index] = { ...pods[index], metadata };
      publish();
    }
    return { status: 200, body: plural === 'pods' ? pods[index] : objects[plural] };
  }

  function watch(path: string, query: Json, onEvent: Json, signal: AbortSignal) {
    const select = (): Json[] => collections[path.split('/').at(-1)!].filter((each) => isSelected(each, query));
    let seen = select();
    const update = () => {
      const [before, current] = [seen, (seen = select())];
      for (const old of before.filter(({ metadata }) => !current.some((each) => each.metadata.name === metadata.name)))
        onEvent({
          type: 'DELETED',
          object: { ...old, metadata: { ...old.metadata, resourceVersion: String(++version) } },
        });
      for (const object of current.filter((each) => !before.includes(each))) onEvent({ type: 'MODIFIED', object });
    };
    watches.add(update);
    return new Promise<void>((resolve) => signal.addEventListener('abort', () => (watches.delete(update), resolve())));
  }

  const client = new KubeClient({ send, watch }, clock, childOf().signal);
  const log = pino({ enabled: false });
  const nodeNamed = (name: string): Json => ({
    metadata: { name, uid: name },
    spec: { unschedulable: (name === 'a' || name === 'cordoned') && !uncordoned.has(name) },
    status: { conditions: [{ type: 'Ready', status: name === 'lost' ? 'Unknown' : 'True' }] },
  });
  const room: Json = {
    freshUntil: Infinity,
    add: () => () => {},
    async check(node) {
      await Promise.resolve();
      for (const { metadata } of node.pods()) node.placements.set(metadata.uid, { type: 'Fits' });
    },
  };
  const budgetWatch = new Informer(client, BUDGETS);
  const shared = {
    ...{ client, log, room, nodeNamed },
    trail: new Trail({ clock: client.clock, log, metrics: new Metrics(), writer: { add() {} } }),
    metrics: new Metrics(),
    events: { emit: () => true },
    workloads: new ClusterWorkloads(client),
    placeholders: new Placeholders({ client, local: client, cluster: undefined, namespace: 'draingate', log }),
    budgets: () => (void budgetWatch.start(), budgetWatch),
  };

  function drainOf(name: string, stored: Json = {}) {
    const life = new AbortController();
    const status: Json = { uid: name, deadline: new Date(CORDONED_AT + 3_600_000).toISOString(), ...stored };
    const policy = { ...DEFAULT_POLICY, ...settings };
    const target = { kind: 'Node' as const, name };
    let progress: Json;
    const job: Json = {
      signal: life.signal,
      drain: () => ({ metadata: { name, uid: name }, spec: { target }, status }),
      note: (change) => Object.assign(status, change),
      record: async (change) => Object.assign(status, change),
      report: (latest) => (progress = latest),
      taintOthers: async () => {},
    };
    const evacuation = new Evacuation(job, {
      ...shared,
      slots: new EvictionSlots(),
      node: () => nodeNamed(name),
      nodeState: () => ({ target, node: nodeNamed(name), deadNodeAfter: '10m', now: now() }),
      context: () => ({ settings: policy, status, readDrainRules: async () => undefined }),
    });
    return {
      status,
      /** Resolves with the error, if there is one. */
      ended: evacuation.run(async () => []).catch((error) => error),
      stop: () => life.abort(),
      blockerOf: (pod: string) => progress.blockers.find((blocker) => blocker.name === pod),
      reasons: () => progress.blockers.map(({ reason }) => reason),
    };
  }

  /** Lets time pass. Returns the pods whose Eviction calls are then in flight. */
  async function after(ms: number): Promise<string[]> {
    publish();
    for (const step of [ms, 0, 0, 0]) {
      await settle();
      let isOver = false;
      time.after(step, () => (isOver = true));
      await time.runUntil(() => isOver);
    }
    return calls.map(({ name }) => name);
  }

  async function answer(reply: Reply): Promise<void> {
    for (const call of calls.splice(0)) call.answer(reply);
    await settle();
  }

  return { drainOf, after, answer, room, uncordoned };
}
