// Whether an eviction makes a Job fail. It counts as a failure of the pod, unless the podFailurePolicy says otherwise.
import type { V1PodFailurePolicyRule } from '@kubernetes/client-node';
import { controllerOf } from '../../api/object.js';
import type { Reader } from '../../kube/client.js';
import { JOBS, type Pod } from '../../kube/resources.js';

/** How a container ends that does not handle SIGTERM, and one that outlasts its grace period. */
const EXIT_CODES = [143, 137];
const INDEX_FAILURES_ANNOTATION = 'batch.kubernetes.io/job-index-failure-count';

function appliesTo(exitCode: number, { onExitCodes, onPodConditions }: V1PodFailurePolicyRule): boolean {
  if (onExitCodes) return onExitCodes.values.includes(exitCode) === (onExitCodes.operator === 'In');
  return (
    onPodConditions?.some(({ type, status = 'True' }) => type === 'DisruptionTarget' && status === 'True') ?? false
  );
}

/** `leaving` are all the pods that the same drain evicts: the failures of a Job's pods add up. */
export async function whyJobFails(client: Reader, pod: Pod, leaving: readonly Pod[]): Promise<string | undefined> {
  const owner = controllerOf(pod);
  if (owner?.kind !== 'Job' || owner.apiVersion !== JOBS.apiVersion) return undefined;
  const { spec, status } = (await client.get(JOBS, { namespace: pod.metadata.namespace, name: owner.name })) ?? {};
  if (!spec) return undefined;

  // The first rule that applies decides.
  const outcomes = EXIT_CODES.map((code) => ({
    code,
    rule: spec.podFailurePolicy?.rules.find((rule) => appliesTo(code, rule)),
  }));
  const fatal = outcomes.find(({ rule }) => rule?.action === 'FailJob' || rule?.action === 'FailIndex');
  if (fatal) {
    const what = fatal.rule?.action === 'FailJob' ? `Job ${owner.name}` : `Its index of Job ${owner.name}`;
    return `${what} fails, by its podFailurePolicy${fatal.rule?.onExitCodes ? ` for exit code ${fatal.code}` : ''}`;
  }
  if (outcomes.every(({ rule }) => rule?.action === 'Ignore')) return undefined;

  const { backoffLimit = 6, backoffLimitPerIndex = Infinity } = spec;
  if (Number(pod.metadata.annotations?.[INDEX_FAILURES_ANNOTATION] ?? 0) >= backoffLimitPerIndex)
    return `Its index of Job ${owner.name} fails (backoffLimitPerIndex: ${backoffLimitPerIndex})`;
  const evicted = Math.max(1, leaving.filter((other) => controllerOf(other)?.uid === owner.uid).length);
  if ((status?.failed ?? 0) + evicted <= backoffLimit) return undefined;
  const retries = evicted > 1 ? `too few retries left for ${evicted} pods` : 'no retry left';
  return `Job ${owner.name} fails, having ${retries} (backoffLimit: ${backoffLimit})`;
}
