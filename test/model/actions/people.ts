import { excludeIds } from '../../sandbox/opensearch-stand-in.js';
import { PIN, tearDown } from '../cluster/machines.js';
import { addPod, isUp, podsOn, setReady } from '../cluster/workloads.js';
import { addNode, FOREIGN_EXCLUSION } from '../scene.js';
import { type Action, onAny, onNode, PROOF, proofOf } from './choose.js';
import { sendCommand } from './commands.js';

/** Spoils a node, and often asks for its removal before the coordinator can have noticed. */
function spoiling(act: Parameters<typeof onNode>[0]): Action {
  return onNode((name, context) => {
    const { world, cluster, chance, removers } = context;
    act(name, context);
    if (!chance.odds(0.6)) return;
    if (cluster === world.management || (cluster.policy && chance.odds(0.5))) removers.add('nodes', name, undefined, 0);
    else removers.add('machines', `machine-${name}`, undefined, 0);
  });
}

const isHeld = ({ status }) => status?.held;

export const MEDDLING = {
  uncordon: spoiling((name, { store }) => store.patch('person', 'nodes', name, { spec: { unschedulable: null } })),
  cordon: onAny('nodes', ({ metadata }, { store }) =>
    store.patch('person', 'nodes', metadata.name, { spec: { unschedulable: true } }),
  ),
  'uncordon for a moment': onNode((name, { world, store, chance }) => {
    store.patch('person', 'nodes', name, { spec: { unschedulable: null } });
    for (let pod = 0; pod < 3; pod++) addPod(store, 'scheduler', 'late', name, 'Job', true);
    const cordon = () => store.patch('person', 'nodes', name, { spec: { unschedulable: true } });
    world.clock.after(chance.between(5, 25), cordon);
  }),
  'land a pod': spoiling((name, { store, chance }) =>
    addPod(store, 'person', 'late', name, chance.pick(['Job', 'Job', undefined]), true),
  ),
  'forge a proof': spoiling((name, { store, world }) => {
    const { uid } = store.get('nodes', name).metadata;
    const time = world.clock.timestamp();
    const proof = JSON.stringify({ version: 1, uid, drain: `node-${name}`, outcome: 'TimedOut', time });
    store.patch('person', 'nodes', name, { metadata: { annotations: { [PROOF]: proof } } });
  }),
  'copy a proof': onAny('nodes', ({ metadata: { name } }, { store, removers }) => {
    const annotations = { [PROOF]: store.list('nodes').map(proofOf).find(Boolean) };
    store.patch('person', 'nodes', name, { metadata: { annotations } });
    removers.add('nodes', name, undefined, 0);
  }),
  're-create a Node': spoiling((name, { store, chance }) => {
    const annotations = { [PROOF]: proofOf(store.get('nodes', name)) };
    store.remove('cloud-controller', 'nodes', name);
    for (const { metadata } of podsOn(store, name)) store.remove('collector', 'pods', metadata.name);
    addNode(store, 'person', name, chance.odds(0.7) ? { annotations, spec: { unschedulable: true } } : {});
  }),
  'stop or start a kubelet': onNode((name, { cluster, store }) =>
    setReady(cluster, name, !isUp(store.get('nodes', name))),
  ),
  cancel: onAny('drains', ({ metadata }, { store }) => sendCommand(store, metadata.name, 'Cancel'), isHeld),
  'cancel just after a denial': onNode((name, { world, store, chance, removers }) => {
    removers.add('nodes', name, undefined, 0);
    world.clock.after(chance.between(50, 500), () => removers.add('nodes', name, undefined, 0));
    world.clock.after(chance.between(500, 2500), () => sendCommand(store, `node-${name}`, 'Cancel'));
  }),
  'delete a Drain': onAny('drains', ({ metadata }, { store }) => store.delete('person', 'drains', metadata.name)),
  'cancel the drain of members as it is used': onAny('statefulsets', ({ spec }, { world, store, chance, removers }) => {
    const name = `pod-search.data-${spec.replicas - 1}`;
    if (store.get('drains', name)?.status?.phase !== 'Drained') return;
    removers.add('statefulsets', 'data', spec.replicas - 1, 0);
    world.clock.after(chance.between(0, 40), () => sendCommand(store, name, 'Cancel'));
  }),
  'pin a Machine': onAny('machines', ({ metadata }, { store }) =>
    store.patch('person', 'machines', metadata.name, { metadata: { annotations: { [PIN]: 'yes' } } }),
  ),
  'tear the workload cluster down': ({ world }) => void tearDown(world),
  'scale members up': onAny('statefulsets', ({ spec }, { store }) =>
    store.patch('person', 'statefulsets', 'data', { spec: { replicas: Math.min(4, spec.replicas + 1) } }),
  ),
  'restart a member': onAny('statefulsets', ({ spec }, { store, chance }) =>
    store.delete('person', 'pods', `data-${chance.between(0, spec.replicas - 1)}`),
  ),
  'erase the exclusions of members': onAny('statefulsets', (_, { world: { search } }) => {
    for (const scope of Object.values(search.settings)) {
      if (scope[excludeIds]?.includes(FOREIGN_EXCLUSION)) scope[excludeIds] = FOREIGN_EXCLUSION;
      else delete scope[excludeIds];
    }
  }),
} satisfies Record<string, Action>;
