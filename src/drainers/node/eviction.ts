// One Eviction call: what its reply means, and what to tell the user of it.
import { blocked, type Blocker } from '../../api/blocker.js';
import { isTerminating } from '../../api/object.js';
import { firstFew, messageOf, plain } from '../../api/text.js';
import { ignoring, type KubeClient, type Status } from '../../kube/client.js';
import { budgetsOf, isReady, subjectOf } from '../../kube/pods.js';
import { type Budget, type Pod, PODS } from '../../kube/resources.js';
import type { Reply } from '../../kube/transport.js';
import type { Departures } from '../../workloads/departures.js';
import { serviceOf } from '../../workloads/workload.js';

export type EvictionResult =
  /** `Accepted` also covers a pod that goes by itself, with its namespace. */
  | { type: 'Accepted' | 'Gone' }
  | {
      type: 'DisruptionBudget' | 'MultipleBudgets' | 'EvictionDenied' | 'Unreachable';
      detail: string;
      retryAfterMs?: number;
    };

export type Refusal = Extract<EvictionResult, { detail: string }>;

/** The longest Retry-After that is honoured, so that no other webhook can park a pod past its deadline. */
const MAX_RETRY_AFTER_SECONDS = 60;

/** Wrong advice where the pod is not Ready only because its node is not. */
export const FIX_THE_POD =
  'The pod is not Ready: fix it, or set unhealthyPodEvictionPolicy: AlwaysAllow on the budget.';

export function readEvictionReply({ status, body, retryAfterSeconds = 0 }: Reply): EvictionResult {
  if (status < 300) return { type: 'Accepted' };
  const { message = `status ${status}`, details } = (body ?? {}) as Status;
  const cause = (reason: string): { message?: string } | undefined =>
    details?.causes?.find((each) => each.reason === reason);
  const budget = status === 429 && cause('DisruptionBudget');
  // Its Retry-After is not kept: the watch on the budget knows sooner.
  if (budget) return { type: 'DisruptionBudget', detail: budget.message ?? message };
  if (status === 403 && cause('NamespaceTerminating')) return { type: 'Accepted' };
  // Only the text identifies this reply.
  if (status === 500 && message.includes('more than one PodDisruptionBudget')) {
    return { type: 'MultipleBudgets', detail: message };
  }
  const retryAfterMs = Math.min(retryAfterSeconds, MAX_RETRY_AFTER_SECONDS) * 1000;
  return { type: 'EvictionDenied', detail: message, retryAfterMs };
}

/**
 * One Eviction call. It never throws. Once sent it outlives the client's signal: the API server can charge a call that
 * is cut off to the budget without deleting the pod, and the budget then has no room for two minutes.
 */
export async function evict(client: KubeClient, pod: Pod, dryRun = false): Promise<EvictionResult> {
  try {
    client.signal.throwIfAborted();
    const sender = dryRun ? client : client.until(new AbortController().signal);
    const reply = await sender.evict(pod, dryRun);
    // A conflict may be over the budget rather than the UID, and another webhook may deny with either code.
    if (reply.status === 404 || reply.status === 409) {
      const live = await client.get(PODS, pod.metadata);
      if (live?.metadata.uid !== pod.metadata.uid) return { type: 'Gone' };
    }
    return readEvictionReply(reply);
  } catch (error) {
    return { type: 'Unreachable', detail: messageOf(error) };
  }
}

/** What an eviction would meet, as far as the budgets' status tells. */
export function predictEviction(pod: Pod, budgets: readonly Budget[]): EvictionResult {
  const [budget, another] = budgetsOf(pod, budgets);
  const ignoresBudgets = isTerminating(pod) || ['Pending', 'Succeeded', 'Failed'].includes(pod.status?.phase ?? '');
  if (!budget || ignoresBudgets) return { type: 'Accepted' };
  if (another) return { type: 'MultipleBudgets', detail: '' };
  const { disruptionsAllowed = 0, currentHealthy = 0, desiredHealthy = 0 } = budget.status ?? {};
  const mayLoseUnhealthy =
    budget.spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow' ||
    (currentHealthy >= desiredHealthy && desiredHealthy > 0);
  if (disruptionsAllowed > 0 || (!isReady(pod) && mayLoseUnhealthy)) return { type: 'Accepted' };
  const detail = `The disruption budget ${budget.metadata.name} needs ${desiredHealthy} healthy pods and has ${currentHealthy} currently`;
  return { type: 'DisruptionBudget', detail };
}

/** A budget with maxUnavailable or a percentage must know how many pods there should be. Says why it cannot. */
function countingErrorOf({ spec, status }: Budget): string | undefined {
  const failure = status?.conditions?.find(({ reason }) => reason === 'SyncFailed');
  if (failure) return plain(failure.message, 200);
  const needsCount = spec?.maxUnavailable !== undefined || typeof spec?.minAvailable === 'string';
  const hasNoCount = status?.expectedPods === 0 && status.currentHealthy > 0;
  return needsCount && hasNoCount ? 'its pods have no controller that says how many there should be' : undefined;
}

export function refusalBlocker(pod: Pod, { type, detail }: Refusal, budgets: readonly Budget[]): Blocker {
  const said = detail.replace(/\.$/, '');
  switch (type) {
    case 'DisruptionBudget': {
      const [budget] = budgetsOf(pod, budgets);
      const error = budget && countingErrorOf(budget);
      if (error) {
        const remedy = 'Give the budget a whole number in minAvailable instead, which needs no count.';
        return blocked(subjectOf(pod), type, `Budget ${budget.metadata.name} allows nothing: ${error}. ${remedy}`);
      }
      const remedy = isReady(pod) ? 'Add ready replicas, or relax the budget.' : FIX_THE_POD;
      return blocked(subjectOf(pod), type, `${said}. ${remedy}`);
    }
    case 'MultipleBudgets': {
      const names = firstFew(
        budgetsOf(pod, budgets)
          .map(({ metadata }) => metadata.name)
          .sort(),
      );
      const message = `More than one budget covers it${names && ` (${names})`}, so Kubernetes refuses every eviction. Narrow their selectors.`;
      return blocked(subjectOf(pod), type, message);
    }
    case 'Unreachable':
      return blocked(subjectOf(pod), type, `Its eviction got no reply, and is retried: ${said}. Check the API server.`);
    case 'EvictionDenied':
      return blocked(subjectOf(pod), type, `The eviction was refused, and is retried: ${said}.`);
  }
}

/** Returns false if another pod has taken its name. From the call on, no drain counts on it to keep its workload available. */
export async function deleteByForce(client: KubeClient, pod: Pod, departures: Departures): Promise<boolean> {
  const workload = serviceOf(pod);
  if (workload) departures.add(workload.key, pod.metadata.uid);
  const deleting = client.delete(PODS, pod).finally(() => departures.expire(pod.metadata.uid));
  return (await deleting.then(() => true, ignoring(409))) === true;
}
