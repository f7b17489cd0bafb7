// The coordinator's part in the audit trail: it adds what became of requests, marks the gaps, and prunes.
import type { AuditSpec } from '../../api/audit-record.js';
import { getOrInsert } from '../../api/map.js';
import type { KubeClient } from '../../kube/client.js';
import { childOf, every, orElse } from '../../kube/clock.js';
import { warnOf } from '../../kube/keep-current.js';
import { AUDIT_RECORDS } from '../../kube/resources.js';
import { gapOfStopped, STOPPED_AFTER_MS } from '../records/heartbeat.js';
import { HEARTBEAT } from '../records/notes.js';
import type { UpkeepDeps } from './deps.js';
import { Gaps } from './gaps.js';
import { OpenRecords } from './open-records.js';
import { pruneByAge, pruneToCap } from './prune.js';
import { RollRecords } from './rolls.js';

const TICK_MS = 2000;
const FULL_ROUND_EVERY_MS = 20_000;
const PRUNE_BY_AGE_EVERY_MS = 5 * 60_000;
/** The Lease is released only afterwards. */
const LAST_WRITES_WITHIN_MS = 3000;

/** Returns a function that marks the gap of each heartbeat which it has seen unchanged for too long. */
function lostReplicas({ client, records, trail, writer }: UpkeepDeps): () => Promise<void> {
  const firstSeen = new WeakMap<object, { at: number }>();
  return async () => {
    const now = client.clock.monotonic();
    for (const record of records.values().filter(({ spec }) => spec.action === HEARTBEAT)) {
      if (now - getOrInsert(firstSeen, record, () => ({ at: now })).at < STOPPED_AFTER_MS) continue;
      trail.note(gapOfStopped(record));
      if (await writer.flush()) await client.delete(AUDIT_RECORDS, record);
    }
  };
}

/** Runs until the term ends, and then writes what it still has through `lasting`, a client that outlives the term. */
export async function keepTrail(deps: UpkeepDeps, lasting: KubeClient, lastRenewTime?: string): Promise<void> {
  const { client, drains, records, attempts, policy, writer } = deps;
  const { clock, signal } = client;
  const [open, gaps, rolls] = [new OpenRecords(deps), new Gaps(deps, lastRenewTime), new RollRecords(deps)];
  const markLostReplicas = lostReplicas(deps);
  const lasts = (spec: AuditSpec): boolean => spec.action === 'Gap' || spec.action === 'Prune' || rolls.follows(spec);
  const warn = warnOf(deps, 'audit records could not be kept up');
  await drains.start();
  attempts.follow(signal);

  let last = { fullRound: -Infinity, pruneByAge: -Infinity, policy: policy() };
  const tick = async (): Promise<void> => {
    await records.syncedValues();
    const now = clock.monotonic();
    if (last.policy !== policy()) last = { fullRound: -Infinity, pruneByAge: -Infinity, policy: policy() };
    const isFullRound = now - last.fullRound >= FULL_ROUND_EVERY_MS;
    await gaps.update().catch(warn);
    await rolls.update().catch(warn);
    if (isFullRound) await open.endQuiet(lasts);
    await open.update(isFullRound).catch(warn);
    await attempts.recordUnlisted();
    await markLostReplicas();
    if (!isFullRound) return;
    last.fullRound = now;
    attempts.forgetOld();
    await pruneToCap(deps);
    if (now - last.pruneByAge < PRUNE_BY_AGE_EVERY_MS) return;
    last.pruneByAge = now;
    await pruneByAge(deps);
  };
  await tick().catch(warn);
  await every(clock, TICK_MS, signal, () => tick().catch(warn));

  const warnAtEnd = warnOf({ ...deps, client: lasting }, 'audit records could not be written');
  const reading = childOf(lasting.signal);
  const users = rolls.readUsersOfDeleted(lasting.until(reading.signal));
  await orElse(clock, LAST_WRITES_WITHIN_MS, users, () => {}).catch(warnAtEnd);
  reading.abort();
  rolls.noteChanges();
  const writing = writer.flush().then(() => Promise.all([attempts.addToRecentRecords(), gaps.save(lasting)]));
  await orElse(clock, LAST_WRITES_WITHIN_MS, writing.catch(warnAtEnd), () => []);
}
