import type { KubeObject, Labels } from './object.js';
import type { GuardedSets, Policy, PolicySpec, Pool } from './policy.js';
import { matches } from './selector.js';

/** Applied in code, not by the CRD, so that a pool can tell "not set" from "set to the default". */
export const DEFAULT_POLICY: Policy = {
  autoDrain: true,
  abandonAfter: '1h',
  retention: '168h',
  exempt: {},
  countUnavailable: false,
  removalRules: [],
  audit: {},
  podRules: [],
  statefulSets: [],
  pools: [],
  mode: 'Enforce',
  maxUnavailable: '10%',
  windows: [],
  evictionSlots: 5,
  timeout: '1h',
  onTimeout: 'Fail',
  deadNodeAfter: '5m',
  unmanagedPods: 'Block',
  emptyDirPods: 'Evict',
  surge: true,
  noRoom: 'Pace',
  nodeBoundPods: 'Evict',
  excludeFromLoadBalancers: 'AfterPods',
  localData: 'Block',
  maxNotice: '30m',
};

export const DEFAULT_AUDIT = { retention: '2160h', maxRecords: 10_000 };

export function withDefaults(spec: PolicySpec = {}): Policy {
  return { ...DEFAULT_POLICY, ...spec };
}

/** The policy as it applies to one victim. `maxUnavailable` stays the cluster's; the pool's own is under `pool`. */
export interface Settings extends Policy {
  pool?: Pool;
}

export function poolOf(policy: Policy, nodeLabels: Labels): Pool | undefined {
  return policy.pools.find(({ nodeSelector }) => matches(nodeSelector, nodeLabels));
}

/** Without labels, as for a member, no pool applies. */
export function settingsFor(policy: Policy, nodeLabels: Labels | undefined): Settings {
  const pool = nodeLabels && poolOf(policy, nodeLabels);
  return pool ? { ...policy, ...pool, maxUnavailable: policy.maxUnavailable, pool } : policy;
}

/** For a node whose labels cannot be read: it may be in any pool, so the strictest mode applies. */
export function enforcesAnywhere({ mode, pools }: Policy): boolean {
  return mode === 'Enforce' || pools.some((pool) => pool.mode === 'Enforce');
}

/** The same for `localData`. */
export function protectsLocalData({ localData, pools }: Policy): boolean {
  return localData === 'Block' || pools.some((pool) => pool.localData === 'Block');
}

export function guardOf(policy: Policy, { metadata }: KubeObject): GuardedSets | undefined {
  return policy.statefulSets.find(
    ({ namespace, selector = {} }) => namespace === metadata.namespace && matches(selector, metadata.labels),
  );
}

export function unavailableLimit(maxUnavailable: number | string, nodes: number): number {
  if (typeof maxUnavailable === 'number') return maxUnavailable;
  return Math.max(1, Math.floor((nodes * Number.parseInt(maxUnavailable)) / 100));
}
