// What a drain does with each pod of its node: evict it, leave it there, or be blocked by it.
import { blocked, type Blocker, type BlockerReason, inProgress } from '../../api/blocker.js';
import { withPodLists } from '../../api/conversions.js';
import type { DrainStatus } from '../../api/drain.js';
import { SURGE_ANNOTATION } from '../../api/names.js';
import { controllerOf, isTerminating } from '../../api/object.js';
import type { Settings } from '../../api/settings.js';
import { firstFew } from '../../api/text.js';
import { instant, parseDuration, toTheSecond } from '../../api/time.js';
import type { Reader } from '../../kube/client.js';
import {
  boundAt,
  budgetsOf,
  gracePeriodMsOf,
  hasStopped,
  isMirrorPod,
  listBudgets,
  listPods,
  subjectOf,
  toleratesCordon,
} from '../../kube/pods.js';
import type { Budget, Pod } from '../../kube/resources.js';
import type { DrainRuleOf } from '../../providers/node-owners.js';
import {
  canFinish,
  DO_NOT_DISRUPT,
  drainLabelOf,
  isUnsafeToEvict,
  type Rule,
  ruleFor,
  SAFE_TO_EVICT,
  undisturbedUntil,
} from './pod-rules.js';
import { keepsReturningOf } from './returning-pods.js';

/** What is known of a node before its pods are read. */
export interface NodeContext {
  settings: Settings;
  /** That of its Drain. Without it, the drain is taken to start now. */
  status?: DrainStatus;
  /** The namespace of draingate's own pods, if they can be on this node. */
  ownNamespace?: string;
  /** Reads the MachineDrainRules of the node's Machine. */
  readDrainRules: (pods: readonly Pod[]) => Promise<DrainRuleOf | undefined>;
}

export interface ClassifyOptions extends Omit<NodeContext, 'readDrainRules'> {
  keepsReturning: (pod: Pod) => boolean;
  /** They must include those of every pod that keeps returning. */
  budgets: readonly Budget[];
  drainRuleOf?: DrainRuleOf;
}

/** The pods that have to leave do so tier by tier, the lowest first. */
export type RemainingPod = { pod: Pod; tier: number } & ({ action: 'Evict' } | { action: 'Block'; blocker: Blocker });

/** A pod that is left on the node is no obstacle to a proof. */
export type ClassifiedPod = RemainingPod | { pod: Pod; action: 'Leave'; why: string };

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
  if (isMirrorPod(pod)) return 'a mirror pod';
  if (controllerOf(pod)?.kind === 'DaemonSet') return 'a DaemonSet pod';
  if (hasStopped(pod)) return 'finished';
  if (drainLabelOf(pod) === 'skip') return 'labelled cluster.x-k8s.io/drain=skip';
  return rule.action === 'Skip' ? `skipped by ${rule.source}` : undefined;
}

function terminationBlocker(pod: Pod, now: number): Blocker {
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers = [] } = pod.metadata;
  const grace = deletionGracePeriodSeconds ?? gracePeriodMsOf(pod) / 1000;
  const due = `due at ${deletionTimestamp} (grace period ${grace} s)`;
  const overdueAt = instant(deletionTimestamp) + (grace > 0 ? CLEAN_UP_MS : 0);
  if (now < overdueAt) return inProgress(subjectOf(pod), 'Terminating', `Stopping, ${due}.`);
  const message =
    finalizers.length > 0
      ? `Terminating, with the finalizer ${firstFew(finalizers)}. If it stays, ask that finalizer's controller why.`
      : `Terminating, and was ${due}. If it stays, check the node's kubelet.`;
  return blocked(subjectOf(pod), 'Terminating', message);
}

function whyItBlocks(pod: Pod, rule: Rule, { settings, status }: ClassifyOptions, now: number): Blocker | undefined {
  const because = (reason: BlockerReason, message: string): Blocker => blocked(subjectOf(pod), reason, message);
  const waiting = (cause: string, remedy: string, until = Infinity): Blocker => {
    const end = until < Infinity ? toTheSecond(until) : undefined;
    const blocker = because('Waiting', `${cause}${end ? `, until ${end}` : ''}. Let it finish, or ${remedy}.`);
    return end ? { ...blocker, until: end } : blocker;
  };

  if (isTerminating(pod)) return terminationBlocker(pod, now);
  if (drainLabelOf(pod) === 'wait-completed') {
    return waiting('Labelled cluster.x-k8s.io/drain=wait-completed', 'remove the label');
  }
  if (now < undisturbedUntil(pod)) {
    return waiting(`Annotated ${DO_NOT_DISRUPT}`, 'remove the annotation', undisturbedUntil(pod));
  }
  if (rule.action === 'Wait') {
    const startedAt = status?.startTime ? instant(status.startTime) : now;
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

/** The drain, the proof and `draingate plan` all go by this. */
export function classify(pod: Pod, options: ClassifyOptions, now: number): ClassifiedPod {
  const { settings, keepsReturning, budgets, ownNamespace, drainRuleOf } = options;
  const rule = ruleFor(pod, settings.podRules, drainRuleOf?.(pod));
  const why = whyItStays(pod, rule);
  if (why) return { pod, action: 'Leave', why };
  const tier = tierOf(pod, rule, ownNamespace);
  let blocker = whyItBlocks(pod, rule, options, now);
  if (keepsReturning(pod)) {
    const [budget] = budgetsOf(pod, budgets);
    const tolerates = toleratesCordon(pod);
    if (tolerates && !budget) return { pod, action: 'Leave', why: 'tolerates the cordon and keeps coming back' };
    const message = tolerates
      ? `It tolerates the cordon and keeps coming back, and budget ${budget?.metadata.name} covers it. Remove the toleration, or Skip it in podRules.`
      : 'Its controller keeps binding new pods to this node. Remove nodeName from its template.';
    blocker ??= blocked(subjectOf(pod), 'KeepsReturning', message);
  }
  return blocker ? { pod, action: 'Block', tier, blocker } : { pod, action: 'Evict', tier };
}

export function isRemaining(classified: ClassifiedPod): classified is RemainingPod {
  return classified.action !== 'Leave';
}

/** It is to be evicted or is terminating, so its replacement will need room. */
export function isMoving({ pod, action }: ClassifiedPod): boolean {
  return action === 'Evict' || (action === 'Block' && isTerminating(pod));
}

/** A live read of a node's pods. */
export async function listAndClassify(client: Reader, node: string, context: NodeContext): Promise<ClassifiedPod[]> {
  const pods = await listPods(client, node);
  const keepsReturning = keepsReturningOf(withPodLists(context.status ?? {}, pods, boundAt));
  const budgets = await listBudgets(client, pods.filter(keepsReturning));
  const classifyAll = (drainRuleOf?: DrainRuleOf): ClassifiedPod[] => {
    const options = { ...context, keepsReturning, budgets, drainRuleOf };
    return pods.map((pod) => classify(pod, options, client.clock.now()));
  };
  // No rule moves a pod that stays, so an empty node is spared the reads.
  const withoutRules = classifyAll();
  const drainRuleOf = withoutRules.some(isRemaining) ? await context.readDrainRules(pods) : undefined;
  return drainRuleOf ? classifyAll(drainRuleOf) : withoutRules;
}
