import { scaleReview } from '../reviews.js';
import { sleep, type Sandbox } from '../sandbox/index.js';
import { installCrds } from '../sandbox/machines/crds.js';
import { openShift } from '../sandbox/machines/providers.js';
import { addMachineSet } from './cluster.js';
import { atMost, median, requestsSince, type Figure } from './figures.js';
import { postRepeatedly } from './load.js';

/** A MachineSet whose first Machine in deletion order has a node that cannot be drained. */
async function pool(sandbox: Sandbox, size: number) {
  const scene = await sandbox.scene();
  const node = await scene.node();
  await scene.pod('unmanaged', { node });
  const absent = Array.from({ length: size - 1 }, (_, index) => `absent-${index}`);
  return addMachineSet(sandbox, scene, [node, ...absent]);
}

export async function machines(sandbox: Sandbox): Promise<Figure[]> {
  const [replica] = sandbox.replicas.running;
  await installCrds(sandbox.api, openShift);
  const sets = [await pool(sandbox, 100), await pool(sandbox, 1000)];
  // A dry run is never answered from memory, so each one is a whole verdict.
  const times: number[][] = [[], []];
  for (let round = 0; round < 7; round++) {
    for (const [index, set] of sets.entries()) {
      const review = scaleReview(set, set.spec.replicas - 1, { dryRun: true });
      times[index].push((await postRepeatedly(replica, review, 5, 1)) * 200);
    }
  }
  const [small, large] = times.map(median);

  const review = scaleReview(sets[1], 999);
  for (let warm = 0; warm < 3; warm++) await postRepeatedly(replica, review, 1, 1).then(() => sleep(500));
  const since = Date.now();
  await postRepeatedly(replica, review, 1000, 1);
  const until = Date.now();
  await sleep(1000);
  // Every live verdict lists Machines. The leader counts the AuditRecords on a timer, whatever is asked.
  const reads = requestsSince(sandbox, since)
    .filter((event) => event.verb === 'list' && event.objectRef?.resource !== 'auditrecords')
    .filter((event) => Date.parse(event.requestReceivedTimestamp) <= until).length;
  return [
    atMost('Verdict: 1,000 Machines / 100', `${large.toFixed(1)} / ${small.toFixed(1)} ms`, large / small, 12),
    atMost('Lists for 1,000 repeated denials of that pool', `${reads}`, reads, 0),
  ];
}
