import { sortBy } from 'es-toolkit';
import { instant } from '../../api/time.js';
import type { AuditRow, ObjectId } from '../terminal/results.js';

export interface AuditFilter {
  since?: number;
  until?: number;
  user?: string;
  namespace?: string;
  /** A name, or KIND/NAME. */
  object?: { kind?: string; name: string };
  /** With the removals that were allowed at once. */
  all?: boolean;
}

/** A gap that has not ended reaches to the present. */
function isInPeriod({ since = -Infinity, until = Infinity }: AuditFilter, row: AuditRow): boolean {
  const lastTime = row.action === 'Gap' && !row.endTime ? Infinity : instant(row.lastTime);
  return lastTime >= since && instant(row.firstTime) <= until;
}

/** A row that overlaps the period is reported with its full count. */
export function matches(filter: AuditFilter, row: AuditRow): boolean {
  const { user, namespace, object, all } = filter;
  const objects = [row.object, row.requestObject ?? row.object];
  const isNamed = ({ kind, name }: ObjectId): boolean => name === object?.name && (object.kind ?? kind) === kind;
  return (
    (all === true || row.verdict !== 'Allowed') &&
    (user === undefined || row.user === user) &&
    (namespace === undefined || objects.some((each) => each.namespace === namespace)) &&
    (object === undefined ||
      objects.some(isNamed) ||
      (row.pods ?? []).some((pod) => isNamed({ kind: 'Pod', ...pod }))) &&
    isInPeriod(filter, row)
  );
}

export function oldestFirst(rows: readonly AuditRow[]): AuditRow[] {
  return sortBy(rows, [
    ({ firstTime }) => instant(firstTime),
    ({ object }) => object.name,
    'action',
    'user',
    'attempt',
  ]);
}
