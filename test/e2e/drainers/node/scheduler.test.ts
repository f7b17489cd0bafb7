/** The room check against the real scheduler. ROOM_CLUSTERS sets how many seeded clusters, and prints the figures. */
import pLimit from 'p-limit';
import { expect, onTestFinished, test } from 'vitest';
import { trimNode } from '../../../../src/kube/nodes.js';
import { trimPod } from '../../../../src/kube/pods.js';
import { RoomReads } from '../../../../src/scheduling/reads.js';
import { Room } from '../../../../src/scheduling/room.js';
import { KubeClient } from '../../../../src/kube/client.js';
import { systemClock } from '../../../../src/kube/clock.js';
import { readKubeconfig } from '../../../../src/kube/kubeconfig.js';
import { NODES } from '../../../../src/kube/resources.js';
import { connect } from '../../../../src/kube/transport.js';
import { isReady, paths, sceneLabel, until, useSandbox, type Json } from '../../../sandbox/index.js';
import { Chance } from '../../../model/chance.js';
import { GUARDED_APP, PRIORITY_CLASSES, randomNode, randomPod, zonalClaims } from './random-clusters.js';

const CLUSTERS = Number(process.env.ROOM_CLUSTERS ?? 6);
const PODS_IN_EACH = 30;
const sandbox = useSandbox({ replicas: 0 });

/** Whether the scheduler gives the pod a node, by preemption if need be. Otherwise what it says, and the pod is deleted. */
async function schedule(pod: Json): Promise<true | string> {
  await sandbox.api.create(pod);
  const outcome = await until(
    `the scheduler's answer for ${pod.metadata.name}`,
    async () => {
      const { spec, status } = await sandbox.api.get(pod);
      const refusal = status.conditions?.find(({ reason }: Json) => reason === 'Unschedulable');
      return Boolean(spec.nodeName) || (!status.nominatedNodeName && refusal?.message);
    },
    { interval: 20 },
  );
  if (outcome !== true) await sandbox.api.delete(pod);
  return outcome;
}

/** Whether taking these pods away breaks the budget, or leaves a workload with none. */
function isHarmful(victims: Json[], before: Json[]): boolean {
  const staying = before.filter((pod) => !victims.includes(pod));
  const appOf = ({ metadata }: Json) => metadata.labels.app;
  return victims.some(
    (victim) => appOf(victim) === GUARDED_APP || !staying.some((pod) => appOf(pod) === appOf(victim)),
  );
}

/** Asks about one pod after another. Those that are placed stay, so the cluster fills up. */
async function fillCluster(client: KubeClient, seed: number) {
  const chance = new Chance(seed, 'room');
  const scene = await sandbox.scene();
  const shapes = Array.from({ length: chance.between(3, 6) }, () => randomNode(chance));
  for (const shape of shapes) await scene.node(shape);
  const claims = await zonalClaims(scene);
  const { namespace } = scene;
  await scene.budget(GUARDED_APP, { minAvailable: PODS_IN_EACH });
  const trials = [];
  let before: Json[] = [];
  for (let index = 0; index < PODS_IN_EACH; index++) {
    const pod = randomPod(chance, namespace, `pod-${index}`, claims);
    const { status, body: admitted } = await sandbox.api.request('POST', `${paths.pod(namespace)}?dryRun=All`, pod);
    expect(status, admitted.message).toBe(201);
    const { items: nodes } = await client.list(NODES, { labelSelector: `${sceneLabel}=${namespace}` }, trimNode);
    const evicted = trimPod({ ...admitted, spec: { ...admitted.spec, nodeName: 'drained' } });
    const placement = await new Room(new RoomReads(client, nodes), new Map()).place(evicted);
    const scheduler = await schedule(pod);
    const after = await until('the pod to start, and preempted pods to go', async () => {
      const pods = await scene.pods();
      return pods.every((each) => isReady(each) && !each.metadata.deletionTimestamp) && pods;
    });
    const victims = before.filter(({ metadata }) => !after.some((each) => each.metadata.uid === metadata.uid));
    const harms = isHarmful(victims, before);
    trials.push({ seed, pod: JSON.stringify(pod), placement, scheduler, preempts: victims.length > 0, harms });
    before = after;
  }
  return trials;
}

test(
  'it never says NoRoom for a pod that the scheduler places, and catches nearly all that stay Pending',
  { timeout: 120_000 + CLUSTERS * 10_000 },
  async () => {
    const life = new AbortController();
    onTestFinished(() => life.abort());
    const kubeconfig = readKubeconfig(await sandbox.serviceAccountKubeconfig('draingate', 'draingate'));
    const client = new KubeClient(connect(kubeconfig), systemClock, life.signal);
    for (const priorityClass of PRIORITY_CLASSES) await sandbox.api.create(priorityClass);
    const seeds = Array.from({ length: CLUSTERS }, (_, index) => index + 1);
    const trials = (await pLimit(6).map(seeds, (seed) => fillCluster(client, seed))).flat();

    const placed = trials.filter(({ scheduler, harms }) => scheduler === true && !harms);
    const pending = trials.filter(({ scheduler }) => scheduler !== true);
    const harmful = trials.filter(({ harms }) => harms);
    const missed = [...pending, ...harmful].filter(({ placement }) => placement.type === 'Fits');
    // Among pods of one priority that started in the same second, the scheduler's choice of a victim is arbitrary.
    const isTie = ({ preempts, placement }: Json) => preempts && placement.shortage?.includes('would preempt');
    const refused = placed.filter(({ placement }) => placement.type !== 'Fits');
    if (process.env.ROOM_CLUSTERS) {
      for (const { seed, scheduler } of missed) console.log(`missed in cluster ${seed}: ${scheduler}`);
      const preempting = placed.filter(({ preempts }) => preempts);
      console.log(
        `${placed.length} placed (${preempting.length} by preemption, ${refused.filter(isTie).length} of them refused), ` +
          `${pending.length} Pending, ${harmful.length} placed by a harmful preemption; ${missed.length} missed`,
      );
    }
    expect(refused.filter((trial) => !isTie(trial))).toEqual([]);
    expect(Math.min(placed.length, pending.length)).toBeGreaterThan(trials.length / 5);
    // The scheduler breaks ties at random, so a small run needs a margin below the aim of 98%.
    expect(missed.length).toBeLessThan(pending.length * 0.08);
  },
);
