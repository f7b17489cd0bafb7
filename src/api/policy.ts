import { z } from 'zod';
import type { Endpoints } from './backends.js';
import { conditions, duration, namespaceName, noRoom, onTimeout, rules } from './fields.js';
import type { KubeObject } from './object.js';
import { removalRule } from './removal-rule.js';
import { labelSelector } from './selector.js';
import { window } from './windows.js';

// No rule with a message of our own: on an int-or-string in a list, Kubernetes 1.30 prices any beyond its budget.
const amount = z
  .custom<number | string>()
  .meta({ 'x-kubernetes-int-or-string': true, minimum: 1, pattern: '^(100|[1-9][0-9]?)%$' });

const poolSettings = z.object({
  mode: z.enum(['Enforce', 'Audit']).describe('Audit allows everything, warns, and starts no drain.'),
  maxUnavailable: amount.describe(
    "How many nodes may be draining or drained at once. A percentage rounds down, to at least one. A pool's limit applies on top of the cluster's.",
  ),
  windows: z.array(window).max(16).describe('When drains may start. With none, at any time.'),
  evictionSlots: z.int().min(1).max(100).describe('How many Eviction calls one drain has in flight at most.'),
  timeout: duration.describe('How long an attempt may take.'),
  onTimeout: onTimeout.describe(
    "At a node's deadline: Fail undoes the drain, Proceed issues the proof anyway, Force deletes the pods first.",
  ),
  deadNodeAfter: duration.describe('How long a node must be not Ready to count as dead.'),
  unmanagedPods: z.enum(['Block', 'Evict']).describe('What to do with pods that no controller would bring back.'),
  emptyDirPods: z.enum(['Evict', 'Block']).describe('What to do with pods that have an emptyDir volume.'),
  surge: z.boolean().describe("Start a Deployment pod's replacement first where its eviction would be an outage."),
  noRoom: noRoom.describe(
    'For pods that no other node can take: Pace lets one of each workload wait for room at a time, and never the last ready one. Warn evicts them.',
  ),
  nodeBoundPods: z.enum(['Evict', 'Block']).describe('What to do with pods that can run only on their own node.'),
  localData: z
    .enum(['Block', 'Discard'])
    .describe('Block refuses to remove a node while a Bound PersistentVolume exists only there. Discard lets it go.'),
  excludeFromLoadBalancers: z
    .enum(['AfterPods', 'AtCordon', 'Never'])
    .describe('When a draining node is taken out of cloud load balancers.'),
  maxNotice: duration.describe('The longest notice of its eviction that a pod can ask for.'),
});
export type PoolSettings = z.infer<typeof poolSettings>;

const pool = z.object({
  name: z.string().min(1).max(63).describe('The name that Drains show.'),
  nodeSelector: labelSelector.describe('The nodes of the pool.'),
  ...poolSettings.partial().shape,
});
export type Pool = z.infer<typeof pool>;

const podRule = z
  .object({
    namespaces: z.array(namespaceName).max(256).optional().describe('The namespaces it covers. Default: all.'),
    selector: labelSelector.optional().describe('The pods it covers. Default: all.'),
    ownerKinds: z
      .array(z.string().max(63))
      .max(32)
      .optional()
      .meta(rules(["self.all(k, k.lowerAscii() != 'cronjob')", "a CronJob's pods belong to its Jobs: write Job"]))
      .describe('The kinds of controller whose pods it covers, such as Job or Deployment. Default: any, or none.'),
    annotations: z.record(z.string(), z.string()).optional().describe('Annotations that the pod must all have.'),
    action: z
      .enum(['Evict', 'Skip', 'Wait'])
      .optional()
      .describe(
        'Evict the pod, Skip it, or Wait until it finishes by itself. Without it the rule only sets the order.',
      ),
    order: z.int().min(-1000).max(1000).optional().describe('Lower orders leave first. Default: 0.'),
    maxWait: duration.optional().describe("With Wait: how long after the drain's start the pod is evicted after all."),
  })
  .meta(rules(["!has(self.maxWait) || (has(self.action) && self.action == 'Wait')", 'maxWait needs action: Wait']));
export type PodRule = z.infer<typeof podRule>;

/** The CRD adds a field for each backend. */
export const guardedSets = z.object({
  namespace: namespaceName.describe('Their namespace. It also needs the label draingate.io/statefulsets=guarded.'),
  selector: labelSelector.optional().describe("Matches the StatefulSet's own labels. Default: all in the namespace."),
  timeout: duration.optional().describe("How long the drain of a member may take. Default: the policy's timeout."),
});
export type GuardedSets = z.infer<typeof guardedSets> & Partial<Endpoints>;

const policy = z.object({
  autoDrain: z.boolean().describe('With false, drains that denials begin stay Queued until `draingate drain`.'),
  abandonAfter: duration.describe('A drain that a denial began is undone when nobody has asked again for this long.'),
  retention: duration.describe('How long a Drain is kept after its target is gone.'),
  exempt: z
    .object({
      users: z.array(z.string()).optional().describe('User names.'),
      groups: z.array(z.string()).optional().describe('Group names.'),
    })
    .describe('Whose requests pass without a drain. They are still audited.'),
  countUnavailable: z
    .boolean()
    .describe('With true, nodes that are not Ready, or that somebody else has cordoned, use up maxUnavailable.'),
  removalRules: z
    .array(removalRule)
    .max(32)
    .meta({ 'x-kubernetes-list-type': 'atomic' })
    .meta(rules(['self.all(a, self.exists_one(b, a.name == b.name))', 'rule names must differ']))
    .describe('Limits on removing nodes, empty ones too. Every rule that matches must allow.'),
  audit: z
    .object({
      retention: duration.optional().describe('How long a record is kept. Default: 2160h, which is 90 days.'),
      maxRecords: z.int().min(1).max(100_000).optional().describe('How many are kept. Default: 10000.'),
    })
    .describe('Limits on AuditRecords.'),
  podRules: z.array(podRule).max(64).describe('How to treat particular pods. The first match wins.'),
  statefulSets: z.custom<GuardedSets[]>(),
  pools: z
    .array(pool)
    .max(64)
    .meta({ 'x-kubernetes-list-type': 'atomic' })
    .meta(rules(['self.all(a, self.exists_one(b, a.name == b.name))', 'pool names must differ']))
    .describe('Other settings for some nodes. The first match wins, and inherits what it does not set.'),
  ...poolSettings.shape,
});
/** A policy with its defaults filled in. */
export type Policy = z.infer<typeof policy>;

export const policySpec = policy.partial();
export type PolicySpec = z.infer<typeof policySpec>;

export const policyStatus = z.object({
  conditions: conditions
    .optional()
    .describe('WindowsValid, NamespacesLabelled and SelectorsMatch: what only the server can check.'),
});

export interface DrainPolicy extends KubeObject {
  spec?: PolicySpec;
  status?: z.infer<typeof policyStatus>;
}
