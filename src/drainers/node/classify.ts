import { blocked, type Blocker, type BlockerReason } from '../../api/blocker.js';
import { SURGE_ANNOTATION } from '../../api/names.js';
import { controllerOf, isTerminating } from '../../api/object.js';
import type { PodRule } from '../../api/policy.js';
import { matches } from '../../api/selector.js';
import type { Settings } from '../../api/settings.js';
import { firstFew } from '../../api/text.js';
import type { Budget, Pod } from '../../kube/resources.js';
import type { DrainRule, DrainRuleOf } from '../../providers/node-owners.js';
import { type CameAfterCordon, canReturn } from './arrivals.js';
import { budgetsOf, isFinished, subjectOf } from './pods.js';

export interface ClassifyOptions {
  settings: Settings;
  cameAfterCordon: CameAfterCordon;
  /** They must include those of every pod for which `hasReturned` holds. */
  budgets: () => readonly Budget[];
  /** The namespace of draingate's own pods, if they can be on this node. */
  ownNamespace?: string;
  /** The MachineDrainRules of the node's Machine. */
  drainRuleOf?: DrainRuleOf;
}

/** A pod that stays is no obstacle to a proof. The others leave tier by tier, the lowest first. */
export type PodAction =
  | { action: 'Leave'; why: string }
  | { action: 'Evict'; tier: number }
  | { action: 'Block'; tier: number; blocker: Blocker };

const SYSTEM_CRITICAL_PRIORITY = 2_000_000_000;
const LAST_TIER = Number.MAX_SAFE_INTEGER;
const MACHINE_RULE_ACTIONS: Record<string, PodRule['action']> = { Skip: 'Skip', WaitCompleted: 'Wait' };

/** What the rules say about one pod. */
interface Rule extends Pick<PodRule, 'action' | 'order'> {
  /** Where the action comes from, for a message. */
  source: string;
}

/** The policy's podRules win over a MachineDrainRule, in whatever they set. */
function ruleFor({ metadata }: Pod, rules: readonly PodRule[], ofMachine: DrainRule | undefined): Rule {
  const own = rules.find(
    ({ namespaces, selector = {} }) =>
      (!namespaces?.length || namespaces.includes(metadata.namespace ?? '')) && matches(selector, metadata.labels),
  );
  const order = own?.order ?? ofMachine?.order;
  if (own?.action || !ofMachine) return { action: own?.action, order, source: 'a podRules entry' };
  const action = MACHINE_RULE_ACTIONS[ofMachine.behavior ?? ''];
  return { action, order, source: `MachineDrainRule ${ofMachine.name}` };
}

/** Cluster API reads this label in any letter case, and wait-completed with or without its hyphen. */
function drainLabelOf({ metadata }: Pod): 'skip' | 'wait-completed' | undefined {
  const value = metadata.labels?.['cluster.x-k8s.io/drain']?.toLowerCase();
  if (value === 'skip') return value;
  return value?.replace('-', '') === 'waitcompleted' ? 'wait-completed' : undefined;
}

function tierOf({ metadata, spec }: Pod, rule: Rule, ownNamespace: string | undefined): number {
  if (metadata.namespace === ownNamespace && metadata.labels?.['app.kubernetes.io/name'] === 'draingate') {
    return LAST_TIER;
  }
  return (rule.order ?? 0) * 2 + ((spec?.priority ?? 0) >= SYSTEM_CRITICAL_PRIORITY ? 1 : 0);
}

/** Evicting such a pod would only bring it back. */
export function hasReturned(pod: Pod, cameAfterCordon: CameAfterCordon): boolean {
  return canReturn(pod) && cameAfterCordon(pod);
}

function whyItStays(pod: Pod, rule: Rule): string | undefined {
  if (pod.metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined) return 'a mirror pod';
  if (controllerOf(pod)?.kind === 'DaemonSet') return 'a DaemonSet pod';
  if (isFinished(pod)) return 'finished';
  if (drainLabelOf(pod) === 'skip') return 'labelled cluster.x-k8s.io/drain=skip';
  return rule.action === 'Skip' ? `skipped by ${rule.source}` : undefined;
}

function terminationMessage({ metadata, spec }: Pod): string {
  if (metadata.finalizers?.length) {
    return `Terminating, with the finalizer ${firstFew(metadata.finalizers)}. If it stays, ask that finalizer's controller why.`;
  }
  const grace = spec?.terminationGracePeriodSeconds ?? 30;
  return `Terminating, due at ${metadata.deletionTimestamp} (grace period ${grace} s). If it stays longer, check the node's kubelet.`;
}

function obstacle(pod: Pod, rule: Rule, settings: Settings): [BlockerReason, string] | undefined {
  const { annotations } = pod.metadata;
  if (isTerminating(pod)) return ['Terminating', terminationMessage(pod)];
  if (drainLabelOf(pod) === 'wait-completed') {
    return ['Waiting', 'Labelled cluster.x-k8s.io/drain=wait-completed. Let it finish, or remove the label.'];
  }
  if (annotations?.['karpenter.sh/do-not-disrupt'] === 'true') {
    return ['Waiting', 'Annotated karpenter.sh/do-not-disrupt. Let it finish, or remove the annotation.'];
  }
  if (rule.action === 'Wait')
    return ['Waiting', `It is waited for, as ${rule.source} says. Let it finish, or delete it.`];
  if (rule.action === 'Evict') return undefined;
  if (!controllerOf(pod) && !annotations?.[SURGE_ANNOTATION] && settings.unmanagedPods === 'Block') {
    return ['Unmanaged', 'No controller would bring it back. Delete it, or set unmanagedPods: Evict.'];
  }
  if (settings.emptyDirPods === 'Block' && pod.spec?.volumes?.some((volume) => volume.emptyDir)) {
    return ['LocalData', 'Its emptyDir data would be lost. Delete it, or set emptyDirPods: Evict.'];
  }
  return undefined;
}

/** The one decision about a pod, shared by the drain, the proof and `draingate plan`. */
export function classify(pod: Pod, options: ClassifyOptions): PodAction {
  const { settings, cameAfterCordon, budgets, ownNamespace, drainRuleOf } = options;
  const rule = ruleFor(pod, settings.podRules, drainRuleOf?.(pod));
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
