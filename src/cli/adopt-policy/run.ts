import { merge, omit, partition } from 'es-toolkit';
import { POLICY_NAME } from '../../api/names.js';
import type { DrainPolicy } from '../../api/policy.js';
import { type KubeClient, retryConflicts } from '../../kube/client.js';
import { POLICIES } from '../../kube/resources.js';

interface FieldManager {
  manager?: string;
  operation?: string;
  subresource?: string;
  fieldsV1?: object;
}

/** One write replaces the spec, so the cluster is never without a policy. */
async function write(client: KubeClient, wanted: DrainPolicy): Promise<DrainPolicy> {
  const live = await client.get(POLICIES, { name: POLICY_NAME });
  if (!live) return client.create(POLICIES, wanted);
  const metadata = {
    ...live.metadata,
    labels: { ...live.metadata.labels, ...wanted.metadata.labels },
    annotations: { ...omit(live.metadata.annotations ?? {}, ['helm.sh/hook']), ...wanted.metadata.annotations },
  };
  return client.replace(POLICIES, { ...live, metadata, spec: wanted.spec });
}

/** Helm 4 applies on the server. It could not change a field that another manager owns, nor remove one that it does not own. */
async function handOverToHelm(client: KubeClient, policy: DrainPolicy): Promise<void> {
  const isOurs = ({ manager, subresource }: FieldManager): boolean => manager === 'draingate' && !subresource;
  const isHelms = ({ manager, operation }: FieldManager): boolean => manager === 'helm' && operation === 'Apply';
  const managers = (policy.metadata.managedFields ?? []) as FieldManager[];
  if (!managers.some(isOurs)) return;
  const [joined, others] = partition(managers, (each) => isOurs(each) || isHelms(each));
  const fieldsV1 = joined.reduce((all, each) => merge(all, each.fieldsV1 ?? {}), {});
  const managedFields = [...others, { ...joined[0], manager: 'helm', operation: 'Apply', fieldsV1 }];
  await client.replace(POLICIES, { ...policy, metadata: { ...policy.metadata, managedFields } });
}

export function adoptPolicy(client: KubeClient, wanted: DrainPolicy): Promise<void> {
  return retryConflicts(async () => handOverToHelm(client, await write(client, wanted)));
}
