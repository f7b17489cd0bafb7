import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { describeSubject } from '../../api/blocker.js';
import type { Drain } from '../../api/drain.js';
import { count, messageOf } from '../../api/text.js';
import { type AuditFilter, AuditLog, recordsOfDrains } from './records.js';
import type { AuditResult } from '../shared/results.js';
import { table, type Terminal } from '../shared/terminal.js';

export interface AuditOptions extends AuditFilter {
  output?: 'json';
}

function show(terminal: Terminal, result: AuditResult, { output }: AuditOptions): void {
  if (output === 'json') return terminal.json(result);
  if (result.records.length === 0) return terminal.note('No blocked requests match.');
  const toSecond = (time: string): string => time.replace(/\.\d+Z$/, 'Z');
  const rows = result.records.map((record) => [
    toSecond(record.firstTime),
    toSecond(record.lastTime),
    record.user,
    `${record.operation} ${record.requestKind}`,
    describeSubject(record.object),
    record.verdict,
    String(record.count),
    record.reasons.join(','),
    record.ending,
  ]);
  terminal.print(table([['FIRST', 'LAST', 'USER', 'REQUEST', 'OBJECT', 'VERDICT', 'COUNT', 'WHY', 'ENDING'], ...rows]));
}

export function auditDrains(terminal: Terminal, drains: readonly Drain[], options: AuditOptions): void {
  show(terminal, { source: 'Drains', records: recordsOfDrains(drains, options) }, options);
}

export async function auditLogs(terminal: Terminal, files: readonly string[], options: AuditOptions): Promise<void> {
  const log = new AuditLog();
  for (const file of new Set(files)) {
    try {
      const input = file === '-' ? process.stdin : createReadStream(file);
      for await (const line of createInterface({ input, crlfDelay: Infinity })) log.add(line);
    } catch (error) {
      throw new Error(`cannot read the log ${file}: ${messageOf(error)}`, { cause: error });
    }
  }
  if (log.lines === 0) terminal.note('The log holds no line with "audit":1. Is it the output of draingate serve?');
  if (log.damaged > 0) terminal.note(`Skipped ${count(log.damaged, 'damaged audit line')}.`);
  show(terminal, { source: 'Log', records: log.records(options) }, options);
}
