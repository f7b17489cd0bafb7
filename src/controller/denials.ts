// Who was denied and how often, `status.requests`: a copy of the AuditRecords' counts, which no decision reads.
import type { DrainStatus } from '../api/drain.js';
import type { DeniedRequest } from '../api/request.js';
import { compareText } from '../api/text.js';
import { isCountOf } from '../api/conversions.js';
import type { AuditRecord } from '../api/audit-record.js';
import { awaitsDrain } from '../audit/reducer/record-of.js';
import { Notifier } from '../kube/clock.js';
import { keepCurrent } from '../kube/keep-current.js';
import type { ControllerDeps } from './deps.js';

const MAX_REQUESTS = 20;

/** One entry for each record. Those for an earlier Node of the same name are dropped. */
export function withDenials(
  { requests, uid, goneTime }: DrainStatus,
  denials: readonly DeniedRequest[],
): DeniedRequest[] | undefined {
  let all = requests ?? [];
  for (const denied of denials) {
    const known = all.find((each) => isCountOf(each, denied));
    const entry = known && known.count >= denied.count ? { ...known, record: denied.record } : denied;
    all = [...all.filter((each) => each !== known), entry];
  }
  const own = all.filter((each) => !uid || goneTime || (each.uid ?? uid) === uid);
  own.sort((a, b) => compareText(b.lastTime, a.lastTime));
  return own.length > 0 ? own.slice(0, MAX_REQUESTS) : undefined;
}

/** Tells the Drains of their denials, ten a second at most, however many victims a scale-down has. */
export async function followDenials(
  deps: ControllerDeps,
  tell: (drain: string, denied: DeniedRequest) => void,
): Promise<void> {
  const { client, drains, records } = deps;
  const changed = new Notifier(client.clock);
  const waiting = new Map<string, [drain: string, denied: DeniedRequest]>();
  const follow = (record: AuditRecord | undefined): void => {
    if (record?.spec.verdict !== 'Denied' || !awaitsDrain(record.spec)) return;
    const { user, operation, object, count, firstTime, lastTime, victims = [] } = record.spec;
    const denied = { user, operation, kind: object.kind, count, firstTime, lastTime, record: record.metadata.name };
    for (const { drain, uid } of victims) {
      const shown = drains.get(drain)?.status?.requests?.find((each) => each.record === denied.record);
      if ((shown?.count ?? 0) < count) waiting.set(`${drain} ${denied.record}`, [drain, { ...denied, uid }]);
    }
    changed.notify();
  };
  records.values().forEach(follow);
  records.subscribe(follow);
  await keepCurrent(deps, 'count denials', changed, () => {
    const [oldest] = waiting;
    if (oldest && waiting.delete(oldest[0])) tell(...oldest[1]);
    return Promise.resolve(waiting.size > 0 ? 0 : Infinity);
  });
}
