import type { Store } from '../cluster/store.js';
import { POOL_LABEL, POOLS } from '../policies.js';
import { type Action, type Context, onAny } from './choose.js';
import { drainNode } from './commands.js';

/** Some end by their `until`, some are deleted after a while, and some stay until a later step. */
function pause({ world, chance }: Context, store: Store) {
  const after = (ms: number) => new Date(world.clock.now() + ms).toISOString();
  const name = `pause-${store.version}`;
  const beginsInMs = chance.odds(0.2) ? chance.between(1000, 10_000) : 0;
  const endsInMs = beginsInMs + chance.between(2000, chance.pick([15_000, 60_000]));
  const end = chance.pick(['until', 'until', 'deleted', 'deleted', 'none']);
  const spec = {
    reason: 'a freeze',
    from: beginsInMs > 0 ? after(beginsInMs) : undefined,
    until: end === 'until' ? after(endsInMs) : undefined,
    nodeSelector: chance.odds(0.5) ? { matchLabels: { [POOL_LABEL]: chance.pick(POOLS) } } : undefined,
  };
  store.create('person', 'drainpauses', { metadata: { name }, spec });
  if (end === 'deleted') world.clock.after(endsInMs, () => store.delete('person', 'drainpauses', name));
}

export const PAUSES = {
  'pause drains': (context) => pause(context, context.chance.pick(context.world.installations).store),
  'pause a drain as it runs': onAny('nodes', ({ metadata }, context) => {
    const { world, cluster, store, chance } = context;
    if (!cluster.policy) return;
    drainNode(store, metadata.name);
    world.clock.after(chance.between(0, 2000), () => pause(context, store));
  }),
  'resume drains': onAny('drainpauses', ({ metadata }, { store }) =>
    store.delete('person', 'drainpauses', metadata.name),
  ),
} satisfies Record<string, Action>;
