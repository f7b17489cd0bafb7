import type { AuditSpec, RecordedVictim } from '../../api/audit-record.js';
import { isServerState } from '../../audit/records/notes.js';
import { awaitsDrain } from '../../audit/reducer/record-of.js';
import type { AuditRow } from '../terminal/results.js';

function podsOf({ pods = [] }: AuditSpec, victim?: RecordedVictim): AuditRow['pods'] {
  const own = pods.filter((pod) => pod.drain === victim?.drain && (!pod.attempt || pod.attempt === victim?.attempt));
  return own.length > 0 ? own.map(({ namespace, name, action }) => ({ namespace, name, action })) : undefined;
}

/** One row for each attempt on each node or member. A gap has one more for itself. */
export function rowsOf(spec: AuditSpec): AuditRow[] {
  if (isServerState(spec)) return [];
  const { action, user, operation, verdict, firstTime, lastTime, reasons, message, victims = [] } = spec;
  const { ending = 'Open', endTime, endedBy, givenReason, refusals, morePods, command, rebooted } = spec;
  const { kind, namespace, name } = spec.object;
  const whole: AuditRow = {
    ...{ action, user, operation, requestKind: kind, object: { kind, namespace, name }, verdict },
    // A note counts no request, and a review may repeat one that another replica has counted.
    ...{ count: Math.max(1, spec.count), firstTime, lastTime, reasons, message, drains: [], ending, endTime },
    ...{ endedBy, givenReason, refusals, pods: podsOf(spec), morePods, command, rebooted },
  };
  const hasDrains = awaitsDrain(spec) || action === 'Cancel' || reasons.includes('Drained');
  const rowOf = (victim: RecordedVictim): AuditRow => ({
    ...whole,
    object: { kind: victim.kind, namespace: victim.namespace, name: victim.name },
    requestObject: victim.kind === kind && victim.name === name ? undefined : whole.object,
    drains: hasDrains || victim.attempt ? [victim.drain] : [],
    attempt: victim.attempt,
    outcome: victim.outcome,
    pods: podsOf(spec, victim),
    ...(action !== 'RollNode' && { ending: victim.ending ?? 'Open', endTime: victim.endTime }),
  });
  return [...(victims.length === 0 || action === 'Gap' ? [whole] : []), ...victims.map(rowOf)];
}
