import { DEPLOYMENT } from '../cluster/workloads.js';
import type { Replica } from '../replicas.js';
import { type Action, type Context, onReplica } from './choose.js';
import { drainNode, sendCommand } from './commands.js';
import { REQUESTS, scaleMachinesDown } from './requests.js';

const WATCHED = ['drains', 'drains', 'nodes', 'pods', 'machines', 'drainpolicies', 'drainpauses', 'reservationsets'];

/** Holds up the replica's patches of one resource, and ends its drains before those patches land. */
function undoBeforeWritesLand(replica: Replica, plural: string, { world, chance }: Context) {
  const ms = chance.between(300, 2500);
  for (const link of replica.links) link.lateUntil.set(plural, world.clock.now() + ms);
  replica.lag(`${replica.name}'s patches of ${plural} land late for ${ms} ms`, ms + 20_000);
  world.clock.after(ms - chance.between(0, 200), () => {
    const { store } = replica.cluster;
    for (const { metadata, status } of store.list('drains')) {
      if (status?.phase !== 'Draining') continue;
      if (chance.odds(0.5)) sendCommand(store, metadata.name, 'Cancel');
      else store.delete('person', 'drains', metadata.name);
    }
  });
}

export const OUTAGES = {
  'kill a replica': onReplica((replica) => replica.kill()),
  'stop a replica': onReplica((replica, { world }) => {
    world.disturb(`${replica.name} is told to stop`, 20_000);
    replica.stop();
  }),
  'pause a replica': onReplica((replica, { chance }) => {
    if (replica.process.paused) return;
    const ms = chance.between(500, 30_000);
    replica.lag(`${replica.name} is paused for ${ms} ms`, ms + 15_000);
    replica.process.pause(ms);
  }),
  'cut a replica off': onReplica((replica, { world, chance }) => {
    const [ms, link] = [chance.between(1000, 20_000), chance.pick(replica.links)];
    link.cutUntil = world.clock.now() + ms;
    replica.lag(`${replica.name} is cut off from the ${link.to.name} cluster for ${ms} ms`, ms + 20_000);
  }),
  'delay a watch': onReplica((replica, { world, chance }) => {
    const ms = chance.between(500, 20_000);
    const plural = chance.pick(WATCHED);
    for (const link of replica.links) link.staleUntil.set(plural, world.clock.now() + ms);
    replica.lag(`${replica.name} hears nothing of ${plural} for ${ms} ms`, ms + 1000);
  }),
  'break the watches': onReplica((replica) => {
    replica.lag(`${replica.name} loses its watches`, 3000);
    for (const link of replica.links) link.breakWatches();
  }),
  'refuse reads of Machines or Nodes': onReplica((replica, { world, chance }) => {
    const [ms, plural] = [chance.between(2000, 30_000), chance.pick(['machines', 'nodes'])];
    replica.lag(`${replica.name} cannot read ${plural} for ${ms} ms`, ms + 5000);
    for (const link of replica.links) {
      link.unreadableUntil.set(plural, world.clock.now() + ms);
      link.breakWatches(plural);
    }
  }),
  'kill a gate as soon as it has reserved a node': (context) => {
    const { world } = context;
    const stop = world.management.store.onChange(({ plural, by, before, after }) => {
      if (plural !== 'reservationsets' || after.spec.reservations.length <= (before?.spec.reservations.length ?? 0))
        return;
      stop();
      world.count('crash between a reservation and its verdict');
      world.replicas.get(by)?.kill();
    });
    world.clock.after(10_000, stop);
    REQUESTS['delete a Node'](context);
  },
  'undo a pin before it lands': onReplica((replica, context) => {
    undoBeforeWritesLand(replica, 'machines', context);
    scaleMachinesDown(context, context.chance.between(1, 2), 0);
  }),
  'undo a surge before it lands': onReplica((replica, context) => {
    const { store } = replica.cluster;
    const pod = store.list('pods').findLast(({ metadata }) => metadata.labels?.app === DEPLOYMENT);
    undoBeforeWritesLand(replica, 'pods', context);
    if (pod) drainNode(store, pod.spec.nodeName);
  }),
} satisfies Record<string, Action>;
