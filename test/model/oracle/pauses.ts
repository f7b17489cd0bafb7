import type { Json } from '../../sandbox/client.js';
import type { Request } from '../cluster/admission.js';
import { isPinned, isTearingDown, liveMachines } from '../cluster/machines.js';
import { isUp } from '../cluster/workloads.js';
import { onPodRemoval } from './evictions.js';
import type { History } from './history.js';
import { holdsVictim, isActive, nodeNamed, uidOf, workloadsOn } from './objects.js';

/** Whether the node or member has had something to move all the time since then. */
function hasBeenBusy({ world }: History, target: string, since: number) {
  if (target.startsWith('data-')) return world.search.shardsOn(target).length > 0;
  return workloadsOn(world, target).some(({ metadata }) => Date.parse(metadata.creationTimestamp) + 1000 <= since);
}

function checkDrains(history: History) {
  const { world, pauses } = history;
  onPodRemoval(history, ({ replica, pod, node }) => {
    if (pauses.hasHeld(node, replica)) world.violate(12, node, `${pod.metadata.name} was removed during a pause`);
  });
  history.listeners.push(({ attempt: { target }, replica, before, after, enters }) => {
    if (!pauses.hasHeld(target, replica)) return;
    const { outcome, reason } = after.status;
    world.count(`pause of a ${after.status.phase} drain`);
    // An empty node still gets its proof, for a removal that was allowed before the pause.
    if (enters === 'Draining' && !holdsVictim(before) && hasBeenBusy(history, target, replica.viewSince())) {
      world.violate(12, target, 'it started during a pause');
    }
    if (enters && (outcome === 'TimedOut' || outcome === 'Forced' || reason === 'DeadlineExceeded')) {
      world.violate(12, target, 'its deadline passed during a pause');
    }
    if (enters && reason === 'Abandoned' && isActive(before))
      world.violate(12, target, 'it was abandoned during a pause');
  });
}

/** A pause refuses the first step of a removal, unless the node is dead or needs no drain. */
function checkRefusals({ world, cluster, pauses }: History) {
  const { store } = cluster;
  /** The UIDs of the Nodes of which a step has been allowed. */
  const begun = new Set<string>();
  const nodeOf = (machine: Json) => nodeNamed(world, machine.status.nodeRef.name);

  /** The Nodes that the request may remove, and how many of them it has to. */
  function victimsOf({ plural, object, replicas = 0 }: Request): { nodes: Json[]; needed: number } {
    if (plural === 'nodes') return { nodes: [object], needed: 1 };
    if (plural === 'machines') return { nodes: [nodeOf(object)], needed: 1 };
    const machines = liveMachines(store);
    return { nodes: machines.map(nodeOf), needed: machines.length - replicas };
  }

  cluster.admission.observers.push((request, gate) => {
    const since = gate.viewSince();
    const isHeld = (node: Json) => {
      if (!node || begun.has(uidOf(node))) return false;
      const { name } = node.metadata;
      const states = world.clusterOf(name).store.statesSince(since, 'nodes', name);
      const isLeaving = store.get('machines', `machine-${name}`)?.metadata.deletionTimestamp;
      return !isLeaving && states.every(isUp) && pauses.hasHeld(name, gate, since);
    };
    return ({ allowed, reason }) => {
      const { plural, object } = request;
      if (reason === 'Paused') world.count('refusal by a pause');
      if (!allowed || isTearingDown(store)) return;
      const fail = () => world.violate(12, object.metadata.name, 'its removal was allowed during a pause');
      if (plural === 'statefulsets') return void (pauses.hasHeld('data-', gate, since) && fail());
      const { nodes, needed } = victimsOf(request);
      if (nodes.filter((node) => !isHeld(node)).length < needed) fail();
      const chosen = plural === 'machinesets' ? liveMachines(store).filter(isPinned).map(nodeOf) : nodes;
      for (const node of chosen) if (node) begun.add(uidOf(node));
    };
  });
}

/** Promise 12. That a deadline moves by the length of a pause is checked with the other rules for deadlines. */
export function checkPauses(history: History) {
  checkDrains(history);
  checkRefusals(history);
}
