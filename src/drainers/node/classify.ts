import { blocked, type Blocker, type BlockerReason } from '../../api/blocker.js';
import { SURGE_ANNOTATION } from '../../api/names.js';
import { controllerOf, isTerminating } from '../../api/object.js';
import type { PodRule } from '../../api/policy.js';
import { matches } from '../../api/selector.js';
import type { Settings } from '../../api/settings.js';
import { firstFew } from '../../api/text.js';
import type { Budget, Pod } from '../../kube/resources.js';
import { type CameAfterCordon, canReturn } from './arrivals.js';
import { budgetsOf, isFinished, subjectOf } from './pods.js';

export interface ClassifyOptions {
  settings: Settings;
  cameAfterCordon: CameAfterCordon;
  /** They must include those of every pod for which `hasReturned` holds. */
  budgets: () => readonly Budget[];
  /** The namespace of draingate's own pods, if they can be on this node. */
  ownNamespace?: string;
}

/** A pod that stays is no obstacle to a proof. The others leave tier by tier, the lowest first. */
export type PodAction =
  | { action: 'Leave'; why: string }
  | { action: 'Evict'; tier: number }
  | { action: 'Block'; tier: number; blocker: Blocker };

const SYSTEM_CRITICAL_PRIORITY = 2_000_000_000;
const LAST_TIER = 1_000_000;

function ruleFor({ metadata }: Pod, rules: readonly PodRule[]): PodRule | undefined {
  return rules.find(
    ({ namespaces, selector = {} }) =>
      (!namespaces?.length || namespaces.includes(metadata.namespace ?? '')) && matches(selector, metadata.labels),
  );
}

function tierOf({ metadata, spec }: Pod, rule: PodRule | undefined, ownNamespace: string | undefined): number {
  if (metadata.namespace === ownNamespace && metadata.labels?.['app.kubernetes.io/name'] === 'draingate') {
    return LAST_TIER;
  }
  return (rule?.order ?? 0) * 2 + ((spec?.priority ?? 0) >= SYSTEM_CRITICAL_PRIORITY ? 1 : 0);
}

/** Evicting such a pod would only bring it back. */
export function hasReturned(pod: Pod, cameAfterCordon: CameAfterCordon): boolean {
  return canReturn(pod) && cameAfterCordon(pod);
}

function whyItStays(pod: Pod, rule: PodRule | undefined): string | undefined {
  if (pod.metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined) return 'a mirror pod';
  if (controllerOf(pod)?.kind === 'DaemonSet') return 'a DaemonSet pod';
  if (isFinished(pod)) return 'finished';
  if (pod.metadata.labels?.['cluster.x-k8s.io/drain'] === 'skip') return 'labelled cluster.x-k8s.io/drain=skip';
  return rule?.action === 'Skip' ? 'skipped by a podRules entry' : undefined;
}

function terminationMessage({ metadata, spec }: Pod): string {
  if (metadata.finalizers?.length) {
    return `Terminating, with the finalizer ${firstFew(metadata.finalizers)}. If it stays, ask that finalizer's controller why.`;
  }
  const grace = spec?.terminationGracePeriodSeconds ?? 30;
  return `Terminating, due at ${metadata.deletionTimestamp} (grace period ${grace} s). If it stays longer, check the node's kubelet.`;
}

function obstacle(pod: Pod, rule: PodRule | undefined, settings: Settings): [BlockerReason, string] | undefined {
  const { labels, annotations } = pod.metadata;
  if (isTerminating(pod)) return ['Terminating', terminationMessage(pod)];
  if (labels?.['cluster.x-k8s.io/drain'] === 'wait-completed') {
    return ['Waiting', 'Labelled cluster.x-k8s.io/drain=wait-completed. Let it finish, or remove the label.'];
  }
  if (annotations?.['karpenter.sh/do-not-disrupt'] === 'true') {
    return ['Waiting', 'Annotated karpenter.sh/do-not-disrupt. Let it finish, or remove the annotation.'];
  }
  if (rule?.action === 'Wait') return ['Waiting', 'A podRules entry says Wait. Let it finish, or delete it.'];
  if (rule?.action === 'Evict') return undefined;
  if (!controllerOf(pod) && !annotations?.[SURGE_ANNOTATION] && settings.unmanagedPods === 'Block') {
    return ['Unmanaged', 'No controller would bring it back. Delete it, or set unmanagedPods: Evict.'];
  }
  if (settings.emptyDirPods === 'Block' && pod.spec?.volumes?.some((volume) => volume.emptyDir)) {
    return ['LocalData', 'Its emptyDir data would be lost. Delete it, or set emptyDirPods: Evict.'];
  }
  return undefined;
}

/** The one decision about a pod, shared by the drain, the proof and `draingate plan`. */
export function classify(pod: Pod, { settings, cameAfterCordon, budgets, ownNamespace }: ClassifyOptions): PodAction {
  const rule = ruleFor(pod, settings.podRules);
  const why = whyItStays(pod, rule);
  if (why) return { action: 'Leave', why };
  const tier = tierOf(pod, rule, ownNamespace);
  let found = obstacle(pod, rule, settings);
  if (hasReturned(pod, cameAfterCordon)) {
    const [budget] = budgetsOf(pod, budgets());
    if (!budget) return { action: 'Leave', why: 'tolerates the cordon and came after it' };
    found ??= [
      'KeepsReturning',
      `It tolerates the cordon and came back, and budget ${budget.metadata.name} covers it. Remove the toleration, or Skip it in podRules.`,
    ];
  }
  return found ? { action: 'Block', tier, blocker: blocked(subjectOf(pod), ...found) } : { action: 'Evict', tier };
}
