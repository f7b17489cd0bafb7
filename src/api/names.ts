import { createHash } from 'node:crypto';
import type { Target } from './target.js';

export const GROUP = 'draingate.io';
export const API_VERSION = `${GROUP}/v1`;

export const PROOF_ANNOTATION = `${GROUP}/drained`;
export const BYPASS_ANNOTATION = `${GROUP}/bypass`;
/** On a Node: which of its cordon and its load-balancer label are draingate's to undo. */
export const HOLD_ANNOTATION = `${GROUP}/held`;
/** On a pod released from its ReplicaSet: the label to put back. */
export const SURGE_ANNOTATION = `${GROUP}/surge`;
/** On a pod, from its owner: how long before its eviction it wants to be told. */
export const NOTICE_ANNOTATION = `${GROUP}/notice`;
/** On such a pod, from draingate: when it will be evicted. */
export const EVICTION_TIME_ANNOTATION = `${GROUP}/eviction-time`;
/** On such a pod, from its owner: the same time, once it may be evicted early. */
export const READY_TO_EVICT_ANNOTATION = `${GROUP}/ready-to-evict`;
export const UNDO_FINALIZER = `${GROUP}/undo`;
/** Set and removed at once by an undo, to change an object's resourceVersion. */
export const UNDO_ANNOTATION = `${GROUP}/undo`;
/** On a drained Machine: when it was last written only to make its controller ask again. */
export const WAKE_ANNOTATION = `${GROUP}/wake`;
/** On a Node: its cluster-autoscaler annotation `scale-down-disabled` is draingate's, and this is why. */
export const SCALE_DOWN_DISABLED_MARK = `${GROUP}/scale-down-disabled`;
/** The same for Karpenter's annotation `do-not-disrupt`. */
export const DO_NOT_DISRUPT_MARK = `${GROUP}/do-not-disrupt`;
/** On a DrainPause: why it is being deleted, for the audit trail. */
export const REASON_ANNOTATION = `${GROUP}/reason`;
/** On a claim, a volume or a StorageClass, with the value "true": its data may go with its node. */
export const DISPOSABLE_ANNOTATION = `${GROUP}/disposable`;
/** On a placeholder pod: the UID of the pod that it stands for. */
export const PLACEHOLDER_LABEL = `${GROUP}/placeholder`;
/** On a placeholder pod: the name of the node that is being drained. */
export const PLACEHOLDER_NODE_ANNOTATION = `${GROUP}/node`;
/** On a placeholder pod: the name of that node's Drain. */
export const PLACEHOLDER_DRAIN_ANNOTATION = `${GROUP}/drain`;
/** On a Node that is next to be drained, with the effect PreferNoSchedule. */
export const LEAVING_TAINT = `${GROUP}/leaving`;
/** On a suspended CronJob, with the value "true": a roll may run its Job on any node. */
export const JOB_TEMPLATE_LABEL = `${GROUP}/job-template`;
/** On a Job of a roll: the Roll's UID. */
export const ROLL_LABEL = `${GROUP}/roll`;
export const STATEFULSETS_LABEL = `${GROUP}/statefulsets`;
/** The value that tells draingate's `delete-machine` and `exclude-node-draining` annotations from other people's. */
export const PIN_VALUE = 'draingate';
export const POLICY_NAME = 'default';

export const MAX_NAME_LENGTH = 253;

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

/** The one Drain name of a target. Namespaces hold no dot, so only a dotted cluster name or length needs a digest. */
export function drainName({ kind, name, namespace, cluster }: Target): string {
  const readable =
    kind === 'Pod'
      ? `pod-${namespace}.${name}`
      : cluster
        ? `remote-${cluster.namespace}.${cluster.name}.${name}`
        : `node-${name}`;
  if (readable.length <= MAX_NAME_LENGTH && !cluster?.name.includes('.')) return readable;
  const hash = digest(JSON.stringify([kind, namespace, cluster?.namespace, cluster?.name, name]));
  return `long-${readable.slice(0, 200).replace(/[.-]+$/, '')}-${hash}`;
}

export function describeTarget({ kind, name, namespace, cluster }: Target): string {
  if (kind === 'Pod') return `member ${namespace}/${name}`;
  return cluster ? `node ${name} of cluster ${cluster.namespace}/${cluster.name}` : `node ${name}`;
}
