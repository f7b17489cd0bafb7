import { sortBy } from 'es-toolkit';
import { z } from 'zod';
import { MAX_RECORDED_PODS } from '../../api/audit-record.js';
import type { RemovedPod } from '../../api/drain.js';
import { largeArray } from '../../api/json.js';
import { getOrInsert } from '../../api/map.js';
import { instant, timestamp } from '../../api/time.js';
import type { AuditRow } from '../terminal/results.js';
import { type AuditFilter, isInPeriod, matches, oldestFirst } from './filter.js';
import type { LogLine } from './log-file.js';

const time = z.iso.datetime({ offset: true });
const request = z.object({
  time,
  user: z.string(),
  operation: z.string(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
  givenReason: z.string().optional(),
  drains: largeArray(z.string()).optional(),
  msg: z.string().optional(),
});
const verdictLine = request.extend({
  verdict: z.string(),
  uid: z.string().optional(),
  reason: z.string(),
  obstacles: largeArray(z.string()).optional(),
  dryRun: z.boolean().optional(),
});
const overrideLine = request.extend({ action: z.string() });
const podLine = z.object({ time, action: z.string(), namespace: z.string(), name: z.string(), drain: z.string() });
type Verdict = Omit<z.infer<typeof verdictLine>, 'time'>;

function newRow(line: Omit<z.infer<typeof request>, 'time'> & { verdict: string }, time: string): AuditRow {
  const { user, operation, kind, namespace, name, verdict, givenReason } = line;
  return {
    action: 'Remove',
    user,
    operation,
    requestKind: kind,
    object: { kind, namespace: namespace || undefined, name },
    verdict,
    count: 0,
    firstTime: time,
    lastTime: time,
    reasons: [],
    drains: [],
    ending: 'Open',
    givenReason,
  };
}

function closeDenials(open: Map<string, AuditRow>, end: Partial<AuditRow>): void {
  for (const [key, row] of open) {
    if (row.verdict !== 'Denied') continue;
    Object.assign(row, end);
    open.delete(key);
  }
}

/** Takes the lines of saved logs in any order, as when several replicas' logs are joined. */
export class AuditLog {
  /** How many lines lacked a field. */
  damaged = 0;
  /** A controller repeats one denial thousands of times, so each distinct line is stored once, with its times. */
  private readonly verdicts = new Map<string, { verdict: Verdict; times: number[] }>();
  private readonly overrides: AuditRow[] = [];
  /** By Drain. */
  private readonly pods = new Map<string, { pod: RemovedPod; time: number }[]>();

  add(line: LogLine): void {
    try {
      if (line.podRemoval === 1) this.addPod(podLine.parse(line));
      else if (line.override === 1) this.addOverride(overrideLine.parse(line));
      else this.addVerdict(verdictLine.parse(line));
    } catch {
      this.damaged++;
    }
  }

  rows(filter: AuditFilter): AuditRow[] {
    const all = oldestFirst([...this.verdictRows(filter), ...this.overrides]);
    return all.map((row) => this.withPods(row)).filter((row) => matches(filter, row));
  }

  private addPod({ time, drain, ...pod }: z.infer<typeof podLine>): void {
    getOrInsert(this.pods, drain, () => []).push({ pod, time: instant(time) });
  }

  private addOverride({ action, drains = [], msg: message, ...line }: z.infer<typeof overrideLine>): void {
    const row = newRow({ ...line, verdict: 'Observed' }, timestamp(instant(line.time)));
    const isDrain = action === 'Drain' || action === 'Force';
    this.overrides.push({
      ...row,
      action,
      count: 1,
      reasons: [action],
      drains,
      message,
      ending: 'Done',
      endTime: isDrain ? undefined : row.firstTime,
    });
  }

  private addVerdict({ time, ...verdict }: z.infer<typeof verdictLine>): void {
    if (verdict.dryRun) return;
    getOrInsert(this.verdicts, JSON.stringify(verdict), () => ({ verdict, times: [] })).times.push(instant(time));
  }

  /** The pods that the row's Drains removed while it was open. A first denial is logged after its first evictions. */
  private withPods(row: AuditRow): AuditRow {
    const from = instant(row.firstTime) - (row.action === 'Remove' ? 10_000 : 0);
    const until = row.endTime ? instant(row.endTime) : Infinity;
    const pods = row.drains
      .flatMap((drain) => this.pods.get(drain) ?? [])
      .filter(({ time }) => time >= from && time <= until);
    if (pods.length === 0) return row;
    return {
      ...row,
      pods: pods.slice(0, MAX_RECORDED_PODS).map(({ pod }) => pod),
      morePods: Math.max(0, pods.length - MAX_RECORDED_PODS) || undefined,
    };
  }

  /** One row for each series of equal verdicts. Denials end when the same request is allowed, whoever sends it. */
  private verdictRows(filter: AuditFilter): AuditRow[] {
    const rows: AuditRow[] = [];
    const openByRequest = new Map<string, Map<string, AuditRow>>();
    for (const { verdict: line, time: ms } of this.inTimeOrder()) {
      const { user, operation, kind, namespace, name, uid, verdict, reason, givenReason } = line;
      const time = timestamp(ms);
      const request = JSON.stringify([operation, kind, namespace, name, uid]);
      const open = getOrInsert(openByRequest, request, () => new Map<string, AuditRow>());
      const wasRefused = open.has(JSON.stringify([user, 'Denied']));
      const end = { ending: verdict === 'Passed' ? 'Passed' : 'Allowed', endTime: time };
      if (verdict !== 'Denied') closeDenials(open, { ...end, endedBy: { user, reason, givenReason } });
      const isNoRemoval = verdict === 'Allowed' && reason !== 'Drained' && reason !== 'RulesAllow';
      if (isNoRemoval || (verdict === 'Allowed' && wasRefused) || !isInPeriod(filter, ms)) continue;

      const key = JSON.stringify([user, verdict]);
      let row = open.get(key);
      if (!row) {
        row = newRow(line, time);
        if (verdict !== 'Allowed') open.set(key, row);
        rows.push(row);
      }
      row.count++;
      row.lastTime = time;
      row.message = line.msg;
      row.reasons = [...new Set([...row.reasons, ...(line.obstacles ?? []), reason])];
      row.drains = [...new Set([...row.drains, ...(line.drains ?? [])])];
      if (verdict !== 'Denied') Object.assign(row, end);
    }
    return rows;
  }

  /** Within one millisecond denials come first, so that a verdict that allows can end them. */
  private inTimeOrder(): { verdict: Verdict; time: number }[] {
    const events = [...this.verdicts.values()].flatMap(({ verdict, times }) =>
      times.map((time) => ({ verdict, time })),
    );
    return sortBy(events, ['time', ({ verdict }) => verdict.verdict !== 'Denied']);
  }
}
