// How an action picks what it acts on.
import type { Json } from '../../sandbox/client.js';
import type { Chance } from '../chance.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Removers } from '../removers.js';
import type { Replica } from '../replicas.js';
import type { World } from '../world.js';

export const PROOF = 'draingate.io/drained';

export interface Context {
  world: World;
  chance: Chance;
  removers: Removers;
}

export type Action = (context: Context) => void;

/** With the cluster that the chosen object is in. */
type Located = Context & { cluster: Cluster; store: Cluster['store'] };

export const proofOf = (object: Json) => object?.metadata.annotations?.[PROOF];

/** Acts on one object of any cluster, most often on one that passes the first test that some object passes. */
export function onAny(
  plural: string,
  act: (object: Json, context: Located) => void,
  ...preferences: ((object: Json) => unknown)[]
): Action {
  return (context) => {
    const { world, chance } = context;
    const all = world.clusters.flatMap((cluster) => cluster.store.list(plural).map((object) => ({ cluster, object })));
    const preferred = preferences.map((test) => all.filter(({ object }) => test(object)));
    const chosen = chance.pick(preferred.find((some) => some.length > 0 && chance.odds(0.8)) ?? all);
    if (chosen) act(chosen.object, { ...context, cluster: chosen.cluster, store: chosen.cluster.store });
  };
}

/** Acts on a node, by preference on one that is drained or draining, where it does most harm. */
export function onNode(act: (name: string, context: Located) => void): Action {
  return onAny(
    'nodes',
    ({ metadata }, context) => act(metadata.name, context),
    proofOf,
    ({ spec }) => spec.unschedulable,
  );
}

/** Acts on a replica, by preference on one that coordinates. */
export function onReplica(act: (replica: Replica, context: Context) => void): Action {
  return (context) => {
    const { world, chance } = context;
    const all = world.installations.flatMap(({ replicas }) => replicas.all());
    const leaders = all.filter(({ leads }) => leads);
    const replica = chance.pick(leaders.length > 0 && chance.odds(0.7) ? leaders : all);
    if (replica) act(replica, context);
  };
}
