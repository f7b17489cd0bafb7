// The simulated NodePool and MachineDeployment controllers.
import type { Json } from '../client.js';
import { isTerminating, ownedBy, type Actor } from './actor.js';
import type { Result } from './loop.js';
import { controllerOf, type Pool } from './pool.js';

const REVISION = 'machinedeployment.clusters.x-k8s.io/revision';

const versionOf = ({ spec }: Json): string => spec.template.spec.version ?? 'v1';
const revisionOf = ({ metadata }: Json) => Number(metadata.annotations?.[REVISION] ?? 0);
const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

/** The MachineSet for a MachineDeployment's present template. */
export function createSet({ provider, api }: Pool, deployment: Json, replicas: number, revision = 1): Promise<Json> {
  const { clusterName, template } = deployment.spec;
  const { namespace, name, annotations } = deployment.metadata;
  const labels = { ...template.metadata.labels, 'machine-template-hash': versionOf(deployment) };
  const order = provider.orderOf(deployment);
  return api.create({
    apiVersion: provider.apiVersion,
    kind: 'MachineSet',
    metadata: {
      namespace,
      name: `${name}-${versionOf(deployment)}`,
      labels,
      annotations: { ...annotations, [REVISION]: String(revision) },
      ownerReferences: controllerOf(deployment),
      finalizers: ['cluster.x-k8s.io/machineset'],
    },
    spec: {
      clusterName,
      replicas,
      selector: { matchLabels: labels },
      template: { ...template, metadata: { ...template.metadata, labels } },
      ...(order && provider.orderSpec('MachineSet', order)),
    },
  });
}

export async function reconcileNodePool(actor: Actor): Promise<Result> {
  const { pool, api } = actor;
  const nodePool = await api.find(pool.owner);
  const below = await api.find(pool.path(pool.options.inPlace ? 'MachineSet' : 'MachineDeployment', pool.name));
  if (!below || nodePool?.spec.autoScaling) return;
  if (!nodePool) return (await actor.delete(below)) ? undefined : 'Refused';
  const { replicas = 0, nodeDrainTimeout } = nodePool.spec;
  const timeout = nodeDrainTimeout && pool.provider.drainTimeout!(parseInt(nodeDrainTimeout));
  if (!(await actor.resize(below, replicas, timeout && { template: { spec: timeout } }))) return 'Refused';
}

/** A rolling update. Going back to an earlier template scales its set up again, and says so to nobody. */
export async function reconcileDeployment(actor: Actor): Promise<Result> {
  const { pool, api } = actor;
  const deployment = await api.find(pool.path('MachineDeployment', pool.name));
  if (!deployment) return;
  const sets = (await api.list(pool.path('MachineSet'))).filter(ownedBy(deployment));
  if (isTerminating(deployment)) {
    if (sets.length === 0) return actor.removeFinalizers(deployment);
    for (const set of sets) if (!(await actor.delete(set))) return 'Refused';
    return;
  }
  if (deployment.spec.paused) return;

  const newest = Math.max(0, ...sets.map(revisionOf));
  let current = sets.find((set) => versionOf(set) === versionOf(deployment));
  const old = sets.filter((set) => set !== current);
  current ??= await createSet(pool, deployment, 0, newest + 1);
  if (revisionOf(current) < newest)
    await api.patch(current, { metadata: { annotations: { [REVISION]: `${newest + 1}` } } });

  const wanted = deployment.spec.replicas ?? 0;
  const { maxSurge = 1, maxUnavailable = 0 } = pool.options.rollout ?? {};
  const machines = await pool.machines();
  const others = sum(old.map((set) => Math.max(set.spec.replicas, machines.filter(ownedBy(set)).length)));
  const size = Math.min(wanted, Math.max(current.spec.replicas, wanted + maxSurge - others));
  if (!(await actor.resize(current, size))) return 'Refused';

  const isAvailable = (machine: Json) => machine.status?.nodeRef && !isTerminating(machine);
  const available = (set: Json) =>
    Math.min(set.spec.replicas, machines.filter(ownedBy(set)).filter(isAvailable).length);
  let spare = sum([current, ...old].map(available)) - (wanted - maxUnavailable);
  for (const set of old) {
    const fewer = Math.max(0, Math.min(spare, set.spec.replicas));
    spare -= fewer;
    if (!(await actor.resize(set, set.spec.replicas - fewer))) return 'Refused';
  }
}
