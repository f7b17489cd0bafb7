import { sumBy } from 'es-toolkit';
import { BYPASS_ANNOTATION, PIN_VALUE } from '../api/names.js';
import { controllerOf, isTerminating } from '../api/object.js';
import type { MachineRef } from '../api/request.js';
import { hasStatus, type KubeClient } from '../kube/client.js';
import { Informer, type Listener } from '../kube/informer.js';
import { SharedInformers } from '../kube/shared-informers.js';
import { type Machine, machinesOf } from './provider.js';
import { providerOf } from './registry.js';

/** Longer than the coordinator's slowest poll, so a watch stays open while a Drain needs it. */
export const IDLE_MS = 15 * 60_000;

/** Besides the conditions that are False. */
const CONDITIONS_READ = ['HealthCheckSucceeded', 'OwnerRemediated'];

/** Drops what no decision reads from the cache. */
function trimMachine(apiVersion: string, { metadata, spec = {}, status = {} }: Machine): Machine {
  const annotations = { ...metadata.annotations };
  delete annotations['kubectl.kubernetes.io/last-applied-configuration'];
  const { clusterName, providerID, nodeDrainTimeout, nodeVolumeDetachTimeout, deletion, lifecycleHooks } = spec;
  const { nodeRef, authoritativeAPI, failureReason, failureMessage, errorReason, errorMessage } = status;
  const conditions = status.conditions
    ?.filter((condition) => condition.status === 'False' || CONDITIONS_READ.includes(condition.type))
    .map(({ type, status, reason }) => ({ type, status, reason }));
  return {
    apiVersion,
    metadata: { ...metadata, annotations, managedFields: undefined },
    spec: { clusterName, providerID, nodeDrainTimeout, nodeVolumeDetachTimeout, deletion, lifecycleHooks },
    status: { nodeRef, conditions, authoritativeAPI, failureReason, failureMessage, errorReason, errorMessage },
  };
}

/** What could change the victims of a scale-down. draingate's own pin follows a Drain, and Drains are watched too. */
function rankingInputs(machine: Machine | undefined): string | undefined {
  if (!machine) return undefined;
  const provider = providerOf(machine.apiVersion ?? '');
  const annotations = { ...machine.metadata.annotations };
  if (annotations[provider.pinAnnotation] === PIN_VALUE) delete annotations[provider.pinAnnotation];
  const withoutOurPin = { ...machine, metadata: { ...machine.metadata, annotations } };
  return JSON.stringify([
    isTerminating(machine),
    controllerOf(machine)?.uid,
    provider.isPinned(withoutOurPin),
    annotations[BYPASS_ANNOTATION],
    provider.urgency(withoutOurPin, 'Random'),
    provider.passOf(machine)?.reason,
    provider.isInterrupted(machine, undefined),
    machine.status?.nodeRef?.name,
  ]);
}

/** The Machines of one API version. */
class MachineInformer extends Informer<Machine> {
  private readonly byController = this.index((machine) => controllerOf(machine)?.uid);
  private readonly byNode = this.index(({ status }) => status?.nodeRef?.name);

  /** Those of all namespaces, or those that the object with this UID controls. Throws while the watch is failing. */
  current(controllerUid?: string): Machine[] {
    if (this.error) throw this.error;
    return controllerUid === undefined ? this.values() : this.byController(controllerUid);
  }

  /** The Machines that name this Node, as last seen. Throws if they could never be listed. */
  withNode(name: string): Machine[] {
    if (!this.hasListed && !hasStatus(this.error, 404)) throw this.error as Error;
    return this.byNode(name);
  }
}

/**
 * A replica's cache of Machines, for each API version. A watch opens on first use, so it does not matter whether or
 * when the Machine CRDs are installed.
 */
export class MachineCache {
  private readonly informers = new SharedInformers<Machine, MachineInformer>();
  private readonly changesByNamespace = new Map<string | undefined, number>();

  constructor(private readonly client: KubeClient) {
    this.subscribe((current, previous) => {
      if (rankingInputs(current) === rankingInputs(previous)) return;
      const namespace = (current ?? previous)?.metadata.namespace;
      this.changesByNamespace.set(namespace, (this.changesByNamespace.get(namespace) ?? 0) + 1);
    });
  }

  /** Nothing if the cache cannot say that this very Machine exists. */
  get({ apiVersion, namespace, name, uid }: MachineRef): Machine | undefined {
    const informer = this.informer(apiVersion);
    const machine = informer.error ? undefined : informer.get(name, namespace);
    return machine?.metadata.uid === uid ? machine : undefined;
  }

  /** Takes in the reply to a read or write, and returns it. */
  upsert(machine: Machine): Machine {
    return this.informers.peek(machine.apiVersion ?? '')?.upsert(machine) ?? machine;
  }

  subscribe(listener: Listener<Machine>, until?: AbortSignal): void {
    this.informers.subscribe(listener, until);
  }

  /** Resolves after the first try to list. */
  async view(apiVersion: string): Promise<MachineInformer> {
    const informer = this.informer(apiVersion);
    await informer.start();
    return informer;
  }

  /** Returns a test for whether a scale-down in these namespaces would still choose the same Machines. */
  unchangedSinceNow(apiVersion: string, namespaces: readonly string[]): () => boolean {
    const countChanges = (): number => sumBy(namespaces, (namespace) => this.changesByNamespace.get(namespace) ?? 0);
    const [informer, changes] = [this.informer(apiVersion), countChanges()];
    return () => this.informer(apiVersion) === informer && !informer.error && countChanges() === changes;
  }

  private informer(apiVersion: string): MachineInformer {
    const trim = (machine: Machine): Machine => trimMachine(apiVersion, machine);
    const open = (client: KubeClient): MachineInformer => new MachineInformer(client, machinesOf(apiVersion), { trim });
    return this.informers.use(this.client, apiVersion, IDLE_MS, open);
  }
}
