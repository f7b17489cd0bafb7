import type { Json } from '../../sandbox/client.js';
import { drawSettings, LONG_TIMEOUT_SECONDS, POOL_LABEL, POOLS } from '../policies.js';
import { type Action, onAny, onNode } from './choose.js';
import { drainNode } from './commands.js';

export const SETTINGS = {
  'change the policy': onAny('drainpolicies', (_, { store, chance }) => {
    const changed = Object.entries(drawSettings(chance)).filter(() => chance.odds(0.5));
    store.patch('person', 'drainpolicies', 'default', { spec: Object.fromEntries(changed) });
  }),
  'move a node to another pool': onNode((name, { store, chance }) =>
    store.patch('person', 'nodes', name, { metadata: { labels: { [POOL_LABEL]: chance.pick([...POOLS, null]) } } }),
  ),
  "set or remove a Machine's timeout": onNode((node, { world: { management }, chance }) => {
    const name = `machine-${node}`;
    const isSet = management.store.get('machines', name)?.spec.deletion;
    const deletion = isSet ? null : { nodeDrainTimeoutSeconds: chance.pick([8, 20, 60]) };
    management.store.patch('person', 'machines', name, { spec: { deletion } });
  }),
  'open or close a budget': onAny('poddisruptionbudgets', ({ metadata, spec }, { store }) =>
    store.patch('person', 'poddisruptionbudgets', metadata.name, { spec: { minAvailable: spec.minAvailable ? 0 : 9 } }),
  ),
} satisfies Record<string, Action>;

const LONG_TIMEOUT = `${LONG_TIMEOUT_SECONDS}s`;

/** Only for schedules that have time for them. */
export const LONG_TIMEOUTS = {
  'give the policy a long timeout': onAny('drainpolicies', ({ spec }, { store }) => {
    const pools = spec.pools.map((pool: Json) => ({ ...pool, timeout: LONG_TIMEOUT }));
    store.patch('person', 'drainpolicies', 'default', { spec: { timeout: LONG_TIMEOUT, pools } });
  }),
  'give a Machine a long timeout': onNode((node, { world: { management } }) => {
    const deletion = { nodeDrainTimeoutSeconds: LONG_TIMEOUT_SECONDS };
    management.store.patch('person', 'machines', `machine-${node}`, { spec: { deletion } });
  }),
  'drain with a long timeout': onNode((node, { cluster, store, chance }) => {
    const onTimeout = chance.pick(['Fail', 'Proceed', 'Force']);
    if (cluster.policy) drainNode(store, node, { timeout: LONG_TIMEOUT, onTimeout });
  }),
} satisfies Record<string, Action>;
