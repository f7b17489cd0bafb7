// What a pod loses by being evicted, even though it has somewhere to go.
import { NOTICE_ANNOTATION } from '../../api/names.js';
import { controllerOf } from '../../api/object.js';
import { plain } from '../../api/text.js';
import { warned, type Warning } from '../../api/warning.js';
import type { Reader } from '../../kube/client.js';
import { JOBS, type Pod } from '../../kube/resources.js';
import { askedNoticeMs } from './notices.js';
import { subjectOf } from './pods.js';
import { isUnsafeToEvict, SAFE_TO_EVICT } from './protections.js';

/** An eviction counts as a failure, unless the Job's podFailurePolicy says otherwise. */
async function jobThatFails(client: Reader, pod: Pod): Promise<string | undefined> {
  const owner = controllerOf(pod);
  if (owner?.kind !== 'Job' || owner.apiVersion !== JOBS.apiVersion) return undefined;
  const { spec, status } = (await client.get(JOBS, { namespace: pod.metadata.namespace, name: owner.name })) ?? {};
  const onDisruption = spec?.podFailurePolicy?.rules.find(({ onPodConditions }) =>
    onPodConditions?.some(({ type }) => type === 'DisruptionTarget'),
  )?.action;
  if (!spec || onDisruption === 'Ignore') return undefined;
  if (onDisruption === 'FailJob') return `Job ${owner.name} fails, by its podFailurePolicy`;
  if (spec.backoffLimitPerIndex === 0) return `Its index of Job ${owner.name} fails (backoffLimitPerIndex: 0)`;
  const hasRetryLeft = (status?.failed ?? 0) < (spec.backoffLimit ?? 6);
  return hasRetryLeft
    ? undefined
    : `Job ${owner.name} fails, having no retry left (backoffLimit: ${spec.backoffLimit})`;
}

export async function warningsOf(client: Reader, pod: Pod): Promise<Warning[]> {
  const subject = subjectOf(pod);
  const warnings: Warning[] = [];
  const failure = await jobThatFails(client, pod);
  if (failure) {
    const remedy = 'Have its podFailurePolicy ignore DisruptionTarget, or Wait for it in podRules.';
    warnings.push(warned(subject, 'JobFails', `${failure}, and the pod's work is lost. ${remedy}`));
  }
  if (isUnsafeToEvict(pod)) {
    const message = `It is annotated ${SAFE_TO_EVICT}=false, and is evicted all the same. A budget would protect it.`;
    warnings.push(warned(subject, 'NotSafeToEvict', message));
  }
  if (askedNoticeMs(pod) === Infinity) {
    const value = JSON.stringify(plain(pod.metadata.annotations?.[NOTICE_ANNOTATION] ?? '', 40));
    const message = `${NOTICE_ANNOTATION} is ${value}, so it gets the longest notice allowed. Write it like 90s, 15m or 1h30m.`;
    warnings.push(warned(subject, 'InvalidNotice', message));
  }
  return warnings;
}
