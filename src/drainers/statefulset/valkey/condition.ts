// Whether a group of members may leave its cluster, as pure functions.
import { maxBy } from 'es-toolkit';
import { blocked, type Blocker } from '../../../api/blocker.js';
import { count, firstFew } from '../../../api/text.js';
import { subjectOf } from '../../../kube/members.js';
import type { Departure } from '../../backend.js';
import type { Cluster, Node } from './cluster.js';
import type { ValkeyState } from './fields.js';
import { openSlotBlockers } from './open-slots.js';
import { SLOT_COUNT } from './replies.js';

/** With fewer, the failure of one leaves no majority to elect its replica. */
const MIN_PRIMARIES = 3;

type Subject = Pick<Departure<'valkey'>, 'member' | 'state' | 'isEviction'>;

/** A cluster, divided into those who leave and those who stay. */
export class LeavingGroup {
  readonly stayingPrimaries: Node[];
  readonly leavingPrimaries: Node[];

  constructor(
    readonly cluster: Cluster,
    private readonly leaving: readonly string[],
  ) {
    const primaries = cluster.nodes.filter(({ slots }) => slots.length > 0);
    this.stayingPrimaries = primaries.filter((node) => !this.isLeaving(node));
    this.leavingPrimaries = primaries.filter((node) => this.isLeaving(node));
  }

  isLeaving({ peer }: Node): boolean {
    return this.leaving.includes(peer.name);
  }

  stayingReplicasOf({ id }: Node): Node[] {
    return this.cluster.nodes.filter((node) => node.primaryId === id && !this.isLeaving(node));
  }

  /** The replica that can take over from it now. */
  successorOf(primary: Node): Node | undefined {
    return maxBy(
      this.stayingReplicasOf(primary).filter(({ info }) => info.isInSync),
      ({ info }) => info.offset,
    );
  }

  /** The leaving primaries that have to give their slots away. */
  get sources(): Node[] {
    return this.leavingPrimaries.filter((primary) => this.stayingReplicasOf(primary).length === 0);
  }

  /** The leaving primary of the node's shard, which may be the node itself. */
  leavingPrimaryOf({ id, primaryId }: Node): Node | undefined {
    return this.leavingPrimaries.find((primary) => primary.id === (primaryId ?? id));
  }
}

/** It has never joined a cluster, and serves nothing by itself. */
export function isOutsider({ nodes, own }: Cluster): boolean {
  return nodes.length === 1 && own?.table.length === 1 && own.slots.length === 0;
}

/** Every slot needs a primary that answers. Otherwise the member may hold the only copy of one. */
export function coverageBlockers({ nodes, silent }: Cluster, { member }: Subject): Blocker[] {
  const missing = SLOT_COUNT - new Set(nodes.flatMap(({ slots }) => slots)).size;
  if (missing === 0) return [];
  const message = `No pod that answers serves ${count(missing, 'slot')} of its cluster. Bring their primary back, and guard all the cluster's StatefulSets with the same valkey settings.`;
  return [blocked(subjectOf(member), 'ClusterDown', message), ...silent.map(({ blocker }) => blocker)];
}

function tooFewPrimaries(group: LeavingGroup, { member }: Subject): Blocker[] {
  const { sources, stayingPrimaries, leavingPrimaries } = group;
  const left = stayingPrimaries.length + leavingPrimaries.length - sources.length;
  if (sources.length === 0 || left >= MIN_PRIMARIES) return [];
  const names = firstFew(sources.map(({ peer }) => peer.name));
  const message = `Without ${names} the cluster would have ${left} of the ${MIN_PRIMARIES} primaries that it needs to fail over. Keep more members, or add a replica that stays and can take over.`;
  return [blocked(subjectOf(member), 'TooFewPrimaries', message)];
}

/** A node whose shard was leaving may have followed its slots to another primary, which has not relied on it. */
function hasChangedShard({ primaryId }: Node, state: ValkeyState | undefined): boolean {
  return state?.leavingPrimaryId !== undefined && state.leavingPrimaryId !== primaryId;
}

function lastReplica(group: LeavingGroup, own: Node, { member, state, isEviction }: Subject): Blocker[] {
  const primary = group.stayingPrimaries.find(({ id }) => id === own.primaryId);
  if (!primary || isEviction || hasChangedShard(own, state) || group.successorOf(primary)) return [];
  const message = `${primary.peer.name} would be left with no replica in sync. Give it one that stays, or remove both.`;
  return [blocked(subjectOf(member), 'LastReplica', message)];
}

/** A replica that is away is waited for: a failover is far cheaper than moving the slots, and leaves it a primary to follow. */
function replicaNotReady(group: LeavingGroup, own: Node, { member }: Subject): Blocker[] {
  if (own.slots.length === 0 || group.successorOf(own)) return [];
  const absent = group.cluster.absent.filter(({ primaryId }) => primaryId === own.id).map(({ id }) => id);
  const replicas = [...group.stayingReplicasOf(own).map(({ peer }) => peer.name), ...absent];
  if (replicas.length === 0) return [];
  const message = `Its replica ${firstFew(replicas)} is down or not in sync, and cannot take over. Wait for it, or CLUSTER FORGET one that is gone for good.`;
  return [blocked(subjectOf(member), 'ClusterDown', message)];
}

/** A member with no running pod may be any of the nodes that do not answer, unless its ID is on record. */
function unidentified({ absent }: Cluster, { member, state }: Subject): Blocker[] {
  if (state?.accepted || absent.length === 0) return [];
  const message = `It has no running pod, and may be node ${firstFew(absent.map(({ id }) => id))}. Bring it back, or CLUSTER FORGET each node that is gone for good.`;
  return [blocked(subjectOf(member), 'Unreachable', message)];
}

/** Why nothing may be done for this member yet. */
export function refusals(group: LeavingGroup, subject: Subject): Blocker[] {
  const { cluster } = group;
  if (isOutsider(cluster)) return [];
  const uncovered = coverageBlockers(cluster, subject);
  if (uncovered.length > 0) return uncovered;
  if (!cluster.own) return unidentified(cluster, subject);
  const notReady = replicaNotReady(group, cluster.own, subject);
  return notReady.length > 0
    ? notReady
    : [...tooFewPrimaries(group, subject), ...lastReplica(group, cluster.own, subject)];
}

/** What is still to happen before it may go. Its keys say nothing, since a replica has some: slots do, as the others see them. */
export function workLeft(group: LeavingGroup, { member, state }: Subject): Blocker[] {
  const { nodes, own } = group.cluster;
  const remaining = (message: string): Blocker[] => [blocked(subjectOf(member), 'DataRemaining', message)];
  const primary = own && group.leavingPrimaryOf(own);
  if (primary) {
    const holder = primary === own ? 'It' : `Its primary ${primary.peer.name} leaves too, and`;
    return remaining(`${holder} serves ${count(primary.slots.length, 'slot')}. Wait for draingate to hand them over.`);
  }
  const nodeId = own?.id ?? state?.nodeId;
  const unaware = nodes.filter(({ table }) => table.some(({ id, ranges }) => id === nodeId && ranges.length > 0));
  if (unaware.length > 0)
    return remaining(`${firstFew(unaware.map(({ peer }) => peer.name))} has yet to hear that its slots have moved.`);
  if (own?.migrations?.unfinished.some(({ hasFailed }) => !hasFailed))
    return remaining('It is part of a slot migration.');
  const isInvolved = (node: Node): boolean => node === own || node.markers.some(({ otherId }) => otherId === nodeId);
  return openSlotBlockers({ ...group.cluster, nodes: nodes.filter(isInvolved) });
}
