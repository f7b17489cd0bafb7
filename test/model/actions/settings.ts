import { drawSettings, POOL_LABEL, POOLS } from '../policies.js';
import { type Action, onAny, onNode } from './choose.js';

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
