// The limits on how long records are kept, and how many.
import { sortBy } from 'es-toolkit';
import pLimit from 'p-limit';
import { type AuditRecord, OVERRIDE_LABEL, ROUTINE_LABEL } from '../../api/audit-record.js';
import { DEFAULT_AUDIT } from '../../api/settings.js';
import { instant, parseDuration, timestamp } from '../../api/time.js';
import type { KubeClient } from '../../kube/client.js';
import { AUDIT_RECORDS } from '../../kube/resources.js';
import { CHECKPOINT } from '../records/notes.js';
import { isLabelledOpen, namePrefix } from '../records/store.js';
import type { UpkeepDeps } from './deps.js';

/** Small pages keep the heap from growing for records that are only passing through. */
const PAGE_SIZE = 100;
const CONCURRENT_WRITES = 4;

/** In the order in which the cap removes them. */
const CLASSES = [
  { reason: 'Routine', what: 'allowed removals and rolls', labelSelector: `${ROUTINE_LABEL},!${OVERRIDE_LABEL}` },
  { reason: 'Refusals', what: 'refusals', labelSelector: `!${ROUTINE_LABEL},!${OVERRIDE_LABEL}` },
  { reason: 'Drains', what: 'drains and cancellations', labelSelector: `${ROUTINE_LABEL},${OVERRIDE_LABEL}` },
  { reason: 'Overrides', what: 'other overrides and gaps', labelSelector: `!${ROUTINE_LABEL},${OVERRIDE_LABEL}` },
];

/** Such a record is neither counted nor removed. Only refusals can be open in any number. */
function isInUse(record: AuditRecord): boolean {
  return (isLabelledOpen(record) && record.spec.verdict !== 'Denied') || record.spec.action === CHECKPOINT;
}

async function deleteAll(client: KubeClient, records: readonly AuditRecord[]): Promise<void> {
  await pLimit(CONCURRENT_WRITES).map(records, (record) => client.delete(AUDIT_RECORDS, record));
}

export async function pruneByAge({ client, policy }: UpkeepDeps): Promise<void> {
  const cutoff = client.clock.now() - parseDuration(policy().audit.retention ?? DEFAULT_AUDIT.retention);
  const isOld = (record: AuditRecord): boolean => {
    const { action, endTime, lastTime } = record.spec;
    return instant(endTime ?? lastTime) < cutoff && (action === 'Prune' || !isInUse(record));
  };
  for await (const { items } of client.pages(AUDIT_RECORDS, {}, PAGE_SIZE)) {
    await deleteAll(client, items.filter(isOld));
    if (items.some(({ metadata }) => metadata.name > `${namePrefix(timestamp(cutoff))}~`)) return;
  }
}

/** The oldest of each class go first. One record for each class counts those that went, and spans their period. */
export async function pruneToCap({ client, policy, records, trail }: UpkeepDeps): Promise<void> {
  const { maxRecords = DEFAULT_AUDIT.maxRecords } = policy().audit;
  const stored = await client.count(AUDIT_RECORDS);
  // The one more is the checkpoint, which no watch shows.
  let excess = stored - (records.values().filter(isInUse).length + 1) - maxRecords;
  for (const { reason, what, labelSelector } of CLASSES) {
    if (excess <= 0) return;
    for await (const { items } of client.pages(AUDIT_RECORDS, { labelSelector }, PAGE_SIZE)) {
      // Names give only the minute.
      const oldestFirst = sortBy(items, [({ spec }) => instant(spec.firstTime)]);
      const going = oldestFirst.filter((record) => !isInUse(record)).slice(0, excess);
      const times = going.flatMap(({ spec }) => [spec.firstTime, spec.lastTime]).sort();
      const [firstTime, lastTime] = [times[0], times.at(-1)];
      if (!firstTime || !lastTime) continue;
      await deleteAll(client, going);
      const message = `audit.maxRecords has removed this many records of ${what} from this period`;
      const removed = { count: going.length, firstTime, lastTime, ending: 'Done' };
      trail.note({ action: 'Prune', key: `Prune/${reason}`, reasons: [reason], message, ...removed });
      excess -= going.length;
      if (excess <= 0) return;
    }
  }
}
