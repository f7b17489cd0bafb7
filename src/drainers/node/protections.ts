// The annotations with which pods ask other tools not to disrupt them.
import { instant, tryParseDuration } from '../../api/time.js';
import type { Pod } from '../../kube/resources.js';

export const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
export const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';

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
