import { z } from 'zod';
import type { Blocker } from '../api/blocker.js';
import { largeArray, largeRecord } from '../api/json.js';
import { BYPASS_ANNOTATION } from '../api/names.js';
import type { NotReady } from '../api/not-ready.js';
import { isTerminating, type KubeObject } from '../api/object.js';
import type { DrainRequest } from '../api/request.js';
import { settingsFor } from '../api/settings.js';
import type { ClusterRef, Target } from '../api/target.js';
import { plain } from '../api/text.js';
import type { Requester } from '../audit/trail.js';
import type { KubeClient } from '../kube/client.js';
import { NAMESPACES, type Node } from '../kube/resources.js';
import { describeNotReady } from '../providers/dead-nodes.js';
import type { Machine, Pass } from '../providers/provider.js';
import type { ResolveDeps } from './deps.js';

const text = z.string().max(1024);

/** An object in a review. Only its identity is checked. */
export const reviewedObject = z.object({
  metadata: z.object({
    name: text.optional(),
    uid: text.optional(),
    resourceVersion: text.optional(),
    creationTimestamp: text.nullish(),
    labels: largeRecord(z.string()).optional(),
    annotations: largeRecord(z.string()).optional(),
  }),
  spec: z.unknown().optional(),
  status: z.unknown().optional(),
  deleteOptions: z
    .object({ dryRun: largeArray(z.string()).nullish(), preconditions: z.object({ uid: text.nullish() }).nullish() })
    .nullish(),
});
export type ReviewedObject = z.infer<typeof reviewedObject>;

/** An admission request. `name` and `uid` come from `oldObject` where there is one. */
export interface Removal extends Requester {
  operation: 'CREATE' | 'UPDATE' | 'DELETE';
  group: string;
  version: string;
  resource: string;
  subresource?: string;
  groups: string[];
  object?: ReviewedObject;
  oldObject?: ReviewedObject;
  options?: { propagationPolicy?: string; orphanDependents?: boolean };
}

export interface Victim {
  target: Target;
  request: DrainRequest;
  /** The Node, as read for this request. */
  object?: KubeObject;
  /** The live Machine, which must carry the proof too. */
  machine?: KubeObject;
  /** Its owner has yet to be told to remove this Machine and not another. */
  unpinned?: boolean;
  /** An earlier step of its removal has been accepted, so rules and pauses have had their say. */
  isLaterStep?: boolean;
  /** It passes without a drain, and so no pause holds it. */
  needsNoDrain?: boolean;
  /** What messages about it begin with, if its Node is not Ready. */
  notReady?: NotReady;
  /** Why the victim could not be read. */
  blocker?: Blocker;
  /** Why the request is refused without a drain. */
  refusal?: { reason: string; message: string };
}

export type Resolution =
  /** The request removes nothing that is guarded. */
  | { type: 'harmless'; reason: string }
  /** With `warns`, the caller is shown the message. */
  | ({ type: 'pass'; warns?: boolean } & Pass)
  /** The reviewed object is not the live one. */
  | { type: 'stale' }
  | {
      type: 'victims';
      victims: Victim[];
      /** For a scale-down: the groups whose earlier victims these replace. */
      groups?: string[];
      /** Other Machines that still carry draingate's pin. */
      surplus?: { name: string; uid: string }[];
      /** The write also changes a drain timeout, which counts only once it is stored. */
      changesTimeout?: boolean;
      /** Whether the same request would still have the same victims, as far as a watch can tell. */
      unchanged?: () => boolean;
      /** Why further victims need no drain. */
      passes?: Pass[];
      /** Those of them that the removal rules and local data still hold. */
      undrained?: Victim[];
      /** Finds the victims that later requests are sure to name, so that their drains need not wait for those. */
      following?: () => Promise<Victim[]>;
    };

/** A Node that no request is for, to ask what would refuse its removal. */
export function asVictim(node: KubeObject, cluster?: ClusterRef): Victim {
  return { target: { kind: 'Node', name: node.metadata.name, cluster }, request: {}, object: node };
}

export function notReadyOf(
  { policy, client }: ResolveDeps,
  target: Target,
  node: Node,
  machine: Machine | undefined,
): NotReady | undefined {
  const { deadNodeAfter } = settingsFor(policy, node.metadata.labels ?? {});
  return describeNotReady({ target, node, deadNodeAfter, machine, now: client.clock.now() });
}

export function bypassOf(object: Pick<ReviewedObject, 'metadata'> | undefined): Pass | undefined {
  const reason = object?.metadata.annotations?.[BYPASS_ANNOTATION];
  const givenReason = reason && plain(reason, 256);
  return givenReason ? { reason: 'Bypass', message: `break glass: ${givenReason}`, givenReason } : undefined;
}

export function orphaning({ options }: Removal, dependents: string): Pass | undefined {
  const orphans = options?.propagationPolicy === 'Orphan' || options?.orphanDependents === true;
  return orphans ? { reason: 'Orphan', message: `its ${dependents} are orphaned, and keep running` } : undefined;
}

export async function namespaceTeardown(client: KubeClient, name: string): Promise<Pass | undefined> {
  if (!isTerminating(await client.get(NAMESPACES, { name }))) return undefined;
  return { reason: 'Teardown', message: `namespace ${name} is being deleted` };
}

/** A Scale omits a count of 0. */
export function replicasOf(object: { spec?: unknown } | undefined): number {
  const replicas = (object?.spec as { replicas?: unknown } | null | undefined)?.replicas ?? 0;
  if (typeof replicas === 'number' && Number.isSafeInteger(replicas) && replicas >= 0) return replicas;
  throw new Error('spec.replicas is not a whole number');
}
