import { parseDuration } from '../../../src/api/time.js';
import type { Json } from '../../sandbox/client.js';
import { isTearingDown } from '../cluster/machines.js';
import { isUp } from '../cluster/workloads.js';
import { PROTECTED_LABEL } from '../policies.js';
import type { World } from '../world.js';
import { HOLD, annotation, nodeNamed, uidOf } from './objects.js';

/**
 * The removal rules of the management cluster, which stay the same until the faults stop. A node that has ever been
 * down may have been dead, and so counts for neither limit.
 */
export function checkRules(world: World) {
  const { management } = world;
  const everDown = new Set<string>();
  const removed = new Map<string, Json>();
  const ruleWith = (field: string) => management.policy.removalRules?.find((rule: Json) => field in rule)?.[field];
  const isProtected = (node: Json) => ruleWith('protect') && node.metadata.labels?.[PROTECTED_LABEL];

  const noteRemoval = (node: Json) => {
    if (!node || removed.has(uidOf(node)) || isTearingDown(management.store)) return;
    const { name } = node.metadata;
    removed.set(uidOf(node), node);
    if (isProtected(node)) world.violate(11, name, 'a protected node was removed');
    if (everDown.has(uidOf(node))) return;
    const cluster = world.clusterOf(name);
    const gone = [...removed.values()].filter(({ metadata }) => world.clusterOf(metadata.name) === cluster);
    const goneDown = gone.filter((each) => everDown.has(uidOf(each))).length;
    const staying = cluster.store.list('nodes').filter((each) => !removed.has(uidOf(each))).length;
    if (ruleWith('minNodes') || ruleWith('maxRemovals')) world.count('removal under a rule');
    if (staying + goneDown < ruleWith('minNodes'))
      world.violate(11, name, `its removal leaves ${staying} nodes, under minNodes`);
    if (gone.length - goneDown > ruleWith('maxRemovals')?.count)
      world.violate(11, name, 'its removal is over maxRemovals');
  };

  const noteUngated = (node: Json) => {
    removed.set(uidOf(node), node);
    everDown.add(uidOf(node));
  };

  for (const { store } of world.clusters) {
    store.onChange(({ plural, by, before, after }) => {
      if (plural === 'nodes' && after && !isUp(after)) everDown.add(uidOf(after));
      // The management cluster's gate never sees the delete of a workload cluster's Node.
      if (plural === 'nodes' && !after && by.startsWith('remover')) {
        if (store === management.store) noteRemoval(before);
        else noteUngated(before);
      }
      const isNewlyDeleted = after?.metadata.deletionTimestamp && !before?.metadata.deletionTimestamp;
      if (plural === 'machines' && isNewlyDeleted) noteRemoval(nodeNamed(world, after.status.nodeRef.name));
      if (plural === 'reservationsets') world.count('write of the reservations');
      if (
        plural === 'nodes' &&
        after &&
        isProtected(after) &&
        annotation(after, HOLD) &&
        !(before && annotation(before, HOLD))
      ) {
        const drain = management.store.get('drains', JSON.parse(annotation(after, HOLD)).drain);
        const wasAsked = drain?.status?.origin === 'Denial' && drain.status.uid === uidOf(after);
        if (wasAsked) world.violate(11, after.metadata.name, 'a protected node was cordoned for a removal');
      }
    });
  }
  // A past removal is remembered for its rule's period, even once the rule has gone.
  const isRemembered = ({ goneTime, periods = [] }: Json) =>
    goneTime &&
    periods.some(({ per }: Json) => world.clock.now() < Date.parse(goneTime) + parseDuration(per) + world.maxSkewMs);
  return () =>
    world.installations
      .flatMap(({ store }) => store.get('reservationsets', 'default')?.spec.reservations ?? [])
      .filter((reservation: Json) => !isRemembered(reservation))
      .map(({ name }: Json) => `the reservation of ${name}`);
}
