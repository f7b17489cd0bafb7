// The log lines of versions 0.1 and 0.2 have no ID, and name neither victims nor attempts. They are given those here.
import type { RecordedVictim } from '../../api/audit-record.js';
import { digest } from '../../api/names.js';
import type { AuditEvent } from '../../audit/audit-events.js';
import { nodeVictim } from '../../audit/reducer/record-of.js';
import type { LogLine } from './log-file.js';

const OLD = 'old-';

/** For one file. Equal lines in it are different events, and the same ones as in a file that overlaps it. */
export function withOldIds(): (line: LogLine) => LogLine {
  const seen = new Map<string, number>();
  return (line) => {
    if (line.eventTime !== undefined) return line;
    const content = digest(JSON.stringify(line));
    seen.set(content, (seen.get(content) ?? 0) + 1);
    return { ...line, id: `${OLD}${content}-${seen.get(content)}`, eventTime: line.time };
  };
}

function victimOfDrain(drain: string): RecordedVictim {
  const [, namespace, member] = /^pod-([^.]+)\.(.+)/.exec(drain) ?? [];
  if (member) return { kind: 'Pod', namespace, name: member, drain };
  return { kind: 'Node', name: drain.replace(/^(node-|remote-[^.]+\.[^.]+\.)/, ''), drain };
}

/**
 * Takes the events in the order of time, and returns each as today's server would have written it. An attempt lasts
 * until somebody cancels it, or a request that waited for it goes through.
 */
export function withOldAttempts(): (event: AuditEvent) => AuditEvent[] {
  const ended = new Map<string, number>();
  const attemptOn = (drain: string): string => `${OLD}${ended.get(drain) ?? 0}`;
  const endAttemptOn = (drain: string): unknown => ended.set(drain, (ended.get(drain) ?? 0) + 1);
  return (event) => {
    if (!event.id.startsWith(OLD)) return [event];
    if ('podRemoval' in event) return [{ ...event, attempt: attemptOn(event.drain) }];
    if (!('user' in event)) return [event];
    const { id, eventTime, kind, name, uid, drains = [] } = event;
    const victims = drains.map((drain) => ({ ...victimOfDrain(drain), attempt: attemptOn(drain) }));
    if ('override' in event) {
      if (event.action !== 'Cancel') return [{ ...event, victims }];
      drains.forEach(endAttemptOn);
      const ends = victims.map(({ drain, attempt }) => ({ id, eventTime, drain, attempt, state: 'Cancelled' }));
      return [
        { ...event, victims: drains.map(victimOfDrain) },
        ...ends.map((end) => ({ ...end, progress: 1 as const })),
      ];
    }
    if (event.verdict !== 'Denied' && !event.dryRun) drains.forEach(endAttemptOn);
    return [
      { ...event, victims: event.reason === 'RulesAllow' && kind === 'Node' ? [nodeVictim(name, uid)] : victims },
    ];
  };
}
