import { paths, until, type Sandbox } from '../sandbox/index.js';
import { printCalls } from './calls.js';
import { inParallel } from './cluster.js';
import { DrainWatch } from './drain-watch.js';
import { atLeast, atMost, requestsSince, untargeted, type Figure } from './figures.js';
import { scaled } from './sizes.js';

const NODES = scaled(200, 2);
const WARM_UP_NODES = scaled(20, 2);

/** Deletes new, empty Nodes at once, asks again for those that were refused, and waits for their Drains to settle. */
async function deleteAtOnce(sandbox: Sandbox, drains: DrainWatch, count: number) {
  const { api } = sandbox;
  const scene = await sandbox.scene();
  const nodes = await inParallel(Array(count).keys(), () => scene.node());
  // These reads open a connection for each delete, so that no TLS handshake spreads the deletes out.
  await Promise.all(nodes.map((node) => api.get(paths.node(node))));
  const settled = () => drains.count(({ phase, goneTime, held }) => phase === 'Drained' && goneTime && !held);
  const [since, earlier] = [Date.now(), settled()];

  const replies = await Promise.all(nodes.map((node) => api.delete(paths.node(node))));
  const seconds = (Date.now() - since) / 1000;
  const refused = nodes.filter((_, index) => replies[index].status !== 200);
  const refusal = replies.find(({ status }) => status !== 200);
  if (refusal) console.error(`  ${refused.length} of ${count} were refused, such as: ${refusal.body.message}`);
  await Promise.all(
    refused.map((node) => {
      const passes = async () => (await api.delete(paths.node(node))).status === 200;
      return until(`the delete of ${node} to pass`, passes, { interval: 2000 });
    }),
  );

  const left = (await api.list(paths.node())).length;
  if (left > 0) throw new Error(`${left} Nodes are still there`);
  await drains.waitFor(`${count} more Drains to be Drained with their Nodes gone`, () => settled() === earlier + count);
  await drains.quiet();
  return { passed: count - refused.length, seconds, calls: requestsSince(sandbox, since) };
}

export function empty(sandbox: Sandbox): Promise<Figure[]> {
  return DrainWatch.during(sandbox, async (drains) => {
    await deleteAtOnce(sandbox, drains, WARM_UP_NODES);
    const { passed, seconds, calls } = await deleteAtOnce(sandbox, drains, NODES);
    printCalls('API calls for each Node', calls, NODES);
    const forGate = calls.filter(({ objectRef }) => objectRef?.resource !== 'auditrecords').length;
    return [
      atLeast(
        `${NODES} empty Nodes deleted at once: the share that passes on the first try`,
        `${passed} of ${NODES}, answered within ${seconds.toFixed(1)} s`,
        passed / NODES,
        1,
      ),
      atMost(
        'API calls for each of those Nodes, besides its audit record',
        `${forGate} for ${NODES}`,
        forGate / NODES,
        15,
      ),
      untargeted(
        'API calls for each of those audit records',
        `${calls.length - forGate} for ${NODES}`,
        (calls.length - forGate) / NODES,
      ),
    ];
  });
}
