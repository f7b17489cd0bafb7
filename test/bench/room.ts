import { paths, until, type Json, type Sandbox } from '../sandbox/index.js';
import { addNodes, inParallel } from './cluster.js';
import { atMost, metric, requestsSince, type Figure } from './figures.js';
import { scaled, withCommas } from './sizes.js';
import { withSandbox } from './with-sandbox.js';

const [FEW, MANY] = [scaled(100, 10), scaled(1000, 100)];
const PODS_TO_DRAIN = 30;
const MIB = 1024 * 1024;

/** Drains a node whose pods each request `cpu`, among others that each have 4 of their 64 CPUs free. */
async function drainAmong(sandbox: Sandbox, others: number, cpu: string) {
  const [replica] = sandbox.replicas.running;
  const scene = await sandbox.scene();
  const nodes = await addNodes(sandbox, scene, others);
  const occupants = nodes.flatMap((node) => [1, 2].map((index) => ({ node, name: `${node}-${index}` })));
  await inParallel(occupants, ({ node, name }) => scene.pod(name, { node, wait: false, requests: { cpu: '30' } }));
  const node = await scene.node({ name: 'drained' });
  await inParallel(Array(PODS_TO_DRAIN).keys(), (index) => {
    const ownerReferences = [
      { apiVersion: 'v1', kind: 'Operator', name: `o${index}`, uid: `o${index}`, controller: true },
    ];
    return scene.pod(`app-${index}`, { node, requests: { cpu }, metadata: { ownerReferences } });
  });

  const resident = () => metric(replica, 'process_resident_memory_bytes');
  const [since, before] = [Date.now(), await resident()];
  await sandbox.api.delete(paths.node(node));
  let peak = before;
  const status = await until(
    'the drain',
    async () => {
      peak = Math.max(peak, await resident());
      const drain = await sandbox.api.find(paths.drain(`node-${node}`));
      return drain?.status?.phase === 'Drained' && drain.status;
    },
    { timeout: 120_000, interval: 100 },
  );
  const requests = requestsSince(sandbox, since);
  const read = new Set(requests.flatMap(({ requestURI }: Json) => /nodeName%3D([^&]+)/.exec(requestURI)?.[1] ?? []));
  return {
    othersRead: read.size - 1,
    calls: requests.length,
    peak: peak / MIB,
    warnings: status.warnings?.filter(({ reason }: Json) => reason === 'NoRoom').length ?? 0,
  };
}

export async function room(): Promise<Figure[]> {
  const measure = async (others: number, cpu: string, warnings: number) => {
    const found = await withSandbox(
      'room',
      { audit: true, controllers: false, policy: { noRoom: 'Warn' } },
      (sandbox) => drainAmong(sandbox, others, cpu),
    );
    if (found.warnings !== warnings) throw new Error(`${found.warnings} warnings instead of ${warnings}`);
    return found;
  };
  const roomy = await measure(MANY, '500m', 0);
  const few = await measure(FEW, '5', PODS_TO_DRAIN);
  const many = await measure(MANY, '5', PODS_TO_DRAIN);
  const sizes = `${withCommas(MANY)} full nodes / ${FEW}`;
  return [
    atMost(`Other nodes whose pods a drain reads, among ${withCommas(MANY)} with room`, '', roomy.othersRead, 10),
    atMost(`API calls of a drain: ${sizes}`, `${many.calls} / ${few.calls}`, many.calls / few.calls, MANY / FEW),
    atMost(
      `Peak memory in a drain: ${sizes}`,
      `${many.peak.toFixed(0)} / ${few.peak.toFixed(0)} MiB`,
      many.peak / few.peak,
      MANY / FEW,
    ),
  ];
}
