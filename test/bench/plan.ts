import { paths, type Json, type Sandbox } from '../sandbox/index.js';
import { addNodes, inParallel } from './cluster.js';
import { atMost, median, type Figure } from './figures.js';
import { scaled, withCommas } from './sizes.js';
import { withSandbox } from './with-sandbox.js';
import { KubeConfig } from '@kubernetes/client-node';
import { KubeClient } from '../../src/kube/client.js';
import { systemClock } from '../../src/kube/clock.js';
import { PODS } from '../../src/kube/resources.js';
import { connect } from '../../src/kube/transport.js';

const NODES = scaled(1000, 30);
const PODS_PER_NODE = 30;
const REPLICAS = 10;
const TEAMS = 50;
const ROUNDS = 3;

/** Workloads of ten pods, in five sizes, each with a budget. Every node has about 4 of its 64 CPUs free. */
async function populate(sandbox: Sandbox): Promise<string[]> {
  const scene = await sandbox.scene();
  const nodes = await addNodes(sandbox, scene, NODES);
  const teams = await inParallel(Array(TEAMS).keys(), (team) =>
    scene.addNamespace(`team-${team}`, { team: `t${team}` }),
  );
  await inParallel(Array((NODES * PODS_PER_NODE) / REPLICAS).keys(), async (index) => {
    const [namespace, app] = [teams[index % TEAMS], `app-${index}`];
    const labels = { app, 'pod-template-hash': 'abc' };
    const requests = { cpu: `${1800 + (index % 5) * 100}m`, memory: '1Gi' };
    const spec = { containers: [{ name: 'app', image: 'simulated', resources: { requests } }] };
    const set = await sandbox.api.create({
      apiVersion: 'apps/v1',
      kind: 'ReplicaSet',
      metadata: { namespace, name: `${app}-abc` },
      spec: { replicas: REPLICAS, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
    await sandbox.api.create({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { namespace, name: app },
      spec: { selector: { matchLabels: { app } }, maxUnavailable: 1 },
    });
    const { name, uid } = set.metadata;
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name, uid, controller: true }];
    for (let replica = 0; replica < REPLICAS; replica++) {
      await sandbox.api.create({
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { namespace, name: `${name}-${replica}`, labels, ownerReferences },
        spec: { ...spec, nodeName: nodes[(index * REPLICAS + replica) % NODES] },
      });
    }
  });
  return nodes;
}

async function seconds(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

/** The whole command, with its start, against a paged list by a client that is already running. */
async function compare(sandbox: Sandbox, work: string, flags: string[], withoutRoom: boolean): Promise<Figure> {
  const config = new KubeConfig();
  config.loadFromFile(sandbox.kubeconfig);
  const client = new KubeClient(connect(config), systemClock, new AbortController().signal);
  const [lists, plans]: number[][] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    lists.push(await seconds(() => client.list(PODS, {}, () => 0)));
    let result: Json;
    plans.push(
      await seconds(async () => (result = await sandbox.cli('plan', '--all', '--group-by=label:team', flags))),
    );
    if (!result.stdout.includes(`${NODES} nodes:`) || result.stdout.includes('NoRoom') !== withoutRoom)
      throw new Error(`An unexpected plan: ${result.stderr}${result.stdout.slice(0, 500)}`);
  }
  const [plan, list] = [median(plans), median(lists)];
  return atMost(work, `${plan.toFixed(1)} / ${list.toFixed(1)} s`, plan / list, 3);
}

export function plan(): Promise<Figure[]> {
  return withSandbox('plan', { controllers: false, replicas: 0 }, async (sandbox) => {
    const nodes = await populate(sandbox);
    const size = `${withCommas(NODES)} nodes and ${withCommas(NODES * PODS_PER_NODE)} pods`;
    const packed = await compare(sandbox, `\`plan --all\` of ${size} / listing the pods`, [], false);
    await inParallel(nodes, (name) =>
      sandbox.api.patch(`${paths.node(name)}/status`, { status: { allocatable: { cpu: '50' } } }),
    );
    return [packed, await compare(sandbox, 'The same with no room anywhere, under `Pace`', ['--no-room=Pace'], true)];
  });
}
