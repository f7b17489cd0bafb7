import { localDisk, volumeSteps } from '../e2e/volume-steps.js';
import { paths, sleep, until, type Sandbox } from '../sandbox/index.js';
import { addNodes, inParallel } from './cluster.js';
import { atMost, median, metric, requestsSince, under, untargeted, type Figure } from './figures.js';
import { scaled, withCommas } from './sizes.js';
import { withSandbox } from './with-sandbox.js';

const VOLUMES = scaled(20_000, 600);
const VOLUMES_PER_NODE = 20;
const VERDICTS = 20;
const MIB = 1024 * 1024;
const STORAGE = ['persistentvolumes', 'persistentvolumeclaims', 'storageclasses'];

/** A dry run, which is never answered from memory. Returns the reason of its first cause. */
async function verdictOn(sandbox: Sandbox, node: string): Promise<string | undefined> {
  return (await sandbox.api.delete(paths.node(node), { dryRun: ['All'] })).body.details?.causes?.[0]?.reason;
}

/** The most calls about storage that one verdict took, and the median time of a verdict. */
async function costOf(sandbox: Sandbox, node: string, expected: string): Promise<{ calls: number; ms: number }> {
  const periods: [number, number][] = [];
  for (let round = 0; round < VERDICTS; round++) {
    const began = Date.now();
    const verdict = await verdictOn(sandbox, node);
    if (verdict !== expected) throw new Error(`The verdict on ${node} is ${verdict}, not ${expected}`);
    periods.push([began, Date.now()]);
    await sleep(5);
  }
  // The long watches are renewed whatever the work, and are left out.
  const calls = requestsSince(sandbox, periods[0][0])
    .filter(({ objectRef, requestURI }) => STORAGE.includes(objectRef?.resource) && !requestURI.includes('Seconds=40'))
    .map(({ auditID, requestReceivedTimestamp }) => [auditID, Date.parse(requestReceivedTimestamp)] as const);
  const times = [...new Map(calls).values()];
  return {
    calls: Math.max(...periods.map(([from, to]) => times.filter((time) => time >= from && time <= to).length)),
    ms: median(periods.map(([from, to]) => to - from)),
  };
}

async function measure(sandbox: Sandbox): Promise<Figure[]> {
  const scene = await sandbox.scene();
  const [withData, without] = await addNodes(sandbox, scene, 2);
  const { add, bind, markBound } = volumeSteps(sandbox.api, scene.namespace);
  await inParallel(Array(VOLUMES).keys(), async (index) => {
    const name = `pvc-${crypto.randomUUID()}`;
    const group = Math.floor(index / VOLUMES_PER_NODE);
    await add(name, localDisk(group === 0 ? withData : `ip-10-0-${group}.eu-west-1.compute.internal`));
    await (group === 0 ? bind(name) : markBound(name));
  });

  const [replica] = sandbox.replicas.running;
  let [highest, working] = [0, true];
  const sampling = (async () => {
    for (; working; await sleep(250))
      highest = Math.max(highest, await metric(replica, 'process_resident_memory_bytes'));
  })();
  const began = Date.now();
  await until('the first verdict', async () => (await verdictOn(sandbox, withData)) === 'LocalData');
  const firstMs = Date.now() - began;
  const refused = await costOf(sandbox, withData, 'LocalData');
  const clear = await costOf(sandbox, without, 'Drain');
  working = false;
  await sampling;

  const among = `among ${withCommas(VOLUMES)} volumes`;
  return [
    atMost(`API calls to find no local data, ${among}`, `a verdict takes ${clear.ms} ms`, clear.calls, 2),
    atMost(`API calls to refuse a node that has ${VOLUMES_PER_NODE} of them`, `${refused.ms} ms`, refused.calls, 2),
    untargeted('Seconds for the first verdict, which lists them', '', firstMs / 1000),
    under('Peak resident memory meanwhile, MiB', '', highest / MIB, 160),
  ];
}

export const volumes = () => withSandbox('volumes', { audit: true, controllers: false }, measure);
