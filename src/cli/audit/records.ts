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

function admits(
  { since = -Infinity, until = Infinity, user }: AuditFilter,
  who: string,
  from: number,
  to = from,
): boolean {
  return (user === undefined || who === user) && to >= since && from <= until;
}

function report(records: AuditRecord[], { namespace }: AuditFilter): AuditRecord[] {
  return records
    .filter(({ object }) => namespace === undefined || object.namespace === namespace)
    .sort((a, b) => instant(a.firstTime) - instant(b.firstTime) || compareText(a.object.name, b.object.name));
}

/** A Drain keeps counts, not single requests, so a record that touches the period is reported whole. */
export function recordsOfDrains(drains: readonly Drain[], filter: AuditFilter): AuditRecord[] {
  const records = drains.flatMap(({ metadata, spec: { target }, status = {} }) => {
    const { phase = 'Pending', goneTime, finishTime, blockers = [], message, requests = [] } = status;
    const reasons = [...blockers.map(({ reason }) => reason), ...(status.reason ? [status.reason] : [])];
    if (reasons.length === 0) reasons.push('NotDrained');
    const object = { kind: target.kind, namespace: target.namespace, name: target.name };
    const end = { ending: goneTime ? 'Removed' : phase, endTime: goneTime ?? finishTime };
    return requests
      .filter(({ user, firstTime, lastTime }) => admits(filter, user, instant(firstTime), instant(lastTime)))
      .map(({ user, operation, kind: requestKind, count, firstTime, lastTime }) => ({
        ...{ user, operation, requestKind, object, verdict: 'Denied', count, firstTime, lastTime },
        ...{ reasons: [...new Set(reasons)], message, drains: [metadata.name], ...end },
      }));
  });
  return report(records, filter);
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

/** Takes the lines of saved logs in any order, as when several replicas' logs are joined. */
export class AuditLog {
  /** Audit lines read, and those among them that could not be understood. */
  lines = 0;
  damaged = 0;
  /** A controller repeats one denial thousands of times, so each text is kept once, with its times. */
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

  /** One record for each run of like verdicts. A run of denials ends when anybody's like request gets through. */
  records(filter: AuditFilter): AuditRecord[] {
    const events = [...this.verdicts.values()].flatMap(({ verdict, times }) =>
      times.map((time) => ({ verdict, time })),
    );
    const denied = ({ verdict }: { verdict: Verdict }): number => Number(verdict.verdict === 'Denied');
    events.sort((a, b) => a.time - b.time || denied(b) - denied(a));
    const records: AuditRecord[] = [];
    const runs = new Map<string, Map<string, AuditRecord>>();
    for (const { verdict: line, time: ms } of events) {
      const { user, operation, kind, namespace, name, verdict } = line;
      const time = timestamp(ms);
      const subject = JSON.stringify([operation, kind, namespace, name, line.uid]);
      const open = runs.get(subject) ?? new Map<string, AuditRecord>();
      runs.set(subject, open);
      const ending = verdict === 'Passed' ? 'Passed' : 'Allowed';
      for (const [key, record] of verdict === 'Denied' ? [] : open) {
        if (record.verdict !== 'Denied') continue;
        Object.assign(record, { ending, endTime: time });
        open.delete(key);
      }
      if (verdict === 'Allowed' || !admits(filter, user, ms)) continue;
      const key = JSON.stringify([user, verdict]);
      const object = { kind, namespace: namespace || undefined, name };
      const record = open.get(key) ?? {
        ...{ user, operation, requestKind: kind, object, verdict, count: 0, firstTime: time, lastTime: time },
        ...{ reasons: [], drains: [], ending: 'Open' },
      };
      if (!open.has(key)) records.push(record);
      open.set(key, record);
      Object.assign(record, { count: record.count + 1, lastTime: time, message: line.msg });
      if (verdict !== 'Denied') Object.assign(record, { ending, endTime: time });
      record.reasons = [...new Set([...record.reasons, line.reason])];
      record.drains = [...new Set([...record.drains, ...(line.drains ?? [])])];
    }
    return report(records, filter);
  }
}
