// Who was denied and how often, `status.requests`. The gates count that in AuditRecords, and no decision reads it.
import { type AuditRecord, OPEN_LABEL } from '../api/audit-record.js';
import type { DeniedRequest } from '../api/request.js';
import { compareText } from '../api/text.js';
import { instant } from '../api/time.js';
import { Notifier } from '../kube/clock.js';
import { Informer } from '../kube/informer.js';
import { keepCurrent } from '../kube/keep-current.js';
import { AUDIT_RECORDS } from '../kube/resources.js';
import type { ControllerDeps } from './deps.js';

const MAX_REQUESTS = 20;
/** One denial can be dated by its review's arrival or by its verdict, which are this far apart at most. */
const LONGEST_REVIEW_MS = 10_000;

/** A record's count replaces its own earlier one. The same user's earlier series of denials stays beside it. */
export function withDenials(stored: DeniedRequest[] | undefined, denied: DeniedRequest): DeniedRequest[] | undefined {
  const isSameSeries = ({ user, operation, kind, firstTime, lastTime }: DeniedRequest): boolean => {
    const overlaps = Math.max(instant(lastTime), instant(firstTime) + LONGEST_REVIEW_MS) >= instant(denied.firstTime);
    return overlaps && user === denied.user && operation === denied.operation && kind === denied.kind;
  };
  if (stored?.some((each) => isSameSeries(each) && each.count >= denied.count)) return stored;
  const requests = [...(stored ?? []).filter((each) => !isSameSeries(each)), denied];
  return requests.sort((a, b) => compareText(b.lastTime, a.lastTime)).slice(0, MAX_REQUESTS);
}

function trim({ metadata, spec }: AuditRecord): AuditRecord {
  const { name, uid, resourceVersion, creationTimestamp } = metadata;
  return {
    metadata: { name, uid, resourceVersion, creationTimestamp },
    spec: { ...spec, message: '', refusals: undefined, pods: undefined },
  };
}

/** Tells the Drains of their denials, ten a second at most, however many victims a scale-down has. */
export async function followDenials(
  deps: ControllerDeps,
  tell: (drain: string, denied: DeniedRequest) => void,
): Promise<void> {
  const { client, drains } = deps;
  const records = new Informer(client, AUDIT_RECORDS, { labelSelector: `${OPEN_LABEL}=with-drains`, trim });
  const changed = new Notifier(client.clock);
  const waiting = new Map<string, [drain: string, denied: DeniedRequest]>();
  records.subscribe((record) => {
    if (record?.spec.verdict !== 'Denied') return;
    const { user, operation, object, count, firstTime, lastTime, victims = [] } = record.spec;
    const denied = { user, operation, kind: object.kind, count, firstTime, lastTime };
    for (const { drain } of victims) {
      const shown = drains.get(drain)?.status?.requests;
      if (withDenials(shown, denied) !== shown) waiting.set(`${drain} ${record.metadata.name}`, [drain, denied]);
    }
    changed.notify();
  });
  void records.start();
  await keepCurrent(deps, 'count denials', changed, () => {
    const [oldest] = waiting;
    if (oldest && waiting.delete(oldest[0])) tell(...oldest[1]);
    return Promise.resolve(waiting.size > 0 ? 0 : Infinity);
  });
}
