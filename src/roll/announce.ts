// The log lines and Events that follow a write of a Roll's status.
import { API_VERSION } from '../api/names.js';
import { hasEnded, type Roll } from '../api/roll.js';
import type { RollDeps } from './deps.js';
import { waysOn } from './ways-on.js';

export function announce({ client, events, log }: RollDeps, roll: Roll, before: Roll): void {
  const { name, uid } = roll.metadata;
  const { phase = 'Running', reason, message = '', progress, nodes = [] } = roll.status ?? {};
  const earlier = new Map(before.status?.nodes?.map((node) => [node.name, node]));
  for (const node of nodes) {
    const { step, stopped } = earlier.get(node.name) ?? {};
    if (node.step !== step || node.stopped !== stopped)
      log.info({ roll: name, node: node.name, step: node.step, stopped: node.stopped }, node.message ?? '');
  }

  if (phase === before.status?.phase && reason === before.status.reason) return;
  log.info({ roll: name, phase, reason, progress }, message);
  const involved = { apiVersion: API_VERSION, kind: 'Roll', name, uid };
  if (phase === 'Stopped')
    events.emit(client, involved, 'Warning', 'RollStopped', [message, ...waysOn(roll)].join('. '));
  else if (phase === 'Held' && reason !== 'Delay') events.emit(client, involved, 'Warning', 'RollHeld', message);
  else if (hasEnded(roll)) events.emit(client, involved, 'Normal', `Roll${phase}`, message);
}
