import { liveMachines } from '../cluster/machines.js';
import { type Action, type Context, onAny } from './choose.js';
import { drainNode, sendCommand } from './commands.js';

export function scaleMachinesDown({ world, removers }: Context, by: number, patience?: number) {
  const { store } = world.management;
  const replicas = Math.min(liveMachines(store).length, store.get('machinesets', 'pool')?.spec.replicas ?? 0);
  removers.add('machinesets', 'pool', Math.max(0, replicas - by), patience);
}

export const REQUESTS = {
  'delete a Node': onAny('nodes', ({ metadata }, { removers }) => removers.add('nodes', metadata.name)),
  'ask once to delete a Node': onAny('nodes', ({ metadata }, { removers }) =>
    removers.add('nodes', metadata.name, undefined, 0),
  ),
  'delete a Machine': onAny('machines', ({ metadata }, { removers }) => removers.add('machines', metadata.name)),
  'scale Machines down': (context) => scaleMachinesDown(context, context.chance.between(1, 3)),
  'scale Machines down to two sizes': (context) => {
    scaleMachinesDown(context, context.chance.between(2, 4), Infinity);
    context.world.clock.after(context.chance.between(0, 2000), () => scaleMachinesDown(context, 1, Infinity));
  },
  'scale members down': onAny('statefulsets', ({ spec }, { chance, removers }) =>
    removers.add('statefulsets', 'data', Math.max(1, spec.replicas - chance.between(1, 2))),
  ),
  'drain for maintenance': onAny('nodes', ({ metadata: { name } }, { world, cluster, store, chance }) => {
    const own = chance.odds(0.4) ? { timeout: '10s', onTimeout: chance.pick(['Fail', 'Proceed', 'Force']) } : {};
    if (cluster.policy) drainNode(store, name, own);
    else sendCommand(world.management.store, `remote-fleet.workload.${name}`, 'Start', own);
  }),
} satisfies Record<string, Action>;
