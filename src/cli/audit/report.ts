import { describeSubject } from '../../api/blocker.js';
import { firstFew } from '../../api/text.js';
import { instant, toTheSecond } from '../../api/time.js';
import type { AuditResult, AuditRow } from '../terminal/results.js';
import { type CsvColumns, table, type Terminal } from '../terminal/terminal.js';

function podNames({ pods = [] }: AuditRow, action: string): string[] {
  return pods.filter((pod) => pod.action === action).map(({ namespace, name }) => `${namespace}/${name}`);
}

function details(row: AuditRow): string[] {
  const { action, message, givenReason, endedBy, morePods, command, rebooted } = row;
  const listed = ['Deleted', 'Evicted', 'Undrained'].flatMap((how) => {
    const names = podNames(row, how);
    return names.length > 0 ? `${how}: ${firstFew(names, 5)}` : [];
  });
  const overridden = endedBy && endedBy.reason !== 'Drained';
  return [
    ...(action !== 'Remove' && message ? [message] : []),
    ...(command ? [`Command: ${command}`] : []),
    ...(rebooted ? ['The node rebooted'] : []),
    ...(givenReason ? [`Reason given: ${givenReason}`] : []),
    ...(overridden
      ? [`Went through for ${endedBy.user} (${[endedBy.reason, endedBy.givenReason].filter(Boolean).join(': ')})`]
      : []),
    ...listed,
    ...(morePods && listed.length > 0 ? [`At least ${morePods} more pods are only in the log`] : []),
  ].map((line) => `  ${line}`);
}

function asTable(rows: readonly AuditRow[]): string[] {
  const cells = rows.map((row) => [
    toTheSecond(instant(row.firstTime)),
    toTheSecond(instant(row.lastTime)),
    row.user || '-',
    row.operation ? `${row.operation} ${row.requestKind}` : row.action,
    describeSubject(row.object),
    row.verdict,
    String(row.count),
    row.reasons.join(','),
    row.outcome && row.outcome !== 'Complete' ? `${row.ending} (${row.outcome})` : row.ending,
  ]);
  const [head = '', ...lines] = table([
    ['FIRST', 'LAST', 'USER', 'REQUEST', 'OBJECT', 'VERDICT', 'COUNT', 'WHY', 'ENDING'],
    ...cells,
  ]);
  return [head, ...rows.flatMap((row, index) => [lines[index] ?? '', ...details(row)])];
}

const COLUMNS: CsvColumns<AuditRow> = {
  firstTime: (row) => row.firstTime,
  lastTime: (row) => row.lastTime,
  action: (row) => row.action,
  user: (row) => row.user,
  operation: (row) => row.operation,
  request: (row) => describeSubject(row.requestObject ?? row.object),
  kind: (row) => row.object.kind,
  namespace: (row) => row.object.namespace,
  name: (row) => row.object.name,
  verdict: (row) => row.verdict,
  count: (row) => row.count,
  reasons: (row) => row.reasons.join(' '),
  message: (row) => row.message,
  givenReason: (row) => row.givenReason ?? row.endedBy?.givenReason,
  ending: (row) => row.ending,
  endTime: (row) => row.endTime,
  endedBy: (row) => row.endedBy?.user,
  outcome: (row) => row.outcome,
  evictedPods: (row) => podNames(row, 'Evicted').join(' '),
  deletedPods: (row) => podNames(row, 'Deleted').join(' '),
  morePods: (row) => row.morePods,
  undrainedPods: (row) => podNames(row, 'Undrained').join(' '),
  attempt: (row) => row.attempt,
  command: (row) => row.command,
  rebooted: (row) => row.rebooted?.toString(),
};

export async function report(terminal: Terminal, result: AuditResult, output: string | undefined): Promise<void> {
  const { records } = result;
  if (output === 'json') terminal.json(result);
  else if (output === 'csv') await terminal.csv(COLUMNS, records);
  else if (records.length === 0) terminal.note('No blocked requests match.');
  else terminal.print(asTable(records));
}
