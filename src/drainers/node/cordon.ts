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

/** The ownership annotation: true for each change that draingate made itself, and false where it found one. */
const ownership = z.object({ version: z.literal(1), drain: z.string(), cordon: z.boolean(), label: z.boolean() });
type Ownership = z.infer<typeof ownership>;

export function ownershipOf(node: Node): Ownership | undefined {
  return readAnnotation(node, HOLD_ANNOTATION, ownership);
}

/** It takes no pods, and no drain of draingate's accounts for that. */
export function isUnavailableWithoutDrain(node: Node): boolean {
  return !node.metadata.annotations?.[HOLD_ANNOTATION] && (isCordoned(node) || readyStatusOf(node) !== 'True');
}

export function notCordoned(node: Node): Blocker {
  const state = ownershipOf(node) ? 'It was uncordoned' : 'It is not cordoned';
  return blocked({ kind: 'Node', name: node.metadata.name }, 'NotCordoned', `${state}, so pods can land on it.`);
}

/** A workload cluster may run a draingate of its own, whose annotations name another Drain and are not ours. */
export function hasChangesBy(node: Node, drain: string): boolean {
  return ownershipOf(node)?.drain === drain || hasOwnProof(node, drain);
}

function ownershipPatch(owned: Ownership, proof?: string): MergePatch {
  return {
    metadata: {
      annotations: { [PROOF_ANNOTATION]: proof, [HOLD_ANNOTATION]: JSON.stringify(owned) },
      labels: owned.label ? { [LOAD_BALANCER_LABEL]: 'draingate' } : undefined,
    },
  };
}

/**
 * The changes, their ownership annotation and any proof, as one patch. A node that this Drain has annotated is never cordoned again.
 * Another Drain's annotation counts only beside its cordon: without one it is a copy, or is about to be undone.
 */
export function cordonPatch(
  node: Node,
  drain: string,
  leavesLoadBalancers: boolean,
  proof?: string,
): MergePatch | undefined {
  const owned = ownershipOf(node);
  if (owned && (owned.drain === drain || isCordoned(node))) return undefined;
  const found = node.metadata.labels?.[LOAD_BALANCER_LABEL];
  const label = found === undefined ? leavesLoadBalancers : owned?.label === true && found === 'draingate';
  return {
    ...ownershipPatch({ version: 1, drain, cordon: !isCordoned(node), label }, proof),
    spec: { unschedulable: true },
  };
}

/** Takes a node that this Drain has cordoned out of cloud load balancers, unless that has been done. */
export function loadBalancerPatch(node: Node, drain: string, proof?: string): MergePatch | undefined {
  const owned = ownershipOf(node);
  if (owned?.drain !== drain || owned.label || node.metadata.labels?.[LOAD_BALANCER_LABEL] !== undefined)
    return undefined;
  return ownershipPatch({ ...owned, label: true }, proof);
}

export function undoPatch(node: Node, target: Target): MergePatch | undefined {
  const drain = drainName(target);
  if (!hasChangesBy(node, drain)) return undefined;
  const owned = ownershipOf(node)?.drain === drain ? ownershipOf(node) : undefined;
  const ourLabel = owned?.label && node.metadata.labels?.[LOAD_BALANCER_LABEL] === 'draingate';
  return {
    metadata: {
      annotations: {
        [HOLD_ANNOTATION]: owned && null,
        [PROOF_ANNOTATION]: hasOwnProof(node, drain) ? null : undefined,
      },
      labels: ourLabel ? { [LOAD_BALANCER_LABEL]: null } : undefined,
    },
    spec: { unschedulable: owned?.cordon ? null : undefined, ...leavingTaintPatch(node, target.cluster, false)?.spec },
  };
}
