import type { Blocker } from '../api/blocker.js';
import type { Drain } from '../api/drain.js';
import { PIN_VALUE, PROOF_ANNOTATION, WAKE_ANNOTATION } from '../api/names.js';
import { controllerOf, isTerminating } from '../api/object.js';
import type { MachineRef } from '../api/request.js';
import type { KubeClient } from '../kube/client.js';
import { patchVictim } from '../kube/patch-victim.js';
import { RecentReads } from '../kube/recent-reads.js';
import { resource } from '../kube/resources.js';
import { clusterApi } from './cluster-api/provider.js';
import { nodePoolOf, readNodePoolTimeout } from './hypershift/node-pool.js';
import type { MachineCache } from './machine-cache.js';
import { originalOf } from './openshift/mirror.js';
import { drainTimeoutOf, type Machine, machinesOf } from './provider.js';
import { providerOf } from './registry.js';

/** Text sets an annotation, and null removes it. */
export type MachineAnnotations = Partial<Record<'pin' | 'proof' | 'exclude' | 'wake', string | null>>;

export function refOf({ apiVersion = '', metadata: { namespace = '', name, uid } }: Machine): MachineRef {
  return { apiVersion, namespace, name, uid };
}

/** The Machine whose controller has the VM: this one, unless it is only a mirror. */
export async function authoritativeMachine(client: KubeClient, machine: Machine): Promise<Machine> {
  return (await originalOf(client, 'machines', machine)) ?? machine;
}

/** Its VM is on its way out. A Machine that is moved is deleted too, and its VM stays. */
export function isBeingRemoved(machine: Machine | undefined): boolean {
  if (!machine || !isTerminating(machine)) return false;
  return !providerOf(machine.apiVersion ?? '').isBeingMoved?.(machine);
}

/** The Machine's owner, the same whether a request names the Machine, its set, its deployment or its NodePool. */
export function groupOf(apiVersion: string, machine: Machine): string | undefined {
  const deployment = providerOf(apiVersion).deploymentOf(machine);
  const owner = deployment ? { kind: 'MachineDeployment', name: deployment } : controllerOf(machine);
  return owner && `${owner.kind}/${machine.metadata.namespace}/${owner.name}`;
}

export function hasOurPin({ apiVersion = '', metadata }: Machine): boolean {
  return metadata.annotations?.[providerOf(apiVersion).pinAnnotation] === PIN_VALUE;
}

/** The pin that the Machine should get: text to set, null to remove, or nothing. Other people's pins always stay. */
export function pinChange(machine: Machine, wanted: boolean): string | null | undefined {
  if (wanted) return providerOf(machine.apiVersion ?? '').isPinned(machine) ? undefined : PIN_VALUE;
  return hasOurPin(machine) && !isTerminating(machine) ? null : undefined;
}

/** The same for the annotation that keeps a terminating Machine's controller from draining. */
export function excludeChange(machine: Machine, wanted: boolean): string | null | undefined {
  if (!isBeingRemoved(machine)) return undefined;
  const value = machine.metadata.annotations?.[providerOf(machine.apiVersion ?? '').excludeAnnotation];
  if (wanted) return value === undefined ? PIN_VALUE : undefined;
  return value === PIN_VALUE ? null : undefined;
}

/** The reads and writes of the Machines that Drains name. Each Machine that it returns has its `apiVersion`. */
export class Machines {
  /** NodePools are not watched. */
  private readonly poolTimeouts: RecentReads<string | undefined>;

  constructor(
    private readonly client: KubeClient,
    private readonly cache?: MachineCache,
  ) {
    this.poolTimeouts = new RecentReads(client.clock);
  }

  /** From the cache where it has the Machine. Only a live read may say that it is gone. */
  async get(ref: MachineRef | undefined): Promise<Machine | undefined> {
    return (ref && this.cache?.get(ref)) ?? this.read(ref);
  }

  /** Nothing if that very Machine is gone. Its API version may have been retired since the request. */
  async read(ref: MachineRef | undefined): Promise<Machine | undefined> {
    if (!ref) return undefined;
    const { group } = providerOf(ref.apiVersion);
    let machine = await this.client.get(machinesOf(ref.apiVersion), ref);
    const served = machine ? undefined : await this.client.preferredVersion(group);
    if (served && served !== ref.apiVersion) machine = await this.client.get(machinesOf(served), ref);
    return machine?.metadata.uid === ref.uid ? this.cached({ apiVersion: ref.apiVersion, ...machine }) : undefined;
  }

  /** A NodePool's timeout wins over its Machine's, which only catches up with it. */
  async drainTimeout(machine: Machine, live: boolean): Promise<string | undefined> {
    const nodePool = nodePoolOf(machine);
    const ofPool =
      nodePool && (await this.poolTimeouts.get(nodePool, live, () => readNodePoolTimeout(this.client, nodePool)));
    return ofPool || drainTimeoutOf(machine.spec);
  }

  /** Fails with 409 if the Machine has changed. Returns whether it wrote. */
  async annotate(machine: Machine, changes: MachineAnnotations): Promise<boolean> {
    if (Object.values(changes).every((change) => change === undefined)) return false;
    const { apiVersion = '' } = machine;
    const { pinAnnotation, excludeAnnotation } = providerOf(apiVersion);
    const { pin, proof, exclude, wake } = changes;
    const annotations = {
      [pinAnnotation]: pin,
      [PROOF_ANNOTATION]: proof,
      [excludeAnnotation]: exclude,
      [WAKE_ANNOTATION]: proof === null ? null : wake,
    };
    const patch = { metadata: { annotations } };
    this.cached(await patchVictim(this.client, 'Machine', machinesOf(apiVersion), machine, patch));
    return true;
  }

  private cached(machine: Machine): Machine {
    return this.cache?.upsert(machine) ?? machine;
  }
}

/**
 * Whether a workload cluster that cannot be reached is gone for good. Call it only for a Drain with no live Machine.
 * Deleting the Cluster's namespace also takes away the right to read its Secret, so the Cluster itself is asked for.
 */
export async function isClusterGone(client: KubeClient, { spec, status }: Drain, error: Blocker): Promise<boolean> {
  const { cluster } = spec.target;
  if (!cluster) return false;
  // A gate creates the Drain of another cluster's Node only for a Machine, even if it then fails to record which.
  const isUnrecorded = spec.origin === 'Denial' && !status?.lastRequest;
  const hadMachine = status?.machine !== undefined || isUnrecorded;
  if (hadMachine && error.reason === 'SecretMissing') return true;
  const lostSecret = status?.uid !== undefined && ['SecretMissing', 'SecretForbidden'].includes(error.reason);
  if (!hadMachine && !lostSecret) return false;
  const apiVersion = await client.preferredVersion(clusterApi.group);
  return apiVersion !== undefined && !(await client.get(resource(apiVersion, 'clusters'), cluster));
}
