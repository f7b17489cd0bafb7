import type { AuditSpec } from '../../api/audit-record.js';
import type { Drain } from '../../api/drain.js';
import { count } from '../../api/text.js';
import { instant } from '../../api/time.js';
import { withAttempts } from '../../audit/records/content.js';
import { AUDIT_RECORDS } from '../../kube/resources.js';
import { type Connection, listDrains } from '../client/connection.js';
import type { AuditRow } from '../terminal/results.js';
import { type AuditFilter, matches, oldestFirst } from './filter.js';

/** A Drain's count of a request and its record are begun by the same denial, but possibly on different replicas. */
const SAME_START_WITHIN_MS = 5000;
const PROGRESS_EVERY = 5000;

/** One row for each node or member. An open record also shows what its Drains say now. */
function rowsOfRecord(stored: AuditSpec, drainNamed: (name: string) => Drain | undefined): AuditRow[] {
  const live = stored.ending ? [] : (stored.victims ?? []).flatMap(({ drain }) => drainNamed(drain) ?? []);
  const { object, victims, pods, ending = 'Open', ...spec } = withAttempts(stored, live);
  const { kind, namespace, name } = object;
  const { action, reasons } = spec;
  const requestObject = { kind, namespace, name };
  const common = { ...spec, requestKind: kind, afterSequence: undefined };
  if (!victims) return [{ ...common, object: requestObject, drains: [], ending }];
  const hasDrain = action !== 'Remove' || reasons.includes('NotDrained') || reasons.includes('Drained');
  return victims.map(({ drain, outcome, ending: own, ...object }) => {
    const { phase, goneTime } = (hasDrain && !stored.ending && drainNamed(drain)?.status) || {};
    const removed = pods
      ?.filter((pod) => pod.drain === drain)
      .map(({ namespace, name, action }) => ({ namespace, name, action }));
    return {
      ...{ ...common, object, outcome, drains: hasDrain ? [drain] : [], pods: removed?.length ? removed : undefined },
      requestObject: object.kind === kind && object.name === name ? undefined : requestObject,
      ending: (goneTime ? 'Removed' : phase) ?? own ?? (ending === 'Removed' ? 'NotRepeated' : ending),
    };
  });
}

/** What a Drain itself knows, for denials that have no record: those before an upgrade, say. */
export function rowsOfDrain({ metadata, spec: { target }, status = {} }: Drain): AuditRow[] {
  const { phase = 'Pending', goneTime, finishTime, blockers = [], message, requests = [] } = status;
  const reasons = [...blockers.map(({ reason }) => reason), ...(status.reason ? [status.reason] : [])];
  if (reasons.length === 0) reasons.push('NotDrained');
  const object = { kind: target.kind, namespace: target.namespace, name: target.name };
  const end = { ending: goneTime ? 'Removed' : phase, endTime: goneTime ?? finishTime };
  return requests.map(({ user, operation, kind: requestKind, count, firstTime, lastTime }) => ({
    ...{ action: 'Remove', user, operation, requestKind, object, verdict: 'Denied', count, firstTime, lastTime },
    ...{ reasons: [...new Set(reasons)], message, drains: [metadata.name], ...end },
  }));
}

const keyOf = ({ user, operation, requestKind, drains }: AuditRow): string =>
  JSON.stringify([user, operation, requestKind, drains]);

export async function readCluster(connection: Connection, filter: AuditFilter): Promise<AuditRow[]> {
  const { client, terminal } = connection;
  const drains = new Map((await listDrains(client)).map((drain) => [drain.metadata.name, drain]));
  const unrecorded = new Map([...drains.values()].flatMap(rowsOfDrain).map((row) => [keyOf(row), row]));
  const rows: AuditRow[] = [];
  let read = 0;
  for await (const { items, metadata } of client.pages(AUDIT_RECORDS)) {
    for (const row of items.flatMap(({ spec }) => rowsOfRecord(spec, (name) => drains.get(name)))) {
      const ofDrain = row.verdict === 'Denied' ? unrecorded.get(keyOf(row)) : undefined;
      if (ofDrain && instant(row.firstTime) < instant(ofDrain.firstTime) + SAME_START_WITHIN_MS)
        unrecorded.delete(keyOf(row));
      if (matches(filter, row)) rows.push(row);
    }
    read += items.length;
    const progress = `Read ${read} of ${count(read + (metadata.remainingItemCount ?? 0), 'record')}.`;
    if (terminal.live) terminal.draw([progress]);
    else if (metadata.continue && read % PROGRESS_EVERY === 0) terminal.note(progress);
  }
  return oldestFirst([...rows, ...[...unrecorded.values()].filter((row) => matches(filter, row))]);
}
