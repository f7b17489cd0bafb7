import { z } from 'zod';
import { blocked, type Blocker } from '../../api/blocker.js';
import { drainName, HOLD_ANNOTATION, PROOF_ANNOTATION } from '../../api/names.js';
import { readAnnotation } from '../../api/object.js';
import { hasOwnProof } from '../../api/proof.js';
import type { Target } from '../../api/target.js';
import type { MergePatch } from '../../kube/client.js';
import { isCordoned, readyStatusOf } from '../../kube/nodes.js';
import type { Node } from '../../kube/resources.js';
import { leavingTaintPatch } from '../../kube/leaving-taint.js';

const LOAD_BALANCER_LABEL = 'node.kubernetes.io/exclude-from-external-load-balancers';

/** True for each change that draingate made itself, and false where it found one. */
const hold = z.object({ version: z.literal(1), drain: z.string(), cordon: z.boolean(), label: z.boolean() });
type Hold = z.infer<typeof hold>;

export function holdOn(node: Node): Hold | undefined {
  return readAnnotation(node, HOLD_ANNOTATION, hold);
}

/** It takes no pods, and no drain of draingate's accounts for that. */
export function isUnavailableWithoutDrain(node: Node): boolean {
  return !node.metadata.annotations?.[HOLD_ANNOTATION] && (isCordoned(node) || readyStatusOf(node) !== 'True');
}

export function notCordoned({ metadata: { name } }: Node): Blocker {
  return blocked({ kind: 'Node', name }, 'NotCordoned', 'It was uncordoned, so pods can land on it. Cordon it again.');
}

/** A workload cluster may run a draingate of its own, whose marks name another Drain and are not ours. */
export function isMarked(node: Node, drain: string): boolean {
  return holdOn(node)?.drain === drain || hasOwnProof(node, drain);
}

function markPatch(mark: Hold, annotations?: Record<string, string>): MergePatch {
  return {
    metadata: {
      annotations: { ...annotations, [HOLD_ANNOTATION]: JSON.stringify(mark) },
      labels: mark.label ? { [LOAD_BALANCER_LABEL]: 'draingate' } : undefined,
    },
  };
}

/**
 * The changes and their mark, as one patch. A node that this Drain has marked is never cordoned again. Another Drain's
 * mark counts only beside its cordon: without one it is a copy, or is about to be undone.
 */
export function cordonPatch(
  node: Node,
  drain: string,
  leavesLoadBalancers: boolean,
  annotations?: Record<string, string>,
): MergePatch | undefined {
  const held = holdOn(node);
  if (held && (held.drain === drain || isCordoned(node))) return undefined;
  const found = node.metadata.labels?.[LOAD_BALANCER_LABEL];
  const label = found === undefined ? leavesLoadBalancers : held?.label === true && found === 'draingate';
  return {
    ...markPatch({ version: 1, drain, cordon: !isCordoned(node), label }, annotations),
    spec: { unschedulable: true },
  };
}

/** Takes a node that this Drain has cordoned out of cloud load balancers, unless that has been done. */
export function loadBalancerPatch(
  node: Node,
  drain: string,
  annotations?: Record<string, string>,
): MergePatch | undefined {
  const held = holdOn(node);
  if (held?.drain !== drain || held.label || node.metadata.labels?.[LOAD_BALANCER_LABEL] !== undefined)
    return undefined;
  return markPatch({ ...held, label: true }, annotations);
}

export function undoPatch(node: Node, target: Target): MergePatch | undefined {
  const drain = drainName(target);
  if (!isMarked(node, drain)) return undefined;
  const mark = holdOn(node)?.drain === drain ? holdOn(node) : undefined;
  const ourLabel = mark?.label && node.metadata.labels?.[LOAD_BALANCER_LABEL] === 'draingate';
  return {
    metadata: {
      annotations: { [HOLD_ANNOTATION]: mark && null, [PROOF_ANNOTATION]: hasOwnProof(node, drain) ? null : undefined },
      labels: ourLabel ? { [LOAD_BALANCER_LABEL]: null } : undefined,
    },
    spec: { unschedulable: mark?.cordon ? null : undefined, ...leavingTaintPatch(node, target.cluster, false)?.spec },
  };
}
