import { z } from 'zod';
import type { Drain } from '../../api/drain.js';
import { largeArray } from '../../api/json.js';
import { compareText } from '../../api/text.js';
import { instant, timestamp } from '../../api/time.js';
import type { AuditRecord } from '../shared/results.js';

export interface AuditFilter {
  since?: number;
  until?: number;
  user?: string;
  namespace?: string;
}

function matches(
  { since = -Infinity, until = Infinity, user }: AuditFilter,
  who: string,
  from: number,
  to = from,
): boolean {
  return (user === undefined || who === user) && to >= since && from <= until;
}

function filterAndSort(records: AuditRecord[], { namespace }: AuditFilter): AuditRecord[] {
  return records
    .filter(({ object }) => namespace === undefined || object.namespace === namespace)
    .sort((a, b) => instant(a.firstTime) - instant(b.firstTime) || compareText(a.object.name, b.object.name));
}

/** A Drain stores counts, not single requests, so a record that overlaps the period is reported with its full count. */
export function recordsOfDrains(drains: readonly Drain[], filter: AuditFilter): AuditRecord[] {
  const records = drains.flatMap(({ metadata, spec: { target }, status = {} }) => {
    const { phase = 'Pending', goneTime, finishTime, blockers = [], message, requests = [] } = status;
    const reasons = [...blockers.map(({ reason }) => reason), ...(status.reason ? [status.reason] : [])];
    if (reasons.length === 0) reasons.push('NotDrained');
    const object = { kind: target.kind, namespace: target.namespace, name: target.name };
    const end = { ending: goneTime ? 'Removed' : phase, endTime: goneTime ?? finishTime };
    return requests
      .filter(({ user, firstTime, lastTime }) => matches(filter, user, instant(firstTime), instant(lastTime)))
      .map(({ user, operation, kind: requestKind, count, firstTime, lastTime }) => ({
        ...{ user, operation, requestKind, object, verdict: 'Denied', count, firstTime, lastTime },
        ...{ reasons: [...new Set(reasons)], message, drains: [metadata.name], ...end },
      }));
  });
  return filterAndSort(records, filter);
}

const auditLine = z.object({
  audit: z.literal(1),
  time: z.iso.datetime({ offset: true }),
  verdict: z.string(),
  user: z.string(),
  operation: z.string(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
  uid: z.string().optional(),
  reason: z.string(),
  dryRun: z.boolean().optional(),
  drains: largeArray(z.string()).optional(),
  msg: z.string().optional(),
});
type Verdict = Omit<z.infer<typeof auditLine>, 'time'>;

function newRecord({ user, operation, kind, namespace, name, verdict }: Verdict, time: string): AuditRecord {
  const object = { kind, namespace: namespace || undefined, name };
  const request = { user, operation, requestKind: kind, object };
  return { ...request, verdict, count: 0, firstTime: time, lastTime: time, reasons: [], drains: [], ending: 'Open' };
}

function closeDenials(open: Map<string, AuditRecord>, end: Pick<AuditRecord, 'ending' | 'endTime'>): void {
  for (const [key, record] of open) {
    if (record.verdict !== 'Denied') continue;
    Object.assign(record, end);
    open.delete(key);
  }
}

/** Takes the lines of saved logs in any order, as when several replicas' logs are joined. */
export class AuditLog {
  /** How many audit lines were read, and how many of those could not be parsed. */
  lines = 0;
  damaged = 0;
  /** A controller repeats one denial thousands of times, so each distinct line is stored once, with its times. */
  private readonly verdicts = new Map<string, { verdict: Verdict; times: number[] }>();

  add(line: string): void {
    if (!/"audit":\s*1\b/.test(line)) return;
    this.lines++;
    try {
      // What comes before the brace is kubectl's --prefix or --timestamps.
      const { time, ...verdict } = auditLine.parse(JSON.parse(line.slice(line.indexOf('{'))));
      if (verdict.dryRun) return;
      const key = JSON.stringify(verdict);
      const known = this.verdicts.get(key) ?? { verdict, times: [] };
      this.verdicts.set(key, known);
      known.times.push(instant(time));
    } catch {
      this.damaged++;
    }
  }

  /** One record for each series of equal verdicts. Denials end when the same request is allowed, whoever sends it. */
  records(filter: AuditFilter): AuditRecord[] {
    const records: AuditRecord[] = [];
    const openByRequest = new Map<string, Map<string, AuditRecord>>();
    for (const { verdict: line, time: ms } of this.inTimeOrder()) {
      const { user, operation, kind, namespace, name, uid, verdict } = line;
      const time = timestamp(ms);
      const request = JSON.stringify([operation, kind, namespace, name, uid]);
      const open = openByRequest.get(request) ?? new Map<string, AuditRecord>();
      openByRequest.set(request, open);
      const end = { ending: verdict === 'Passed' ? 'Passed' : 'Allowed', endTime: time };
      if (verdict !== 'Denied') closeDenials(open, end);
      if (verdict === 'Allowed' || !matches(filter, user, ms)) continue;

      const key = JSON.stringify([user, verdict]);
      let record = open.get(key);
      if (!record) {
        record = newRecord(line, time);
        open.set(key, record);
        records.push(record);
      }
      record.count++;
      record.lastTime = time;
      record.message = line.msg;
      record.reasons = [...new Set([...record.reasons, line.reason])];
      record.drains = [...new Set([...record.drains, ...(line.drains ?? [])])];
      if (verdict !== 'Denied') Object.assign(record, end);
    }
    return filterAndSort(records, filter);
  }

  /** Within one millisecond denials come first, so that a verdict that allows can end them. */
  private inTimeOrder(): { verdict: Verdict; time: number }[] {
    const events = [...this.verdicts.values()].flatMap(({ verdict, times }) =>
      times.map((time) => ({ verdict, time })),
    );
    const denied = ({ verdict }: { verdict: Verdict }): number => Number(verdict.verdict === 'Denied');
    return events.sort((a, b) => a.time - b.time || denied(b) - denied(a));
  }
}
