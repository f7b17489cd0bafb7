import { paths, sleep, type Sandbox } from '../sandbox/index.js';
import { printCalls } from './calls.js';
import { inParallel } from './cluster.js';
import { atMost, median, requestsSince, type Figure } from './figures.js';
import { peakMemory } from './scale.js';
import { scaled, withCommas } from './sizes.js';

const [FEW, MANY] = [scaled(1000), scaled(10_000)];
const DELETES = 5;
/** Until a removal's record and the end of its reservation have been written. */
const SETTLE_MS = 6000;

/** Refusals that have ended, a minute apart, each with a node and ten pods. */
async function addRecords(sandbox: Sandbox, from: number, to: number): Promise<void> {
  await inParallel(
    Array.from({ length: to - from }, (_, index) => from + index),
    (index) => {
      const time = new Date(Date.now() - (index + 1) * 60_000).toISOString();
      const [object, drain] = [{ kind: 'Node', name: `old-${index}` }, `node-old-${index}`];
      const said = { reasons: ['DisruptionBudget', 'NotDrained'], message: 'x'.repeat(300) };
      return sandbox.api.create({
        apiVersion: 'draingate.io/v1',
        kind: 'AuditRecord',
        metadata: { name: `${time.slice(0, 16).replace(/[-:]/g, '').replace('T', '-')}-${index}` },
        spec: {
          ...{ action: 'Remove', user: 'bench', operation: 'DELETE', object, verdict: 'Denied', count: 9, ...said },
          ...{ firstTime: time, lastTime: time, endTime: time, ending: 'Removed', refusals: [{ time, ...said }] },
          victims: [{ ...object, drain, outcome: 'Complete', ending: 'Removed' }],
          pods: Array.from({ length: 10 }, (_, pod) => ({
            namespace: 'shop',
            name: `web-${pod}`,
            action: 'Evicted',
            drain,
          })),
        },
      });
    },
  );
}

async function secondsOfAudit(sandbox: Sandbox, expected: number): Promise<number> {
  const times = [];
  for (let round = 0; round < 3; round++) {
    const began = performance.now();
    const { stdout } = await sandbox.cli('audit', '--user', 'bench', '-o', 'json');
    times.push((performance.now() - began) / 1000);
    if (JSON.parse(stdout).records.length !== expected) throw new Error(`audit did not list ${expected} records`);
  }
  return median(times);
}

export async function records(sandbox: Sandbox): Promise<Figure[]> {
  await sandbox.setPolicy({ maxUnavailable: '100%', audit: { maxRecords: MANY + 100 } });
  const peak = await peakMemory(sandbox);
  const none = await peak();
  await addRecords(sandbox, 0, FEW);
  const few = await secondsOfAudit(sandbox, FEW);
  await addRecords(sandbox, FEW, MANY);
  const many = await secondsOfAudit(sandbox, MANY);
  const full = await peak();
  return [
    atMost(
      `Memory with ${withCommas(MANY)} records / with none`,
      `${full.toFixed(0)} / ${none.toFixed(0)} MiB`,
      full / none,
      1.05,
    ),
    atMost(
      `audit over ${withCommas(MANY)} records / ${withCommas(FEW)}`,
      `${many.toFixed(1)} / ${few.toFixed(1)} s`,
      many / few,
      10,
    ),
  ];
}

/** The median number of calls for deleting one empty Node, with all that follows from it. */
async function callsForDelete(sandbox: Sandbox, title: string): Promise<number> {
  const nodes = await (await sandbox.scene()).nodes(DELETES + 1);
  const counts = [];
  for (const node of nodes.slice(1)) {
    const since = Date.now();
    const { status, body } = await sandbox.api.delete(paths.node(node));
    if (status !== 200) throw new Error(body.message);
    await sleep(SETTLE_MS);
    // These come by the clock, whatever is deleted.
    const isUpkeep = ({ verb, objectRef, requestURI }) =>
      verb === 'watch' || (objectRef?.resource === 'auditrecords' && requestURI.includes('limit='));
    const calls = requestsSince(sandbox, since).filter((call) => !isUpkeep(call));
    if (node === nodes.at(-1)) printCalls(title, calls, 1);
    counts.push(calls.length);
  }
  return median(counts);
}

export async function rules(sandbox: Sandbox): Promise<Figure[]> {
  const without = await callsForDelete(sandbox, 'API calls without a rule');
  const removalRules = [{ name: 'all', minNodes: 1, minNodesPerZone: 1, maxRemovals: { count: 100, per: '1h' } }];
  await sandbox.setPolicy({ maxUnavailable: '100%', removalRules });
  const withRule = await callsForDelete(sandbox, 'API calls under a rule');
  return [
    atMost('More API calls for an allowed delete under a rule', `${withRule} - ${without}`, withRule - without, 3),
  ];
}
