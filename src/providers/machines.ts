import { LRUCache } from 'lru-cache';
import type { Blocker } from '../api/blocker.js';
import type { Drain } from '../api/drain.js';
import { PIN_VALUE, PROOF_ANNOTATION } from '../api/names.js';
import { controllerOf, isTerminating } from '../api/object.js';
import type { MachineRef } from '../api/request.js';
import type { KubeClient } from '../kube/client.js';
import { rejectLateWrites } from '../kube/late-writes.js';
import { patchVictim } from '../kube/patch-victim.js';
import { isClusterGone } from './cluster-api/teardown.js';
import { nodePoolOf, readNodePoolTimeout } from './hypershift/node-pool.js';
import type { MachineCache } from './machine-cache.js';
import { drainTimeoutOf, type Machine, machinesOf } from './provider.js';
import { providerOf } from './registry.js';

/** NodePools are not watched. The Drains of one pool share a read for this long. */
const POOL_READ_FRESH_MS = 2000;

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

/** The reads and writes of the Machines that Drains name. Each Machine that it returns has its `apiVersion`. */
export class Machines {
  private readonly poolTimeouts = new LRUCache<string, { readAt: number; timeout: Promise<string | undefined> }>({
    max: 1000,
  });

  constructor(
    private readonly client: KubeClient,
    private readonly cache?: MachineCache,
  ) {}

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
    const ofPool = nodePool === undefined ? undefined : await this.poolTimeout(nodePool, live);
    return ofPool ?? drainTimeoutOf(machine.spec);
  }

  /** For a Drain whose Machine is gone, or that has none: whether its unreachable cluster has been deleted. */
  isClusterGone(drain: Drain, error: Blocker): Promise<boolean> {
    return isClusterGone(this.client, drain, error);
  }

  /** Text sets an annotation, null removes it. Fails with 409 if the Machine has changed. Returns whether it wrote. */
  async annotate(machine: Machine, { pin, proof }: { pin?: string | null; proof?: string | null }): Promise<boolean> {
    if (pin === undefined && proof === undefined) return false;
    const { apiVersion = '' } = machine;
    const annotations = { [providerOf(apiVersion).pinAnnotation]: pin, [PROOF_ANNOTATION]: proof };
    const patch = { metadata: { annotations } };
    this.cached(await patchVictim(this.client, 'Machine', machinesOf(apiVersion), machine, patch));
    return true;
  }

  rejectLateWrites(machine: Machine): Promise<void> {
    return rejectLateWrites(this.client, machinesOf(machine.apiVersion ?? ''), machine);
  }

  private poolTimeout(nodePool: string, live: boolean): Promise<string | undefined> {
    const now = this.client.clock.monotonic();
    const known = this.poolTimeouts.get(nodePool);
    if (known && !live && now - known.readAt < POOL_READ_FRESH_MS) return known.timeout;
    const timeout = readNodePoolTimeout(this.client, nodePool);
    this.poolTimeouts.set(nodePool, { readAt: now, timeout });
    return timeout;
  }

  private cached(machine: Machine): Machine {
    return this.cache?.upsert(machine) ?? machine;
  }
}
