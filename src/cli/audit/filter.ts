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

export function isInPeriod({ since = -Infinity, until = Infinity }: AuditFilter, from: number, to = from): boolean {
  return to >= since && from <= until;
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
    isInPeriod(filter, instant(row.firstTime), instant(row.lastTime))
  );
}

export function oldestFirst(rows: readonly AuditRow[]): AuditRow[] {
  return sortBy(rows, [({ firstTime }) => instant(firstTime), ({ object }) => object.name]);
}
