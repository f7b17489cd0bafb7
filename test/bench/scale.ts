import pLimit from 'p-limit';
import { paths, sleep, until, type Json, type Sandbox } from '../sandbox/index.js';
import { printCalls } from './calls.js';
import { blockedDelete } from './denials.js';
import { gatedDrain, settle } from './drains.js';
import { atMost, cpuSeconds, median, metric, requestsSince, type Figure } from './figures.js';
import { postRepeatedly } from './load.js';
import { profiledAs } from './with-sandbox.js';

const MIB = 1024 * 1024;

/** The server's CPU time and API requests for each of `count` drains that run at once, of five pods each. */
async function costPerDrain(sandbox: Sandbox, count: number, isLast = false) {
  const [replica] = sandbox.replicas.running;
  const scene = await sandbox.scene();
  const nodes = await scene.nodes(count);
  const pods = nodes.flatMap((node) => [1, 2, 3, 4, 5].map((index) => ({ node, name: `${node}-${index}` })));
  await pLimit(8).map(pods, ({ node, name }) => scene.pod(name, { node, stopDelay: 2000 }));
  const [since, cpu] = [Date.now(), await cpuSeconds(replica)];
  await Promise.all(nodes.map((node) => sandbox.api.delete(paths.node(node))));
  const isDone = ({ spec, status }: Json) => nodes.includes(spec.target.name) && status?.phase === 'Drained';
  await until('the drains', async () => (await sandbox.api.list(paths.drain())).filter(isDone).length === count, {
    interval: 500,
    timeout: 120_000,
  });
  const ms = ((await cpuSeconds(replica)) - cpu) * 1000;
  const calls = requestsSince(sandbox, since);
  if (isLast) printCalls(`API calls for each of ${count} drains`, calls, count);
  await pLimit(8).map(nodes, (node) => sandbox.api.delete(paths.node(node)));
  await pLimit(8).map(nodes, (node) => sandbox.api.delete(paths.drain(`node-${node}`)));
  // The audit records of this round are finished within seconds, and must not count for the next.
  await sleep(10_000);
  return { ms: ms / count, requests: calls.length / count };
}

export async function concurrency(sandbox: Sandbox): Promise<Figure[]> {
  await sandbox.setPolicy({ maxUnavailable: '100%', unmanagedPods: 'Evict' });
  await costPerDrain(sandbox, 20);
  const [few, many] = [[], []] as { ms: number; requests: number }[][];
  for (let round = 0; round < 3; round++) {
    few.push(await costPerDrain(sandbox, 5, round === 2));
    many.push(await costPerDrain(sandbox, 50, round === 2));
  }
  return (['ms', 'requests'] as const).map((unit) => {
    const [small, large] = [few, many].map((costs) => median(costs.map((cost) => cost[unit])));
    const work = `${unit === 'ms' ? 'CPU' : 'API requests'} for each drain: 50 at once / 5`;
    return atMost(work, `${large.toFixed(1)} / ${small.toFixed(1)} ${unit}`, large / small, 1.2);
  });
}

/** Returns the function that measures the highest resident size, in MiB, of a new server at work. */
export async function peakMemory(sandbox: Sandbox): Promise<() => Promise<number>> {
  const review = await blockedDelete(sandbox);
  const scene = await sandbox.scene();
  const nodes = [await scene.node()];
  await scene.replicaSet('web', { replicas: 110 });
  nodes.push(await scene.node());

  // It drains 110 pods and gives 10,000 denials.
  return async () => {
    await sandbox.replicas.stopAll();
    const [replica] = await sandbox.replicas.start(1, profiledAs('memory'));
    let [highest, working] = [0, true];
    const sampling = (async () => {
      for (; working; await sleep(250))
        highest = Math.max(highest, await metric(replica, 'process_resident_memory_bytes'));
    })();
    await gatedDrain(sandbox, nodes[0]);
    await postRepeatedly(replica, review, 10_000, 16);
    await settle(sandbox, scene, nodes[0], 110);
    nodes.reverse();
    working = false;
    await sampling;
    return highest / MIB;
  };
}

export async function memory(sandbox: Sandbox): Promise<Figure[]> {
  const peak = await peakMemory(sandbox);
  const before = await peak();
  const elsewhere = await sandbox.scene();
  const others = await elsewhere.nodes(100);
  await pLimit(16).map(Array(10_000).keys(), (index) =>
    elsewhere.pod(`p${index}`, { node: others[index % 100], phase: 'Pending', wait: false }),
  );
  const after = await peak();
  return [
    atMost(
      'Peak resident memory, MiB',
      `${before.toFixed(0)} and ${after.toFixed(0)} MiB`,
      Math.max(before, after),
      160,
    ),
    atMost(
      'Memory: with 10,000 more pods / without',
      `${after.toFixed(0)} / ${before.toFixed(0)} MiB`,
      after / before,
      1.15,
    ),
  ];
}
