// What a pod loses by being evicted, even though it has somewhere to go.
import { NOTICE_ANNOTATION } from '../../api/names.js';
import { firstFew, plain } from '../../api/text.js';
import { summarizeWarnings, warned, type Warning } from '../../api/warning.js';
import type { Reader } from '../../kube/client.js';
import { subjectOf } from '../../kube/pods.js';
import type { Pod } from '../../kube/resources.js';
import type { DrainTask } from '../drainer.js';
import { whyJobFails } from './jobs.js';
import { askedNoticeMs } from './notices.js';
import { isUnsafeToEvict, SAFE_TO_EVICT } from './pod-rules.js';

/** `leaving` are all the pods that the same drain evicts. */
export async function warningsOf(client: Reader, pod: Pod, leaving: readonly Pod[]): Promise<Warning[]> {
  const subject = subjectOf(pod);
  const warnings: Warning[] = [];
  const failure = await whyJobFails(client, pod, leaving);
  if (failure) {
    const remedy = 'Have the first rule of its podFailurePolicy ignore DisruptionTarget, or Wait for it in podRules.';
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

/** For a plan only: so many pods have one for scratch files that it would bury a drain's other warnings. */
export function emptyDirWarning(pod: Pod): Warning | undefined {
  const onDisk = pod.spec?.volumes?.filter(({ emptyDir }) => emptyDir && !emptyDir.medium) ?? [];
  if (onDisk.length === 0) return undefined;
  const names = firstFew(onDisk.map(({ name }) => name));
  return warned(
    subjectOf(pod),
    'EmptyDir',
    `It loses what is in its emptyDir ${names}. emptyDirPods: Block would keep it from being evicted.`,
  );
}

/** Returns the function that adds warnings to the task's Drain. It keeps one for each pod and reason. */
export function warningsOn(task: DrainTask): (warnings: readonly (Warning | undefined)[]) => void {
  const keyOf = ({ uid, reason }: Warning): string => `${uid} ${reason}`;
  const issued = new Map(task.drain().status?.warnings?.map((warning) => [keyOf(warning), warning]));
  return (warnings) => {
    const before = issued.size;
    for (const warning of warnings) if (warning) issued.set(keyOf(warning), warning);
    if (issued.size > before) task.note(summarizeWarnings([...issued.values()]));
  };
}
