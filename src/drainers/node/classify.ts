import { blocked, type Blocker, type BlockerReason, inProgress } from '../../api/blocker.js';
import { SURGE_ANNOTATION } from '../../api/names.js';
import { controllerOf, isTerminating } from '../../api/object.js';
import type { Settings } from '../../api/settings.js';
import { firstFew } from '../../api/text.js';
import { instant, parseDuration, toTheSecond } from '../../api/time.js';
import type { Budget, Pod } from '../../kube/resources.js';
import type { DrainRuleOf } from '../../providers/node-owners.js';
import { drainLabelOf, type Rule, ruleFor } from './pod-rules.js';
import { budgetsOf, gracePeriodMsOf, hasStopped, subjectOf } from '../../kube/pods.js';
import { canFinish, DO_NOT_DISRUPT, isUnsafeToEvict, SAFE_TO_EVICT, undisturbedUntil } from './protections.js';

export interface ClassifyOptions {
  settings: Settings;
  now: number;
  /** When the attempt started. By default now. */
  startedAt?: number;
  keepsLanding: (pod: Pod) => boolean;
  /** They must include those of every pod that keeps landing. */
  budgets: () => readonly Budget[];
  /** The namespace of draingate's own pods, if they can be on this node. */
  ownNamespace?: string;
  /** The MachineDrainRules of the node's Machine. */
  drainRuleOf?: DrainRuleOf;
}

/** `until` is when time alone changes it. */
interface Obstacle {
  blocker: Blocker;
  until?: number;
}

/** A pod that stays is no obstacle to a proof. The others leave tier by tier, the lowest first. */
export type PodAction =
  { action: 'Leave'; why: string } | { action: 'Evict'; tier: number } | ({ action: 'Block'; tier: number } & Obstacle);

const SYSTEM_CRITICAL_PRIORITY = 2_000_000_000;
const LAST_TIER = Number.MAX_SAFE_INTEGER;
/** How long after its grace period a kubelet may take to unmount and delete a pod, before that is worth a look. */
const CLEAN_UP_MS = 30_000;

/** Each order has two tiers: its ordinary pods, and then its system-critical ones. */
function tierOf({ metadata, spec }: Pod, rule: Rule, ownNamespace: string | undefined): number {
  if (metadata.namespace === ownNamespace && metadata.labels?.['app.kubernetes.io/name'] === 'draingate') {
    return LAST_TIER;
  }
  return (rule.order ?? 0) * 2 + ((spec?.priority ?? 0) >= SYSTEM_CRITICAL_PRIORITY ? 1 : 0);
}

/** The tier of the system-critical pods that have the same order as this tier's. */
export function criticalTierOf(tier: number): number {
  return tier % 2 === 0 ? tier + 1 : tier;
}

function whyItStays(pod: Pod, rule: Rule): string | undefined {
  if (pod.metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined) return 'a mirror pod';
  if (controllerOf(pod)?.kind === 'DaemonSet') return 'a DaemonSet pod';
  if (hasStopped(pod)) return 'finished';
  if (drainLabelOf(pod) === 'skip') return 'labelled cluster.x-k8s.io/drain=skip';
  return rule.action === 'Skip' ? `skipped by ${rule.source}` : undefined;
}

function termination(pod: Pod, now: number): Obstacle {
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers = [] } = pod.metadata;
  const grace = deletionGracePeriodSeconds ?? gracePeriodMsOf(pod) / 1000;
  const due = `due at ${deletionTimestamp} (grace period ${grace} s)`;
  const until = instant(deletionTimestamp) + (grace > 0 ? CLEAN_UP_MS : 0);
  if (now < until) return { blocker: inProgress(subjectOf(pod), 'Terminating', `Stopping, ${due}.`), until };
  const message =
    finalizers.length > 0
      ? `Terminating, with the finalizer ${firstFew(finalizers)}. If it stays, ask that finalizer's controller why.`
      : `Terminating, and was ${due}. If it stays, check the node's kubelet.`;
  return { blocker: blocked(subjectOf(pod), 'Terminating', message) };
}

function obstacle(pod: Pod, rule: Rule, { settings, now, startedAt = now }: ClassifyOptions): Obstacle | undefined {
  const because = (reason: BlockerReason, message: string): Obstacle => ({
    blocker: blocked(subjectOf(pod), reason, message),
  });
  const waiting = (cause: string, remedy: string, until = Infinity): Obstacle => {
    const end = until < Infinity ? toTheSecond(until) : undefined;
    const { blocker } = because('Waiting', `${cause}${end ? `, until ${end}` : ''}. Let it finish, or ${remedy}.`);
    return { blocker: end ? { ...blocker, until: end } : blocker, until };
  };

  if (isTerminating(pod)) return termination(pod, now);
  if (drainLabelOf(pod) === 'wait-completed') {
    return waiting('Labelled cluster.x-k8s.io/drain=wait-completed', 'remove the label');
  }
  if (now < undisturbedUntil(pod)) {
    return waiting(`Annotated ${DO_NOT_DISRUPT}`, 'remove the annotation', undisturbedUntil(pod));
  }
  if (rule.action === 'Wait') {
    const until = rule.maxWait ? startedAt + parseDuration(rule.maxWait) : Infinity;
    return now < until ? waiting(`It is waited for, as ${rule.source} says`, 'delete it', until) : undefined;
  }
  if (rule.action === 'Evict') return undefined;
  if (isUnsafeToEvict(pod) && canFinish(pod))
    return waiting(`Annotated ${SAFE_TO_EVICT}=false`, 'remove the annotation');
  if (!controllerOf(pod) && !pod.metadata.annotations?.[SURGE_ANNOTATION] && settings.unmanagedPods === 'Block') {
    return because('Unmanaged', 'No controller would bring it back. Delete it, or set unmanagedPods: Evict.');
  }
  if (settings.emptyDirPods === 'Block' && pod.spec?.volumes?.some((volume) => volume.emptyDir)) {
    return because('LocalData', 'Its emptyDir data would be lost. Delete it, or set emptyDirPods: Evict.');
  }
  return undefined;
}

/** The one decision about a pod, shared by the drain, the proof and `draingate plan`. */
export function classify(pod: Pod, options: ClassifyOptions): PodAction {
  const { settings, keepsLanding, budgets, ownNamespace, drainRuleOf } = options;
  const rule = ruleFor(pod, settings.podRules, drainRuleOf?.(pod));
  const why = whyItStays(pod, rule);
  if (why) return { action: 'Leave', why };
  const tier = tierOf(pod, rule, ownNamespace);
  let found = obstacle(pod, rule, options);
  if (keepsLanding(pod)) {
    const [budget] = budgetsOf(pod, budgets());
    if (!budget) return { action: 'Leave', why: 'tolerates the cordon and keeps coming back' };
    const message = `It tolerates the cordon and keeps coming back, and budget ${budget.metadata.name} covers it. Remove the toleration, or Skip it in podRules.`;
    found ??= { blocker: blocked(subjectOf(pod), 'KeepsReturning', message) };
  }
  return found ? { action: 'Block', tier, ...found } : { action: 'Evict', tier };
}
