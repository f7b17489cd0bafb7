import { controllerOf, isTerminating } from '../api/object.js';
import { guardOf } from '../api/settings.js';
import { firstFew, messageOf, plain } from '../api/text.js';
import { undrainedAmong } from '../drainers/backend.js';
import { type Member, parseMemberName } from '../kube/members.js';
import { orElse } from '../kube/clock.js';
import { type Pod, PODS, type StatefulSet } from '../kube/resources.js';
import type { ResolveDeps } from './deps.js';
import { bypassOf, type Removal, type Resolution } from './removal.js';
import { memberVictim, ordinalsAfter } from './statefulset.js';

/** Leaves time to say that the cluster is silent, before the API server gives up on the review. */
const CLUSTER_ANSWERS_WITHIN_MS = 5000;

const ordinalOf = (name: string): number => parseMemberName(name)?.ordinal ?? 0;

/** Whether the pod's data is still there once a StatefulSet with this spec has deleted it. */
function keepsData(pod: Pod | undefined, setSpec: StatefulSet['spec']): boolean {
  const volumes = pod?.spec?.volumes ?? [];
  // A claim from a template is named TEMPLATE-POD. Beside one, an emptyDir is for scratch files.
  const hasOwnClaim = volumes.some((each) => each.persistentVolumeClaim?.claimName.endsWith(`-${pod?.metadata.name}`));
  if (hasOwnClaim) return setSpec?.persistentVolumeClaimRetentionPolicy?.whenScaled !== 'Delete';
  const mayBeTemporary = volumes.some(({ emptyDir, ephemeral }) => emptyDir ?? ephemeral);
  return !mayBeTemporary && volumes.some(({ hostPath, persistentVolumeClaim }) => hostPath ?? persistentVolumeClaim);
}

/**
 * A new StatefulSet adopts the pods that an earlier one of its name left behind, and deletes those outside its range.
 * No scale-down is ever written, so this is the only request that can be refused.
 */
export async function resolveStatefulSetCreate(removal: Removal, deps: ResolveDeps): Promise<Resolution> {
  const { client, policy, backends } = deps;
  const { namespace = '', name, object } = removal;
  const set = { metadata: { ...object?.metadata, namespace, name } } as StatefulSet;
  const guard = guardOf(policy, set);
  if (!guard) return { type: 'harmless', reason: 'Unguarded' };

  const { start, end } = ordinalsAfter(removal, { start: 0, end: 0 });
  const trim = ({ metadata, spec, status }: Pod): Pod => ({
    metadata,
    spec: { containers: [], volumes: spec?.volumes },
    status: { phase: status?.phase, podIP: status?.podIP, conditions: status?.conditions },
  });
  const orphans = (await client.list(PODS, { namespace }, trim)).items.filter(
    (pod) => parseMemberName(pod.metadata.name)?.setName === name && !controllerOf(pod) && !isTerminating(pod),
  );
  const outside = orphans
    .map((pod): Member => ({ namespace, name: pod.metadata.name, set, pod }))
    .filter((member) => ordinalOf(member.name) < start || ordinalOf(member.name) >= end);
  if (outside.length === 0) return { type: 'harmless', reason: 'NoVictims' };
  // The API server has checked the right to set it, and there is no stored set to read it from.
  const bypass = bypassOf(object);
  if (bypass) return { type: 'pass', ...bypass };

  const namesOf = (members: readonly Member[]): string => firstFew(members.map((member) => member.name));
  let holding: Member[];
  let why = 'without a drain';
  try {
    holding = await orElse(client.clock, CLUSTER_ANSWERS_WITHIN_MS, undrainedAmong(backends, guard, outside), () => {
      throw new Error('the cluster does not answer');
    });
  } catch (error) {
    // Re-creating its sets is how an operator brings a broken cluster back. That passes if the data outlives the pods.
    holding = outside.filter(({ pod }) => !keepsData(pod, object?.spec as StatefulSet['spec']));
    why = 'with their data, while their cluster cannot say whether it has another copy';
    const message = `this deletes ${namesOf(outside)}, and draingate cannot tell whether they are drained: ${messageOf(error)}`;
    if (holding.length === 0)
      return { type: 'pass', reason: 'ClusterUnavailable', message: plain(message), warns: true };
  }
  const ordinals = orphans.map(({ metadata }) => ordinalOf(metadata.name));
  const [first, last] = [Math.min(start, ...ordinals), Math.max(...ordinals)];
  const oldRange = `${last + 1 - first} replicas${first === start ? '' : ` from ordinal ${first}`}`;
  const cause = `the new StatefulSet would adopt and delete ${namesOf(holding)} ${why}`;
  const refusal = {
    reason: 'OrphanedMembers',
    message: `${cause}. Create it with ${oldRange}, and then scale it down.`,
  };
  return { type: 'victims', victims: holding.map((member) => ({ ...memberVictim(set, member.name), refusal })) };
}
