// What Karpenter does to a cluster. CI runs these against the simulator, and `npm run test:controllers` against Karpenter.
import assert from 'node:assert/strict';
import { parseDuration } from '../../src/api/time.js';
import { nodeSteps } from '../e2e/node-steps.js';
import { boundClaim, claimPath, localDisk } from '../e2e/volume-steps.js';
import { behaviour, paths, sceneLabel, type Json, type Sandbox } from '../sandbox/index.js';
import { DO_NOT_DISRUPT, KARPENTER, POOL_LABEL } from '../sandbox/karpenter/objects.js';
import { duringRoll } from './held-roll.js';
import { KarpenterPool, type Stage } from './karpenter-pool.js';

export interface Outcome {
  /** For a job that nothing stands in the way of: from Karpenter's first write until the node has gone. */
  seconds?: number;
  /** The most reviews that were refused for one node. */
  refusals?: number;
}

export interface KarpenterJob {
  id: string;
  title: string;
  /** It also runs without draingate, to compare the times. */
  isTimed?: boolean;
  /** It stops draingate, so no other job can run beside it. */
  runsAlone?: boolean;
  run(pool: KarpenterPool, hasNodeGate: boolean): Promise<Outcome | void>;
}

const PROTECTED = { rule: 'protect' };
const ONE_AT_A_TIME = { queue: 'full' };

/** The policy for one round. Pools that share a limit have it under their own names. */
export function karpenterPolicy(round: string): Json {
  const inPool = (id: string, labels?: Json) => ({
    name: id,
    nodeSelector: { matchLabels: { [sceneLabel]: `${id}-${round}`, ...labels } },
  });
  return {
    maxUnavailable: '100%',
    pools: ['urgent', 'queued'].map((id) => ({ ...inPool(id, ONE_AT_A_TIME), maxUnavailable: 1 })),
    removalRules: [
      { name: 'protect', nodeSelector: { matchLabels: PROTECTED }, protect: true },
      { ...inPool('minimum'), minNodes: 2 },
    ],
  };
}

/** Lets placeholder pods reach the nodes of any scene. */
export async function admitPlaceholders({ api }: Sandbox): Promise<void> {
  const annotations = { 'scheduler.alpha.kubernetes.io/node-selector': '' };
  await api.patch('/api/v1/namespaces/draingate', { metadata: { annotations } });
}

export async function runKarpenterJob(
  job: KarpenterJob,
  stage: Stage,
  round: string,
  hasNodeGate: boolean,
): Promise<Outcome> {
  const pool = await KarpenterPool.create(stage, `${job.id}-${round}`);
  try {
    return (await job.run(pool, hasNodeGate)) ?? {};
  } finally {
    await pool.close();
  }
}

/** The pool's only node, with a pod that is slow to stop. */
async function busyNode(pool: KarpenterPool, claimSpec?: Json): Promise<string> {
  const node = await pool.addNode({}, claimSpec);
  await pool.scene.replicaSet('web', { stopDelay: pool.stage.pace.podStopMs, requests: { cpu: '1' } });
  return node;
}

/** A person's drain that never ends takes the only slot of the nodes that are labelled ONE_AT_A_TIME. */
async function fillQueue({ stage, scene }: KarpenterPool): Promise<void> {
  const { heldNode, drain, reaches } = nodeSteps(stage.sandbox);
  const { node } = await heldNode({ labels: ONE_AT_A_TIME }, scene);
  await drain(node);
  await reaches(node, 'Draining');
}

async function assertDrained({ stage }: KarpenterPool, node: string, isExpected: boolean): Promise<void> {
  const drain = await nodeSteps(stage.sandbox).findDrain(node);
  assert.equal(drain !== undefined, isExpected, `draingate ${drain ? 'has' : 'has not'} drained ${node}`);
}

/** A drifted node's database has a budget that allows nothing, and a grace period a little under the NodeClaim's. */
async function meetsDeadline(pool: KarpenterPool, hasNodeGate: boolean, labels?: Json): Promise<void> {
  const { sandbox, pace } = pool.stage;
  const node = await pool.addNode(labels, { terminationGracePeriod: `${pace.graceSeconds + pace.leadSeconds}s` });
  const spec = { terminationGracePeriodSeconds: pace.graceSeconds };
  await pool.scene.statefulSet('db', { stopDelay: 600_000, metadata: { finalizers: ['sandbox.test/keep'] }, spec });
  await pool.scene.budget('db', { maxUnavailable: 0 });
  const [pod] = await pool.scene.pods({ app: 'db' });
  await pool.scene.node();
  await pool.drift();
  const { metadata } = await pool.waitFor('the database to be deleted', async () => {
    const live = await sandbox.api.get(pod);
    return live.metadata.deletionTimestamp && live;
  });
  const granted = metadata.deletionGracePeriodSeconds;
  assert(granted >= pace.graceSeconds * 0.9, `the database got ${granted} s of its ${pace.graceSeconds} s to stop`);
  await assertDrained(pool, node, hasNodeGate);
  await sandbox.api.patch(pod, { metadata: { finalizers: null, annotations: { [behaviour.stopDelay]: '0' } } });
  await pool.goes(node);
}

export const karpenterJobs: KarpenterJob[] = [
  {
    id: 'consolidation',
    title: 'A busy node is consolidated',
    isTimed: true,
    async run(pool, hasNodeGate) {
      const node = await busyNode(pool);
      await pool.scene.node();
      await pool.open({ consolidationPolicy: 'WhenEmptyOrUnderutilized' });
      const seconds = await pool.goes(node);
      await assertDrained(pool, node, hasNodeGate);
      return { seconds };
    },
  },
  {
    id: 'drift',
    title: 'A drifted node is replaced',
    isTimed: true,
    async run(pool, hasNodeGate) {
      const node = await busyNode(pool);
      await pool.drift();
      const seconds = await pool.goes(node);
      await assertDrained(pool, node, hasNodeGate);
      assert.equal((await pool.nodes()).length, 1);
      return { seconds };
    },
  },
  {
    id: 'expiry',
    title: 'A node expires',
    isTimed: true,
    async run(pool) {
      const { expireAfter } = pool.stage.pace;
      const node = await busyNode(pool, { expireAfter });
      const expiresAt = Date.parse((await pool.claimOf(node)).metadata.creationTimestamp) + parseDuration(expireAfter);
      await pool.scene.node();
      const seconds = await pool.goes(node, expiresAt);
      await assertDrained(pool, node, false);
      return { seconds };
    },
  },
  {
    id: 'interruption',
    title: 'A spot node is interrupted',
    isTimed: true,
    async run(pool) {
      const node = await busyNode(pool);
      await pool.scene.node();
      const began = Date.now();
      await pool.interrupt(node);
      const seconds = await pool.goes(node, began);
      await assertDrained(pool, node, false);
      return { seconds };
    },
  },
  {
    id: 'urgent',
    title: 'No rule, pause or full queue holds an interruption',
    async run(pool) {
      const holds = { rule: PROTECTED, pause: { paused: 'true' }, queue: ONE_AT_A_TIME };
      const nodes = await Promise.all(Object.values(holds).map((labels) => pool.addNode(labels)));
      await Promise.all([
        fillQueue(pool),
        pool.pause(holds.pause),
        ...nodes.map((node) => pool.scene.pod(`on-${node}`, { node })),
      ]);
      await Promise.all(nodes.map((node) => pool.interrupt(node)));
      const results = await Promise.allSettled(nodes.map((node) => pool.goes(node)));
      const held = Object.keys(holds).filter((_, index) => results[index].status === 'rejected');
      assert(held.length === 0, `an interruption is held by: ${held.join(', ')}`);
    },
  },
  {
    id: 'protect',
    title: 'Of two empty nodes, the protected one stays in service',
    async run(pool) {
      const [kept, other] = await Promise.all([pool.addNode(PROTECTED), pool.addNode()]);
      await pool.open();
      await pool.goes(other);
      return pool.areLeftAlone([kept]);
    },
  },
  {
    id: 'minimum',
    title: 'Of five empty nodes under minNodes: 2, two stay in service',
    async run(pool) {
      await Promise.all(Array.from({ length: 5 }, () => pool.addNode()));
      await pool.open();
      await pool.waitFor('three nodes to go', async () => (await pool.nodes()).length <= 2);
      const left = (await pool.nodes()).map(({ metadata }) => metadata.name);
      assert.equal(left.length, 2, `${left.length} nodes are left`);
      return pool.areLeftAlone(left);
    },
  },
  {
    id: 'pause',
    title: 'A node that empties during a pause stays, and goes after it',
    async run(pool) {
      const node = await pool.addNode();
      const web = await pool.scene.replicaSet('web');
      const resume = await pool.pause();
      await pool.open();
      await pool.stage.sandbox.api.delete(web);
      const outcome = await pool.areLeftAlone([node]);
      await resume();
      await pool.goes(node);
      return outcome;
    },
  },
  {
    id: 'late',
    title: 'A rule and a pause that come after the taint let the removal finish',
    async run(pool) {
      const node = await pool.addNode();
      await pool.scene.replicaSet('web');
      await pool.drift();
      await pool.isTainted(node);
      await Promise.all([
        pool.pause(),
        pool.stage.sandbox.api.patch(paths.node(node), { metadata: { labels: PROTECTED } }),
      ]);
      await pool.goes(node);
    },
  },
  {
    id: 'data',
    title: 'An empty node with local data stays until its claim has gone',
    async run(pool) {
      const { api } = pool.stage.sandbox;
      const node = await pool.addNode();
      await boundClaim(api, pool.scene, 'data', localDisk(node));
      await pool.open();
      const outcome = await pool.areLeftAlone([node]);
      await api.delete(claimPath(pool.name, 'data'));
      await pool.goes(node);
      return outcome;
    },
  },
  {
    id: 'roll',
    title: 'A node stays while a roll runs its command',
    async run(pool) {
      const { sandbox } = pool.stage;
      const node = await pool.addNode();
      await pool.scene.replicaSet('web');
      await Promise.all([pool.scene.node(), pool.open()]);
      const outcome = await duringRoll(sandbox, node, `${POOL_LABEL}=${pool.name}`, () => pool.areLeftAlone([node]));
      await pool.goes(node);
      return outcome;
    },
  },
  {
    id: 'placeholder',
    title: 'A StatefulSet of one with no room gets a new node',
    async run(pool) {
      const { remove, reaches } = nodeSteps(pool.stage.sandbox);
      const node = await pool.addNode();
      await pool.scene.statefulSet('db', { requests: { cpu: '1' } });
      assert.equal((await remove(node)).status, 403);
      await pool.waitFor('a second node', async () => (await pool.nodes()).length === 2);
      assert.equal((await reaches(node, 'Drained')).outcome, 'Complete');
      assert.equal((await remove(node)).status, 200);
      await pool.goes(node);
      await pool.waitFor('the database to run', async () => (await pool.scene.pods())[0]?.status.phase === 'Running');
    },
  },
  {
    id: 'deadline',
    title: "A blocked pod gets its grace period before the NodeClaim's deadline",
    run: meetsDeadline,
  },
  {
    id: 'queued',
    title: 'So it does when the queue is full',
    async run(pool, hasNodeGate) {
      await fillQueue(pool);
      await meetsDeadline(pool, hasNodeGate, ONE_AT_A_TIME);
    },
  },
  {
    id: 'outage',
    title: 'While draingate is down, no removal begins, and none is left half done',
    runsAlone: true,
    async run(pool, hasNodeGate) {
      const { sandbox } = pool.stage;
      const [drifted, spot, idle] = await Promise.all([pool.addNode(), pool.addNode(), pool.addNode()]);
      // Karpenter evicts a pod with no controller, and draingate's drain does not.
      await Promise.all([drifted, spot].map((node) => pool.scene.pod(`on-${node}`, { node })));
      const setAnnotation = (node: string, value: string | null) =>
        sandbox.api.patch(paths.node(node), { metadata: { annotations: { [DO_NOT_DISRUPT]: value } } });
      await Promise.all([setAnnotation(spot, 'true'), setAnnotation(idle, 'true')]);
      await pool.drift();
      await (hasNodeGate ? nodeSteps(sandbox).blockedBy(drifted, 'Unmanaged') : pool.isTainted(drifted));

      const count = sandbox.replicas.running.length;
      await sandbox.replicas.shutDown();
      try {
        await Promise.all([pool.interrupt(spot), setAnnotation(idle, null)]);
        await Promise.all([pool.goes(spot), pool.goes(drifted)]);
        const isRefusedTaint = ({ verb, objectRef, responseStatus }: Json) =>
          verb === 'patch' && objectRef.name === idle && responseStatus.code === 500;
        await pool.waitFor(
          'a taint to fail',
          () => sandbox.requests(KARPENTER).some(isRefusedTaint) || pool.assertInService([idle]),
        );
        pool.assertInService([idle]);
      } finally {
        await sandbox.replicas.start(count);
      }
      await pool.goes(idle);
    },
  },
];
