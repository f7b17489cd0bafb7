// The other pods of a member's cluster, and which of them leave with it.
import { isIPv6 } from 'node:net';
import { blocked, BlockedError } from '../../api/blocker.js';
import { type Drain, isActive } from '../../api/drain.js';
import { controllerOf } from '../../api/object.js';
import type { LabelSelector } from '../../api/selector.js';
import type { KubeClient } from '../../kube/client.js';
import { hasProof, isWanted, type Member, parseMemberName, subjectOf } from '../../kube/members.js';
import { type Pod, PODS, STATEFUL_SETS, type StatefulSet } from '../../kube/resources.js';

export type Peer = Member & { pod: Pod };

function trim({ metadata, spec, status }: Pod): Pod {
  const containers = spec?.containers.map(({ name, ports, resources }) => ({ name, ports, resources })) ?? [];
  return {
    metadata: { ...metadata, managedFields: undefined },
    spec: { containers },
    status: { phase: status?.phase, podIP: status?.podIP, conditions: status?.conditions },
  };
}

/** The pods of the member's StatefulSet, its own included, and of the namespace's other sets that `includes` accepts. */
export async function readPeers(
  client: KubeClient,
  { namespace, name, set }: Member,
  includes?: (other: StatefulSet) => boolean,
): Promise<Peer[]> {
  const ownSetName = parseMemberName(name)?.setName;
  const labelSelector = includes ? undefined : selectorOf(set);
  const sets = new Map([[ownSetName, set]]);
  const peers: Peer[] = [];
  for (const pod of (await client.list(PODS, { namespace, labelSelector }, trim)).items) {
    const setName = parseMemberName(pod.metadata.name)?.setName;
    const isOrphan = controllerOf(pod) === undefined;
    if (setName === undefined || !(isOrphan || controllerOf(pod)?.kind === 'StatefulSet')) continue;
    if (includes && !sets.has(setName))
      sets.set(setName, await client.get(STATEFUL_SETS, { namespace, name: setName }));
    const owner = sets.get(setName);
    const isPeer = setName === ownSetName || (owner !== undefined && includes?.(owner));
    if (isPeer) peers.push({ namespace, name: pod.metadata.name, set: owner, pod });
  }
  return peers;
}

function selectorOf(set: StatefulSet | undefined): LabelSelector | undefined {
  return set?.spec?.selector as LabelSelector | undefined;
}

/** Whether the Drain's attempt has yet to finish, or to be queued. */
export function isUnfinished(drain: Drain): boolean {
  const { phase } = drain.status ?? {};
  return phase === undefined || (isActive(drain) && phase !== 'Drained');
}

/**
 * The names of all that leave with the member, sorted: the other victims of its request, whoever has a proof, and those
 * that an earlier request removed and that are still there.
 */
export function leavingWith(member: Member, peers: readonly Peer[], siblings: readonly Drain[] = []): string[] {
  const victims = siblings
    .filter((drain) => isActive(drain) || isUnfinished(drain))
    .map(({ spec }) => spec.target.name);
  const others = peers.filter((peer) => !isWanted(peer) || hasProof(peer.pod)).map(({ name }) => name);
  return [...new Set([member.name, ...victims, ...others])].sort();
}

/** A pod that has finished keeps its address in its status, although another pod may have been given it since. */
export function ipOf(pod: Pod | undefined): string | undefined {
  return pod?.status?.phase === 'Running' ? pod.status.podIP : undefined;
}

export function requireIp(member: Member): string {
  const ip = ipOf(member.pod);
  if (ip) return ip;
  const message = 'It has no running pod, so it cannot be asked. Bring the pod back.';
  throw new BlockedError(blocked(subjectOf(member), 'Unreachable', message));
}

export function hostOf(ip: string): string {
  return isIPv6(ip) ? `[${ip}]` : ip;
}
