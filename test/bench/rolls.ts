import {
  isReady,
  paths,
  run,
  sceneLabel,
  serviceAccountUser,
  until,
  type Json,
  type Result,
  type Sandbox,
  type Scene,
} from '../sandbox/index.js';
import { answerRolls } from '../sandbox/roll-heartbeats.js';
import { addNodes, inParallel } from './cluster.js';
import { atLeast, atMost, cpuSeconds, requestsSince, untargeted, type Figure } from './figures.js';
import { scaled, withCommas } from './sizes.js';
import { withSandbox } from './with-sandbox.js';

const KUBELET_HEARTBEAT_MS = 10_000;
const FLEET_SIZES = [scaled(500, 10), scaled(5000, 100)];
const FLEET_PARALLEL = 50;
const LONG_MS = 30 * 60_000;

interface Shape {
  title: string;
  nodes: number;
  deployments: number;
  replicas: number;
  budget?: Json;
  spareNodes?: number;
  /** The kubelets renew their Leases at their usual pace, and not as soon as the roll waits for that. */
  slowHeartbeats?: boolean;
}

const TIGHT: Shape = {
  title: '8 nodes, 4 Deployments of 16 under `maxUnavailable: 1`',
  ...{ nodes: 8, deployments: 4, replicas: 16, budget: { maxUnavailable: 1 } },
};
const OTHER_SHAPES: Shape[] = [
  { ...TIGHT, title: 'the same with a heartbeat every 10 s', slowHeartbeats: true },
  {
    title: '4 nodes, 2 Deployments of 40 under `maxUnavailable: 25%`',
    nodes: 4,
    deployments: 2,
    replicas: 40,
    budget: { maxUnavailable: '25%' },
  },
  { title: '4 nodes, 16 single pods with no budget, which kubectl takes down', nodes: 4, deployments: 16, replicas: 1 },
];

function assertDone({ code, stderr }: Result): void {
  if (code !== 0) throw new Error(`It exited with ${code}: ${stderr.slice(-2000)}`);
}

const rollPool = async (sandbox: Sandbox, selector: string, ...flags: string[]) =>
  assertDone(await sandbox.cli('roll', '-l', selector, '--no-reboot', flags, '--', 'true', { timeout: LONG_MS }));

async function kubectlLoop(sandbox: Sandbox, nodes: string[]): Promise<void> {
  for (const node of nodes) {
    assertDone(await sandbox.kubectl('drain', node, { timeout: LONG_MS }));
    assertDone(await run('true', []));
    assertDone(await sandbox.kubectl('uncordon', node));
  }
}

async function allReady(scene: Scene, count: number): Promise<void> {
  const isSettled = (pods: Json[]) => pods.length === count && pods.every(isReady);
  await until('every pod to be Ready', async () => isSettled(await scene.pods()), { interval: 100 });
}

/** Times one way to roll a new pool of that shape, until every pod is Ready again. */
async function timed(sandbox: Sandbox, shape: Shape, rollWith: (nodes: string[], selector: string) => Promise<void>) {
  const scene = await sandbox.scene();
  const pool = scene.namespace;
  const nodes = (await scene.nodes(shape.nodes, { labels: { pool } })).sort();
  const apps = Array.from({ length: shape.deployments }, (_, index) => `app-${index}`);
  await Promise.all(apps.map((app) => scene.deployment(app, { replicas: shape.replicas, startDelay: 1000 })));
  if (shape.budget) await Promise.all(apps.map((app) => scene.budget(app, shape.budget)));
  await scene.nodes(shape.spareNodes ?? 0);

  const stopAnswers = await answerRolls(sandbox, () => !shape.slowHeartbeats);
  const renew = () => nodes.forEach((node) => sandbox.kubelets.renewLease(node).catch(() => {}));
  const heartbeats = setInterval(renew, KUBELET_HEARTBEAT_MS);
  const [since, pods] = [Date.now(), shape.deployments * shape.replicas];
  try {
    await rollWith(nodes, `pool=${pool}`);
    await allReady(scene, pods);
  } finally {
    stopAnswers();
    clearInterval(heartbeats);
  }
  const seconds = (Date.now() - since) / 1000;
  const isEviction = ({ objectRef, responseStatus }: Json) =>
    objectRef?.subresource === 'eviction' && responseStatus.code === 201;
  return { seconds, pods, evictions: requestsSince(sandbox, since, serviceAccountUser).filter(isEviction).length };
}

const byDraingate = (sandbox: Sandbox, shape: Shape) =>
  timed(sandbox, shape, (_, selector) => rollPool(sandbox, selector));

async function compared(sandbox: Sandbox, shape: Shape) {
  const own = await byDraingate(sandbox, shape);
  const loop = await timed(sandbox, shape, (nodes) => kubectlLoop(sandbox, nodes));
  const work = `A roll of ${shape.title}: kubectl loop / draingate`;
  const speed = [work, `${loop.seconds.toFixed(1)} / ${own.seconds.toFixed(1)} s`, loop.seconds / own.seconds] as const;
  return { own, speed };
}

export async function roll(sandbox: Sandbox): Promise<Figure[]> {
  const { own, speed } = await compared(sandbox, TIGHT);
  const withSpare = await byDraingate(sandbox, { ...TIGHT, spareNodes: 1 });
  const evictions = (work: string, { evictions, pods }: typeof own, limit: number) =>
    atMost(work, `${evictions} for ${pods}`, evictions / pods, limit);
  return [
    atLeast(...speed, 3),
    evictions('Evictions for each pod in that roll', own, 1.2),
    evictions('The same with one spare node', withSpare, 1),
  ];
}

export async function rollShapes(sandbox: Sandbox): Promise<Figure[]> {
  const figures = [];
  for (const shape of OTHER_SHAPES) figures.push(untargeted(...(await compared(sandbox, shape)).speed));
  return figures;
}

/** The server's CPU time for a roll of that many new, empty nodes. */
async function costOfRoll(sandbox: Sandbox, size: number) {
  const [replica] = sandbox.replicas.running;
  const scene = await sandbox.scene();
  const nodes = await addNodes(sandbox, scene, size);
  const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', spec: {} };
  await inParallel(nodes, (name) => sandbox.api.create({ ...lease, metadata: { namespace: 'kube-node-lease', name } }));
  const [before, since] = [await cpuSeconds(replica), Date.now()];
  await rollPool(sandbox, `${sceneLabel}=${scene.namespace}`, '--parallel', String(FLEET_PARALLEL));
  const cost = { cpu: (await cpuSeconds(replica)) - before, seconds: (Date.now() - since) / 1000 };
  if ((await sandbox.api.list(paths.node())).some(({ spec }) => spec.unschedulable))
    throw new Error('A node is still cordoned');
  console.error(`  ${size} nodes: ${cost.cpu.toFixed(1)} CPU s in ${cost.seconds.toFixed(0)} s`);
  return cost;
}

export async function rollFleet(): Promise<Figure[]> {
  const costs = [];
  for (const size of FLEET_SIZES) {
    const options = { controllers: false, policy: { maxUnavailable: FLEET_PARALLEL } };
    costs.push(
      await withSandbox(`roll-${size}`, options, async (sandbox) => {
        const stopAnswers = await answerRolls(sandbox);
        await costOfRoll(sandbox, FLEET_PARALLEL);
        return costOfRoll(sandbox, size).finally(stopAnswers);
      }),
    );
  }
  const [small, large] = costs;
  return [
    atMost(
      `The server's CPU for a roll of ${withCommas(FLEET_SIZES[1])} empty nodes / of ${withCommas(FLEET_SIZES[0])}`,
      `${large.cpu.toFixed(1)} / ${small.cpu.toFixed(1)} CPU s, in ${large.seconds.toFixed(0)} / ${small.seconds.toFixed(0)} s`,
      large.cpu / small.cpu,
      12,
    ),
  ];
}
