import { POLICY_NAME } from '../api/names.js';
import type { DrainPolicy, Policy, PoolSettings } from '../api/policy.js';
import { withDefaults } from '../api/settings.js';
import type { Informer } from './informer.js';

/** The policy in force. It returns the same object until the policy changes. */
export type PolicySource = () => Policy;

/** An installation in Audit mode stays in it whatever the policy says. */
export function policySource(policies: Informer<DrainPolicy>, mode: PoolSettings['mode']): PolicySource {
  let known: { object: DrainPolicy | undefined; policy: Policy } | undefined;
  return () => {
    const object = policies.get(POLICY_NAME);
    if (!known || known.object !== object) {
      const policy = withDefaults(object?.spec);
      const pools = policy.pools.map((pool) => ({ ...pool, mode }));
      known = { object, policy: mode === 'Audit' ? { ...policy, mode, pools } : policy };
    }
    return known.policy;
  };
}
