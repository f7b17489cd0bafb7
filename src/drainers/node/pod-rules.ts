// What the policy's podRules, a Machine's MachineDrainRules, and other tools' labels and annotations say about one pod.
import { SURGE_ANNOTATION } from '../../api/names.js';
import { controllerOf } from '../../api/object.js';
import type { PodRule } from '../../api/policy.js';
import { matches } from '../../api/selector.js';
import { instant, tryParseDuration } from '../../api/time.js';
import type { Pod } from '../../kube/resources.js';
import type { DrainRule } from '../../providers/node-owners.js';

export const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
export const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';

const MACHINE_RULE_ACTIONS: Record<string, PodRule['action']> = { Skip: 'Skip', WaitCompleted: 'Wait' };

export interface Rule extends Pick<PodRule, 'action' | 'order' | 'maxWait'> {
  /** Where the action comes from, for a message. */
  source: string;
}

/** In lower case. People think of a ReplicaSet's pods as their Deployment's, and a surged pod has no controller. */
function ownerKindsOf(pod: Pod): string[] {
  const { labels, annotations } = pod.metadata;
  const kind = controllerOf(pod)?.kind.toLowerCase();
  const isOfDeployment = annotations?.[SURGE_ANNOTATION] ?? (kind === 'replicaset' && labels?.['pod-template-hash']);
  if (isOfDeployment) return ['replicaset', 'deployment'];
  return kind ? [kind] : [];
}

function covers({ namespaces, selector = {}, ownerKinds, annotations = {} }: PodRule, pod: Pod): boolean {
  const { metadata } = pod;
  return (
    (!namespaces?.length || namespaces.includes(metadata.namespace ?? '')) &&
    matches(selector, metadata.labels) &&
    matches({ matchLabels: annotations }, metadata.annotations) &&
    (!ownerKinds?.length || ownerKinds.some((kind) => ownerKindsOf(pod).includes(kind.toLowerCase())))
  );
}

/** The policy's podRules win over a MachineDrainRule, in whatever they set. */
export function ruleFor(pod: Pod, rules: readonly PodRule[], ofMachine: DrainRule | undefined): Rule {
  const own = rules.find((rule) => covers(rule, pod));
  const order = own?.order ?? ofMachine?.order;
  if (own?.action || !ofMachine)
    return { action: own?.action, maxWait: own?.maxWait, order, source: 'a podRules entry' };
  const action = MACHINE_RULE_ACTIONS[ofMachine.behavior ?? ''];
  return { action, order, source: `MachineDrainRule ${ofMachine.name}` };
}

/** Cluster API reads this label in any letter case, and wait-completed with or without its hyphen. */
export function drainLabelOf({ metadata }: Pod): 'skip' | 'wait-completed' | undefined {
  const value = metadata.labels?.['cluster.x-k8s.io/drain']?.toLowerCase();
  if (value === 'skip') return value;
  return value?.replace('-', '') === 'waitcompleted' ? 'wait-completed' : undefined;
}

/** Until when Karpenter would leave the pod alone: for ever, or for a duration from the pod's start. */
export function undisturbedUntil({ metadata, status }: Pod): number {
  const value = metadata.annotations?.[DO_NOT_DISRUPT];
  if (value === 'true') return Infinity;
  const duration = value === undefined ? undefined : tryParseDuration(value);
  if (!duration) return -Infinity;
  return status?.startTime ? instant(status.startTime) + duration : Infinity;
}

export function isUnsafeToEvict({ metadata }: Pod): boolean {
  return metadata.annotations?.[SAFE_TO_EVICT] === 'false';
}

export function canFinish({ spec }: Pod): boolean {
  return spec?.restartPolicy === 'Never' || spec?.restartPolicy === 'OnFailure';
}
