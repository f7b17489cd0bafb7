import { randomUUID } from 'node:crypto';
import { range } from 'es-toolkit';
import { paths, sleep, type Sandbox } from '../sandbox/index.js';
import { printCalls } from './calls.js';
import { inParallel } from './cluster.js';
import { atMost, median, requestsSince, type Figure } from './figures.js';
import { peakMemory } from './scale.js';
import { scaled, withCommas } from './sizes.js';
import { withSandbox } from './with-sandbox.js';

const [FEW, MANY] = [scaled(10_000), scaled(100_000)];
const DELETES = 5;
/** Until a removal's record and the end of its reservation have been written. */
const SETTLE_MS = 6000;

/** A refusal that has ended, with a node and ten pods. They are a minute apart. */
function oldRecord(index: number) {
  const time = new Date(Date.now() - (index + 1) * 60_000).toISOString();
  const [object, drain, attempt] = [{ kind: 'Node', name: `old-${index}` }, `node-old-${index}`, '01234567-1'];
  const said = { reasons: ['DisruptionBudget', 'NotDrained'], message: 'x'.repeat(300) };
  const pod = { namespace: 'shop', action: 'Evicted', drain, attempt };
  return {
    apiVersion: 'draingate.io/v1',
    kind: 'AuditRecord',
    metadata: { name: `${time.slice(0, 16).replace(/[-:]/g, '').replace('T', '-')}-${index}` },
    spec: {
      ...{ action: 'Remove', user: 'bench', operation: 'DELETE', object, verdict: 'Denied', count: 9, ...said },
      ...{ firstTime: time, lastTime: time, endTime: time, ending: 'Removed', refusals: [{ time, ...said }] },
      victims: [{ ...object, drain, attempt, outcome: 'Complete', ending: 'Removed', endTime: time }],
      pods: Array.from({ length: 10 }, (_, number) => ({ ...pod, name: `web-${number}` })),
    },
  };
}

export async function records(sandbox: Sandbox): Promise<Figure[]> {
  await sandbox.setPolicy({ maxUnavailable: '100%', audit: { maxRecords: FEW + 100 } });
  const peak = await peakMemory(sandbox);
  const none = await peak();
  await inParallel(range(FEW), (index) => sandbox.api.create(oldRecord(index)));
  const full = await peak();
  return [
    atMost(
      `Memory with ${withCommas(FEW)} records / with none`,
      `${full.toFixed(0)} / ${none.toFixed(0)} MiB`,
      full / none,
      1.05,
    ),
  ];
}

/** Straight into etcd: the API server would take a quarter of an hour over 100,000. */
async function storeRecords(sandbox: Sandbox, from: number, to: number): Promise<void> {
  const stored = range(from, to).map((index): [string, string] => {
    const record = oldRecord(index);
    const metadata = { ...record.metadata, uid: randomUUID(), creationTimestamp: '2026-01-01T00:00:00Z' };
    return [`/registry/draingate.io/auditrecords/${metadata.name}`, JSON.stringify({ ...record, metadata })];
  });
  await sandbox.plane.etcd.put(stored);
}

async function secondsOfAudit(sandbox: Sandbox, expected: number): Promise<number> {
  const times = [];
  for (let round = 0; round < 3; round++) {
    const began = performance.now();
    const { stdout, stderr } = await sandbox.cli('audit', '--user', 'bench', '-o', 'json');
    times.push((performance.now() - began) / 1000);
    if (JSON.parse(stdout).records.length !== expected) throw new Error(`audit did not list ${expected} records`);
    if (expected > 5000 && !/^Read \d+ of \d+ records/.test(stderr)) throw new Error('audit showed no progress');
  }
  console.error(`  ${expected} records: ${times.map((time) => time.toFixed(1)).join(', ')} s`);
  return median(times);
}

async function compareAudits(sandbox: Sandbox): Promise<Figure[]> {
  // The command needs no server, and one would prune past the highest cap that a policy can set.
  await sandbox.replicas.shutDown();
  await storeRecords(sandbox, 0, FEW);
  const few = await secondsOfAudit(sandbox, FEW);
  await storeRecords(sandbox, FEW, MANY);
  const many = await secondsOfAudit(sandbox, MANY);
  return [
    atMost(
      `audit over ${withCommas(MANY)} records / ${withCommas(FEW)}`,
      `${many.toFixed(1)} / ${few.toFixed(1)} s`,
      many / few,
      10,
    ),
  ];
}

/** The API server's cache serves pages only for a while after a write, so it could serve one size and not the other. */
export const audit = () => withSandbox('audit', { apiServerArgs: ['--watch-cache=false'] }, compareAudits);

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
      verb === 'watch' || (objectRef?.resource === 'auditrecords' && /limit=|heartbeat-|checkpoint/.test(requestURI));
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
