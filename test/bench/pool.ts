import { paths, patchTypes, sleep, until, type Json, type Sandbox } from '../sandbox/index.js';
import { installCrds } from '../sandbox/machines/crds.js';
import { openShift } from '../sandbox/machines/providers.js';
import { addBusyPool, inParallel } from './cluster.js';
import { DrainWatch } from './drain-watch.js';
import { atMost, cpuSeconds, type Figure } from './figures.js';
import { scaled, withCommas } from './sizes.js';
import { withSandbox } from './with-sandbox.js';

const SIZES = [scaled(50, 2), scaled(500, 10)];
const WARM_UP_SIZE = scaled(50, 2);
const ASK_EVERY_MS = 2000;
const END_WITHIN_SECONDS = 300;
/** Removes the pool that warmed the server up. */
const EXEMPT_USER = 'cleaner';

const policy = (maxUnavailable: string) => ({
  maxUnavailable,
  unmanagedPods: 'Evict',
  exempt: { users: [EXEMPT_USER] },
});

/** Asks until the write passes or the time is up. A slow answer delays the next request. */
async function scaleToZero(sandbox: Sandbox, set: Json) {
  const path = `${await sandbox.api.pathOf(set)}/scale`;
  const began = performance.now();
  for (let requests = 1; ; requests++) {
    const interval = sleep(ASK_EVERY_MS);
    const { status, body } = await sandbox.api.request('PATCH', path, { spec: { replicas: 0 } }, patchTypes.merge);
    const seconds = (performance.now() - began) / 1000;
    // The API server answers 500 when the webhook is too slow, and a real caller asks again then too.
    if (![200, 403, 500].includes(status)) throw new Error(`The scale-down got ${status}: ${body.message}`);
    if (status === 500) console.error(`  After ${seconds.toFixed(0)} s: ${body.message}`);
    if (status === 200) return { ended: true, seconds, requests };
    if (seconds > END_WITHIN_SECONDS) return { ended: false, seconds, requests };
    await interval;
  }
}

/** Scales a pool down, and leaves none of its Nodes, Machines or Drains behind. */
async function warmUp(sandbox: Sandbox): Promise<void> {
  const { scene, nodes, set } = await addBusyPool(sandbox, WARM_UP_SIZE);
  if (!(await scaleToZero(sandbox, set)).ended) throw new Error('The scale-down that warms the server up did not end');
  const api = sandbox.api.as(EXEMPT_USER, ['system:masters']);
  const machines = `/apis/${openShift.apiVersion}/namespaces/${scene.namespace}/machines`;
  await inParallel(await api.list(machines), (machine) => api.delete(machine));
  await inParallel(nodes, (node) => api.delete(paths.node(node)));
  await inParallel(nodes, (node) => api.delete(paths.drain(`node-${node}`)));
  for (const path of [machines, paths.node(), paths.drain()]) {
    await until(`${path} to be empty`, async () => (await api.list(path)).length === 0, { interval: 250 });
  }
}

async function costOfScaleDown(sandbox: Sandbox, size: number) {
  const [replica] = sandbox.replicas.running;
  await installCrds(sandbox.api, openShift);
  await warmUp(sandbox);
  await sandbox.setPolicy(policy('10%'));
  const { scene, set } = await addBusyPool(sandbox, size);
  return DrainWatch.during(sandbox, async (drains) => {
    const before = await cpuSeconds(replica);
    const { ended, seconds, requests } = await scaleToZero(sandbox, set);
    const cpu = (await cpuSeconds(replica)) - before;
    console.error(`  ${drains.summary()}: ${cpu.toFixed(2)} CPU s, ${requests} requests in ${seconds.toFixed(0)} s`);
    if (ended) {
      const left = (await scene.pods()).length;
      if (left > 0) throw new Error(`The scale-down passed with ${left} pods left`);
      const complete = () => drains.count(({ outcome }) => outcome === 'Complete');
      await drains.waitFor(`${size} complete drains`, () => complete() === size);
    }
    const limit = Math.max(1, Math.floor(size / 10));
    if (drains.mostDraining > limit) throw new Error(`${drains.mostDraining} of ${size} nodes were draining at once`);
    return { size: withCommas(size), ended, seconds, requests, cpu };
  });
}

export async function pool(): Promise<Figure[]> {
  const costs = [];
  // A percentage counts every Node of the cluster, so each size has a cluster and a server of its own.
  for (const size of SIZES) {
    const options = { controllers: false, policy: policy('50%') };
    costs.push(await withSandbox(`pool-${size}`, options, (sandbox) => costOfScaleDown(sandbox, size)));
  }
  const [small, large] = costs;
  const work = `CPU for a pool scaled to zero: ${large.size} Machines / ${small.size}`;
  return [
    small.ended && large.ended
      ? atMost(work, `${large.cpu.toFixed(1)} / ${small.cpu.toFixed(1)} CPU s`, large.cpu / small.cpu, 12)
      : atMost(work, 'none, because a scale-down did not end', NaN, 12),
    ...costs.map(({ size, ended, seconds, requests }) =>
      atMost(
        `Seconds until the scale-down of ${size} Machines passes`,
        ended ? `passed at request ${requests}` : `no end after ${seconds.toFixed(0)} s and ${requests} requests`,
        ended ? seconds : NaN,
        END_WITHIN_SECONDS,
      ),
    ),
  ];
}
