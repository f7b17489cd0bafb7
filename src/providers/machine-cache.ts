import { controllerOf, isTerminating, type KubeObject } from '../api/object.js';
import type { KubeClient } from '../kube/client.js';
import { Informer } from '../kube/informer.js';
import { SharedInformers } from '../kube/shared-informers.js';
import { NODE_POOL_ANNOTATION } from './hypershift/node-pool.js';
import { type Machine, machinesOf } from './provider.js';
import { providerOf } from './registry.js';

const IDLE_MS = 10 * 60_000;

/** All that is kept of a Machine: what could change the victims of a scale-down, as one string. */
interface Outline extends KubeObject {
  standing?: string;
}

export interface MachineView {
  outlines: KubeObject[];
  /** Returns a test for whether the Machines of these namespaces still stand as they do now. */
  mark(namespaces: readonly string[]): () => boolean;
}

/**
 * Tells when an earlier choice of victims is out of date, so that a repeated denial reads nothing. The watch opens
 * with the first scale-down, so it does not matter whether or when the Machine CRDs are installed.
 */
export class MachineChanges {
  private readonly informers = new SharedInformers<Outline>();
  private readonly counts = new Map<string | undefined, number>();

  constructor(private readonly client: KubeClient) {}

  async view(apiVersion: string): Promise<MachineView> {
    const use = (): Informer<Outline> =>
      this.informers.use(this.client, apiVersion, IDLE_MS, (client) => this.watch(client, apiVersion));
    const informer = use();
    await informer.start();
    const total = (namespaces: readonly string[]): number =>
      namespaces.reduce((sum, namespace) => sum + (this.counts.get(namespace) ?? 0), 0);
    return {
      get outlines() {
        if (informer.error) throw informer.error;
        return informer.values();
      },
      mark: (namespaces) => {
        const then = total(namespaces);
        return () => use() === informer && !informer.error && total(namespaces) === then;
      },
    };
  }

  private watch(client: KubeClient, apiVersion: string): Informer<Outline> {
    const provider = providerOf(apiVersion);
    const trim = (machine: Machine): Outline => {
      const { name, namespace, uid, resourceVersion, creationTimestamp, annotations = {} } = machine.metadata;
      const nodePool = annotations[NODE_POOL_ANNOTATION];
      return {
        metadata: {
          ...{ name, namespace, uid, resourceVersion, creationTimestamp },
          annotations: nodePool ? { [NODE_POOL_ANNOTATION]: nodePool } : undefined,
        },
        standing: JSON.stringify([
          isTerminating(machine),
          controllerOf(machine)?.uid,
          annotations[provider.pinAnnotation],
          Object.keys(annotations).filter((key) => key.startsWith('draingate.io/')),
          provider.urgency(machine),
          provider.passOf(machine)?.reason,
          machine.status?.nodeRef?.name,
        ]),
      };
    };
    const informer = new Informer<Outline>(client, machinesOf(apiVersion), { trim });
    informer.subscribe((current, previous) => {
      const namespace = (current ?? previous)?.metadata.namespace;
      if (current?.standing !== previous?.standing) this.counts.set(namespace, (this.counts.get(namespace) ?? 0) + 1);
    });
    return informer;
  }
}
