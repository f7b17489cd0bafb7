import { sortBy } from 'es-toolkit';
import { z } from 'zod';
import type { AuditSpec } from '../../api/audit-record.js';
import { getOrInsert } from '../../api/map.js';
import { instant, timestamp } from '../../api/time.js';
import { AUDIT_EVENTS, type AuditEvent } from '../../audit/audit-events.js';
import { Progress } from '../../audit/reducer/progress.js';
import { recordOf, requestKeyOf } from '../../audit/reducer/record-of.js';
import { concluded, withRecord } from '../../audit/reducer/reduce.js';
import type { AuditRow } from '../terminal/results.js';
import { type AuditFilter, matches, oldestFirst } from './filter.js';
import type { LogLine } from './log-file.js';
import { withOldAttempts } from './old-lines.js';
import { rowsOf } from './rows.js';

const stamp = z.object({ id: z.string(), eventTime: z.iso.datetime({ offset: true }) });

/** Events that differ only in their ID, and came in one second. */
interface Burst {
  event: AuditEvent;
  id: string;
  first: number;
  last: number;
  count: number;
}

function parseEvent(line: LogLine): AuditEvent {
  const [, schema] = Object.entries(AUDIT_EVENTS).find(([marker]) => line[marker] === 1) ?? [];
  if (!schema) throw new Error('not an event');
  return schema.parse(line);
}

/** Takes the lines of saved logs in any order and any number of times, as when several replicas' logs are joined. */
export class AuditLog {
  /** How many lines lacked a field. */
  damaged = 0;
  private readonly seen = new Set<string>();
  /** A controller repeats one denial thousands of times, so each distinct line is parsed and kept once. */
  private readonly distinct = new Map<string, { event: AuditEvent; bySecond: Map<number, Burst> }>();

  add(line: LogLine): void {
    try {
      const { id, eventTime } = stamp.parse(line);
      if (this.seen.has(id)) return;
      const isDenial = line.verdict === 'Denied' && !line.repeated;
      const content = isDenial ? JSON.stringify({ ...line, id: 0, eventTime: 0, time: 0 }) : id;
      const { event, bySecond } = getOrInsert(this.distinct, content, () => ({
        event: parseEvent(line),
        bySecond: new Map<number, Burst>(),
      }));
      const time = instant(eventTime);
      const burst = getOrInsert(bySecond, Math.floor(time / 1000), () => ({
        event,
        id,
        first: time,
        last: time,
        count: 0,
      }));
      [burst.first, burst.last] = [Math.min(burst.first, time), Math.max(burst.last, time)];
      burst.count++;
      this.seen.add(id);
    } catch {
      this.damaged++;
    }
  }

  rows(filter: AuditFilter): AuditRow[] {
    const bursts = [...this.distinct.values()].flatMap(({ bySecond }) => [...bySecond.values()]);
    // Within one millisecond a replica's events keep their order, which the number at the end of an ID gives.
    const inOrder = sortBy(bursts, ['first', ({ id }) => Number(id.split('-').at(-1))]);
    const [progress, converted] = [new Progress(), withOldAttempts()];
    const begun: AuditSpec[] = [];
    for (const { event, first, last, count } of inOrder) {
      for (const each of converted({ ...event, eventTime: timestamp(first) })) {
        progress.add(each);
        const record = recordOf(each);
        if (record) begun.push(count > 1 ? { ...record, count, lastTime: timestamp(last) } : record);
      }
    }
    const byRequest = new Map<string, AuditSpec[]>();
    for (const record of begun) {
      const key = requestKeyOf(record);
      byRequest.set(key, withRecord(byRequest.get(key) ?? [], record, progress));
    }
    const records = [...byRequest.values()].flatMap((group) => concluded(group, progress));
    return oldestFirst(records.flatMap(rowsOf).filter((row) => matches(filter, row)));
  }
}
