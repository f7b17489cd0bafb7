import { isReady, paths, sleep, until, type Sandbox, type Scene } from '../sandbox/index.js';
import { inParallel } from './cluster.js';
import { atLeast, atMost, median, requestsSince, type Figure } from './figures.js';
import { lowerBoundDrain, lowerBoundSurge } from './lower-bound.js';

/** A drain of about a second varies by half from one round to the next. kubectl's time is mostly fixed waits. */
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 15);
const KUBECTL_ROUNDS = 3;

/** From the first DELETE to the proof on the Node. */
export async function gatedDrain(sandbox: Sandbox, node: string): Promise<number> {
  let proved: (time: number) => void;
  const proof = new Promise<number>((resolve) => (proved = resolve));
  const stop = await sandbox.api.watch(`/api/v1/nodes?fieldSelector=metadata.name=${node}`, (_type, { metadata }) => {
    if (metadata.annotations?.['draingate.io/drained']) proved(performance.now());
  });
  const began = performance.now();
  const { status } = await sandbox.api.delete(paths.node(node));
  if (status !== 403) throw new Error(`The delete of a busy node was answered with ${status}`);
  const ended = await Promise.race([proof, sleep(120_000, NaN, { ref: false })]);
  stop();
  await sandbox.waitForDrain(`node-${node}`, 'Drained');
  return ended - began;
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Waits until every pod is Ready on the other node, and makes the drained one schedulable again. */
export async function settle(sandbox: Sandbox, scene: Scene, drained: string, replicas: number): Promise<void> {
  const moved = async () => {
    const pods = await scene.pods();
    return pods.length === replicas && pods.every((pod) => isReady(pod) && pod.spec.nodeName !== drained);
  };
  await until('the pods to move', moved, { interval: 500, timeout: 120_000 });
  await sandbox.api.delete(paths.drain(`node-${drained}`));
  await until('the Drain to go', async () => !(await sandbox.api.find(paths.drain(`node-${drained}`))));
  await sandbox.api.patch(paths.node(drained), { spec: { unschedulable: null } });
  await sleep(1500);
}

interface Work {
  name: string;
  /** Creates the pods, on the scene's one empty node, and returns how many the scene has. */
  create: (scene: Scene) => Promise<number>;
  lowerBound: typeof lowerBoundDrain;
  /** The ratio to the lower bound that is aimed for. */
  target: number;
  /** Without it kubectl is left out, since it would not do the same work. */
  withKubectl?: boolean;
}

/** The pods go back and forth between two nodes, moved by each drainer in turn. */
async function compare(
  sandbox: Sandbox,
  { name: work, create, lowerBound: least, target, withKubectl }: Work,
): Promise<Figure[]> {
  const scene = await sandbox.scene();
  const nodes = [await scene.node()];
  const replicas = await create(scene);
  nodes.push(await scene.node());

  const kubeconfig = sandbox.userKubeconfig('kubectl', ['system:masters']);
  const lowerBoundApi = sandbox.api.as('lower-bound', ['system:masters']);
  const kubectl = async (node: string) => {
    const { code, stderr } = await sandbox.kubectl('drain', node, '--kubeconfig', kubeconfig);
    if (code !== 0) throw new Error(stderr);
  };
  const drainers = [
    { user: 'lower-bound', drain: (node: string) => timed(() => least(lowerBoundApi, node, scene.namespace)) },
    { user: undefined, drain: (node: string) => gatedDrain(sandbox, node) },
    ...(process.env.BENCH_SKIP_KUBECTL || !withKubectl
      ? []
      : [{ user: 'kubectl', drain: (node: string) => timed(() => kubectl(node)) }]),
  ].map((drainer) => ({ ...drainer, times: [] as number[], requests: [] as number[] }));

  // Round 0 warms the control plane and the server, and is not counted.
  for (let round = 0; round <= ROUNDS; round++) {
    const isKubectlRound = round > 0 && round <= KUBECTL_ROUNDS;
    for (const drainer of drainers.slice(0, isKubectlRound ? 3 : 2)) {
      const since = Date.now();
      const ms = await drainer.drain(nodes[0]);
      const until = Date.now();
      await settle(sandbox, scene, nodes[0], replicas);
      nodes.reverse();
      if (round === 0) continue;
      const requests = requestsSince(sandbox, since, drainer.user);
      drainer.times.push(ms);
      drainer.requests.push(requests.filter((event) => Date.parse(event.requestReceivedTimestamp) <= until).length);
    }
  }

  const [lowerBound, gated, stock] = drainers.map(({ times, requests }) => {
    const seconds = (ms: number) => (ms / 1000).toFixed(2);
    const range = `${seconds(Math.min(...times))} to ${seconds(Math.max(...times))}`;
    return { ms: median(times), text: `${seconds(median(times))} s (${range}), ${median(requests)} requests` };
  });
  return [
    atMost(`${work}: draingate / lower bound`, `${gated.text} / ${lowerBound.text}`, gated.ms / lowerBound.ms, target),
    ...(stock ? [atLeast(`${work}: kubectl / draingate`, stock.text, stock.ms / gated.ms, 5)] : []),
  ];
}

/** One more pod stays ready throughout, on a node that has room for no other. */
async function freePods(scene: Scene): Promise<number> {
  const node = await scene.node({ pods: 1 });
  await scene.replicaSet('web', { node, replicas: 111 });
  return 111;
}

async function budgetedPods(scene: Scene): Promise<number> {
  await scene.replicaSet('web', { replicas: 8, startDelay: 500 });
  await scene.budget('web', { maxUnavailable: 1 });
  return 8;
}

async function singleReplicas(scene: Scene): Promise<number> {
  await inParallel(Array(110).keys(), (index) => scene.deployment(`app-${index}`));
  return 110;
}

const evicting = { lowerBound: lowerBoundDrain, withKubectl: true };

export const free = (sandbox: Sandbox) =>
  compare(sandbox, { ...evicting, name: '110 free pods', create: freePods, target: 1.25 });
export const budget = (sandbox: Sandbox) =>
  compare(sandbox, { ...evicting, name: '8 pods under a budget', create: budgetedPods, target: 1.1 });
export const surge = (sandbox: Sandbox) =>
  compare(sandbox, {
    name: '110 single replicas, surged',
    create: singleReplicas,
    lowerBound: lowerBoundSurge,
    target: 1.25,
  });
