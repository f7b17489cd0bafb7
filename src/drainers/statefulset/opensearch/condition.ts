import { blocked, type Blocker } from '../../../api/blocker.js';
import { count } from '../../../api/text.js';
import { EXCLUDE_SETTING, isExcluded } from './exclusion-list.js';
import { type Member, parseMemberName, subjectOf } from '../../../kube/members.js';
import { isReady } from '../../../kube/pods.js';
import type { Exclusion } from './fields.js';
import type { ClusterNode, View } from './view.js';

/** Nothing if the member is absent from the cluster. */
export function nodeOf({ nodes, connection }: View, name: string): ClusterNode | undefined {
  const named = nodes.filter((node) => node.name === name);
  if (named.length <= 1) return named[0];
  throw connection.blockedError(
    'WrongCluster',
    `${named.length} of its nodes are named ${name}. Give each its own name.`,
  );
}

/** The ID to keep excluded. An absent member comes back under the one it had. */
export function nodeIdOf(view: View, { name }: Member, recorded: Exclusion | undefined): string | undefined {
  return nodeOf(view, name)?.id ?? (recorded?.endpoint.url === view.connection.url ? recorded.nodeId : undefined);
}

/** Absence from a cluster that knows none of a running set's members says nothing about the data. */
function isForeign(view: View, { name, set, pod }: Member): boolean {
  const setName = parseMemberName(name)?.setName;
  const running = (pod !== undefined && isReady(pod)) || (set?.status?.readyReplicas ?? 0) > 0;
  return running && !view.nodes.some((node) => parseMemberName(node.name)?.setName === setName);
}

/** Why the cluster's word on the member's data cannot be taken. */
export function clusterBlockers(view: View, member: Member): Blocker[] {
  const cluster = { kind: 'Cluster', name: view.connection.url };
  if (isForeign(view, member)) {
    const message = `The cluster has no node named like ${member.name} or the other pods of its StatefulSet. Check the url, and that node.name is the pod's name.`;
    return [blocked(cluster, 'WrongCluster', message)];
  }
  if (!view.red) return [];
  const message =
    'The cluster is red, and this member may hold the only copy of a shard. GET _cluster/allocation/explain says which shard is missing: bring it back, or delete its index.';
  return [blocked(cluster, 'ClusterRed', message)];
}

export function dataBlockers(view: View, member: Member): Blocker[] {
  const shards = nodeOf(view, member.name)?.shards.length ?? 0;
  if (shards === 0) return [];
  const message = `It holds ${count(shards, 'shard')}, moving ones included. Wait for OpenSearch to move them to other members.`;
  return [blocked(subjectOf(member), 'DataRemaining', message)];
}

/** Removing half of the voters or more at once would leave the rest without a quorum. */
export async function votingBlockers(view: View, member: Member): Promise<Blocker[]> {
  const node = nodeOf(view, member.name);
  if (!node || !(await view.voting()).voters.includes(node.id)) return [];
  const message =
    'It is a cluster manager in the voting configuration. draingate excludes it; if this lasts, no other node can take its vote: add a cluster manager that stays.';
  return [blocked(subjectOf(member), 'StillVoting', message)];
}

/** What keeps shards on the member, or lets them come back. */
export function allocationBlockers(view: View, member: Member, recorded: Exclusion | undefined): Blocker[] {
  const blockers = [...clusterBlockers(view, member), ...dataBlockers(view, member)];
  const nodeId = nodeIdOf(view, member, recorded);
  if (nodeId === undefined || isExcluded(view.lists, nodeId)) return blockers;
  const message = `Its ID is not in ${EXCLUDE_SETTING}, so shards can land on it. draingate adds it; if this lasts, stop whatever erases it.`;
  return [...blockers, blocked(subjectOf(member), 'NotExcluded', message)];
}
