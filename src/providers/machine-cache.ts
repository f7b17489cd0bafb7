import { BYPASS_ANNOTATION, PIN_VALUE } from '../api/names.js';
import { controllerOf, isTerminating } from '../api/object.js';
import type { MachineRef } from '../api/request.js';
import type { KubeClient } from '../kube/client.js';
import { Informer, type Listener } from '../kube/informer.js';
import { SharedInformers } from '../kube/shared-informers.js';
import { type Machine, machinesOf } from './provider.js';
import { providerOf } from './registry.js';

/** Longer than the coordinator's slowest poll, so the watch stays open while a Drain names one of its Machines. */
const IDLE_MS = 15 * 60_000;

export interface MachineView {
  /** The Machines of all namespaces. Throws while the watch is failing. */
  all(): Machine[];
  /** Returns a test for whether a scale-down in these namespaces would still choose the same Machines. */
  unchangedSinceNow(namespaces: readonly string[]): () => boolean;
}

/** Drops what no decision reads. */
function trimMachine(apiVersion: string, { metadata, spec = {}, status = {} }: Machine): Machine {
  const annotations = { ...metadata.annotations };
  delete annotations['kubectl.kubernetes.io/last-applied-configuration'];
  const { clusterName, nodeDrainTimeout, deletion, lifecycleHooks } = spec;
  const { nodeRef, failureReason, failureMessage, errorReason, errorMessage } = status;
  const conditions = status.conditions
    ?.filter((condition) => condition.status === 'False')
    .map(({ type, status, reason }) => ({ type, status, reason }));
  return {
    apiVersion,
    metadata: { ...metadata, annotations, managedFields: undefined },
    spec: { clusterName, nodeDrainTimeout, deletion, lifecycleHooks },
    status: { nodeRef, conditions, failureReason, failureMessage, errorReason, errorMessage },
  };
}

/** What could change the victims of a scale-down. draingate's own pin follows a Drain, and Drains are watched too. */
function rankingInputs(machine: Machine | undefined): string | undefined {
  if (!machine) return undefined;
  const provider = providerOf(machine.apiVersion ?? '');
  const { annotations = {} } = machine.metadata;
  const pin = annotations[provider.pinAnnotation];
  return JSON.stringify([
    isTerminating(machine),
    controllerOf(machine)?.uid,
    pin === PIN_VALUE ? undefined : pin,
    annotations[BYPASS_ANNOTATION],
    provider.urgency(machine),
    provider.passOf(machine)?.reason,
    machine.status?.nodeRef?.name,
  ]);
}

/**
 * A replica's cache of Machines, for each API version. A watch opens on first use, so it does not matter whether or
 * when the Machine CRDs are installed.
 */
export class MachineCache {
  private readonly informers = new SharedInformers<Machine>();
  private readonly changesByNamespace = new Map<string | undefined, number>();
  private readonly listeners = new Set<Listener<Machine>>();

  constructor(private readonly client: KubeClient) {}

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

  /** Returns the function that unsubscribes. */
  subscribe(listener: Listener<Machine>): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async view(apiVersion: string): Promise<MachineView> {
    const informer = this.informer(apiVersion);
    await informer.start();
    const changesIn = (namespaces: readonly string[]): number =>
      namespaces.reduce((sum, namespace) => sum + (this.changesByNamespace.get(namespace) ?? 0), 0);
    return {
      all() {
        if (informer.error) throw informer.error;
        return informer.values();
      },
      unchangedSinceNow: (namespaces) => {
        const changes = changesIn(namespaces);
        return () => this.informer(apiVersion) === informer && !informer.error && changesIn(namespaces) === changes;
      },
    };
  }

  private informer(apiVersion: string): Informer<Machine> {
    return this.informers.use(this.client, apiVersion, IDLE_MS, (client) => {
      const trim = (machine: Machine): Machine => trimMachine(apiVersion, machine);
      const informer = new Informer(client, machinesOf(apiVersion), { trim });
      informer.subscribe((current, previous) => {
        const namespace = (current ?? previous)?.metadata.namespace;
        if (rankingInputs(current) !== rankingInputs(previous)) {
          this.changesByNamespace.set(namespace, (this.changesByNamespace.get(namespace) ?? 0) + 1);
        }
        for (const listener of this.listeners) listener(current, previous);
      });
      return informer;
    });
  }
}
