// What the real Karpenter, its simulator and their jobs have in common.
import type { Json } from '../client.js';

export const KARPENTER = 'system:serviceaccount:karpenter:karpenter';
export const DISRUPTED = { key: 'karpenter.sh/disrupted', effect: 'NoSchedule' };
export const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
export const TERMINATION_TIME = 'karpenter.sh/nodeclaim-termination-timestamp';
export const FINALIZER = 'karpenter.sh/termination';
export const POOL_LABEL = 'karpenter.sh/nodepool';
export const INITIALIZED_LABEL = 'karpenter.sh/initialized';
/** A NodePool requires one value of this label, and its nodes drift when that changes. */
export const GENERATION_LABEL = 'sandbox.test/generation';

export const NODE_POOLS = '/apis/karpenter.sh/v1/nodepools';
export const NODE_CLAIMS = '/apis/karpenter.sh/v1/nodeclaims';

export const isDisrupted = (node: Json): boolean =>
  node.spec.taints?.some(({ key }: Json) => key === DISRUPTED.key) ?? false;

export const generationOf = (pool: Json): string =>
  pool.spec.template.spec.requirements.find(({ key }: Json) => key === GENERATION_LABEL).values[0];

/** A NodeClaim as the pool's provisioner makes one. `spec` overrides the template's. */
export function claimFor(pool: Json, labels?: Json, spec?: Json): Json {
  const { apiVersion, kind, metadata } = pool;
  const { template } = pool.spec;
  return {
    apiVersion,
    kind: 'NodeClaim',
    metadata: {
      generateName: `${metadata.name}-`,
      labels: {
        ...template.metadata.labels,
        [POOL_LABEL]: metadata.name,
        [GENERATION_LABEL]: generationOf(pool),
        ...labels,
      },
      ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }],
    },
    spec: { ...template.spec, ...spec },
  };
}

/** Karpenter itself, or its simulator. */
export interface Karpenter {
  /** Resolves once it has had time to choose and disrupt any node that it still wants to. */
  looksAgain(): Promise<void>;
  stop(): Promise<unknown>;
}
