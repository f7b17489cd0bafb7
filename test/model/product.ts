import { fileURLToPath } from 'node:url';

export const SOURCE = fileURLToPath(new URL('../../src', import.meta.url));

/** All that the model uses of draingate, from its source or from a copy with a fault planted in it. */
export async function loadProduct(root = SOURCE) {
  const files = ['server/compose', 'admission/review', 'kube/client', 'kube/lease', 'audit/metrics'];
  const modules = [];
  for (const file of files) modules.push(await import(`${root}/${file}.ts`));
  const { startReplica, decodeReview, KubeClient, LeaderElector, Metrics } = Object.assign({}, ...modules);
  return { startReplica, decodeReview, KubeClient, LeaderElector, Metrics };
}

export type Product = Awaited<ReturnType<typeof loadProduct>>;
