import { randomUUID } from 'node:crypto';
import { type Drain, isActive, newDrain } from '../../api/drain.js';
import { drainName } from '../../api/names.js';
import { isTerminating } from '../../api/object.js';
import type { Target } from '../../api/target.js';
import { OWN_CHOICES, type OwnChoices, stillIgnored } from '../../controller/deadlines.js';
import { retryConflicts } from '../../kube/client.js';
import { DRAINS } from '../../kube/resources.js';
import { type Connection, notInstalled } from './connection.js';

export type DrainChoices = OwnChoices & { reason?: string };

export async function startDrain({ client }: Connection, target: Target, options: DrainChoices): Promise<Drain> {
  const name = drainName(target);
  return retryConflicts(async () => {
    const drain = await client.get(DRAINS, { name });
    if (!drain) return client.create(DRAINS, newDrain({ target, origin: 'User', ...options })).catch(notInstalled);
    if (isTerminating(drain))
      throw new Error(`drain/${name} is being deleted: run the same command again when it has gone`);
    // A new attempt must not inherit the timeout, or the Force, of an attempt that has ended.
    const hasEnded = drain.status?.phase !== undefined && !isActive(drain);
    // Nor must taking over an attempt that a denial began bring back what that attempt ignores.
    const inherited = hasEnded ? drain.spec : stillIgnored(drain);
    const cleared = Object.fromEntries(OWN_CHOICES.map((field) => [field, inherited?.[field] && null]));
    const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
    return client.patch(DRAINS, drain, {
      spec: { ...cleared, reason: null, ...given, command: { action: 'Start', id: randomUUID() } },
    });
  });
}
