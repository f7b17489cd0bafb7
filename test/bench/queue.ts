import { newDrain } from '../../src/api/drain.js';
import { sleep, type Sandbox } from '../sandbox/index.js';
import { addNodes, inParallel } from './cluster.js';
import { DrainWatch } from './drain-watch.js';
import { atMost, cpuSeconds, metric, requestsSince, under, untargeted, type Figure } from './figures.js';
import { scaled, withCommas } from './sizes.js';
import { withSandbox } from './with-sandbox.js';

const SIZES = [scaled(100, 10), scaled(1000, 20), scaled(5000, 30)];
const REST_SECONDS = scaled(30, 3);
const SETTLE_WITHIN_MS = 180_000;

/** Adds empty Nodes and a Drain for each. They are a user's Drains, because those are never abandoned. */
async function grow(sandbox: Sandbox, count: number): Promise<void> {
  const nodes = await addNodes(sandbox, await sandbox.scene(), count);
  await inParallel(nodes, (name) => sandbox.api.create(newDrain({ target: { kind: 'Node', name } })));
}

/** The server's CPU time and its writes to Drains while a tenth of them are Drained and the others Queued. */
async function costAtRest(sandbox: Sandbox, drains: DrainWatch, size: number) {
  const [replica] = sandbox.replicas.running;
  const drained = Math.floor(size / 10);
  const isSettled = () => drains.inPhase('Drained') === drained && drains.inPhase('Queued') === size - drained;
  await drains.waitFor(`${drained} of ${size} to be Drained and the others Queued`, isSettled, SETTLE_WITHIN_MS);
  await drains.quiet();

  const [since, before] = [Date.now(), await cpuSeconds(replica)];
  await sleep(REST_SECONDS * 1000);
  const cpu = (await cpuSeconds(replica)) - before;
  if (!isSettled()) throw new Error(`The queue of ${size} did not stay at rest: ${drains.summary()}`);
  if ((await metric(replica, 'draingate_leader')) !== 1) throw new Error('The server lost its Lease');
  const calls = requestsSince(sandbox, since);
  const writes = calls.filter(
    ({ verb, objectRef }) => objectRef?.resource === 'drains' && !['get', 'list', 'watch'].includes(verb),
  ).length;
  console.error(
    `  ${drains.summary()}: ${cpu.toFixed(2)} CPU s, ${calls.length} API calls, ${writes} writes to Drains`,
  );
  return { size: withCommas(size), cpu, writes };
}

async function measure(sandbox: Sandbox, drains: DrainWatch): Promise<Figure[]> {
  const costs = [];
  for (const [index, size] of SIZES.entries()) {
    await grow(sandbox, size - (SIZES[index - 1] ?? 0));
    costs.push(await costAtRest(sandbox, drains, size));
  }
  const [small, medium, large] = costs;
  const inRest = (...some: { cpu: number }[]) =>
    `${some.map(({ cpu }) => cpu.toFixed(2)).join(' / ')} CPU s in ${REST_SECONDS} s`;
  const writes = costs.map((cost) => cost.writes);
  return [
    atMost(`A queue at rest: ${medium.size} Drains / ${small.size}`, inRest(medium, small), medium.cpu / small.cpu, 10),
    under(`Share of a core for ${medium.size} Drains at rest`, inRest(medium), medium.cpu / REST_SECONDS, 0.1),
    untargeted(`Share of a core for ${large.size} Drains at rest`, inRest(large), large.cpu / REST_SECONDS),
    atMost('Writes to Drains at rest, for each size', writes.join(', '), Math.max(...writes), 0),
  ];
}

export const queue = () =>
  withSandbox('queue', { audit: true, controllers: false, policy: { maxUnavailable: '10%' } }, (sandbox) =>
    DrainWatch.during(sandbox, (drains) => measure(sandbox, drains)),
  );
