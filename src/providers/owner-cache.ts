import { isDeepStrictEqual } from 'node:util';
import type { KubeClient, Ref } from '../kube/client.js';
import { Informer } from '../kube/informer.js';
import { resource } from '../kube/resources.js';
import { SharedInformers } from '../kube/shared-informers.js';
import { IDLE_MS } from './machine-cache.js';
import type { Owner } from './provider.js';

/** Keeps what says which Machines an owner wants. */
function trimOwner({ metadata, spec = {} }: Owner): Owner {
  const { name, namespace, uid, resourceVersion, creationTimestamp, deletionTimestamp, finalizers } = metadata;
  const { replicas, deletePolicy, deletion, paused } = spec;
  return {
    metadata: { name, namespace, uid, resourceVersion, creationTimestamp, deletionTimestamp, finalizers },
    spec: { replicas, deletePolicy, deletion, paused },
  };
}

function withoutVersion(owner: Owner | undefined): unknown {
  return owner && { ...owner, metadata: { ...owner.metadata, resourceVersion: undefined } };
}

/** A replica's cache of MachineSets or of Clusters, for each API version. A watch opens on first use. */
export class OwnerCache {
  private readonly informers = new SharedInformers<Owner>();

  constructor(
    private readonly client: KubeClient,
    private readonly plural: 'machinesets' | 'clusters',
  ) {}

  /** Only a live read may say that it is gone, or that it has another UID than the one asked for. */
  async get(apiVersion: string, ref: Ref & { uid?: string }, live: boolean): Promise<Owner | undefined> {
    const owners = resource<Owner>(apiVersion, this.plural);
    const open = (client: KubeClient): Informer<Owner> => new Informer(client, owners, { trim: trimOwner });
    const informer = this.informers.use(this.client, apiVersion, IDLE_MS, open);
    const cached = live || informer.error ? undefined : informer.get(ref.name, ref.namespace);
    if (cached && (ref.uid ?? cached.metadata.uid) === cached.metadata.uid) return cached;
    const owner = await this.client.get(owners, ref);
    return owner && (ref.uid ?? owner.metadata.uid) === owner.metadata.uid ? informer.upsert(owner) : undefined;
  }

  /** Tells of each change to what is kept. */
  subscribe(listener: (owner: Owner) => void, until?: AbortSignal): void {
    this.informers.subscribe((current, previous) => {
      const owner = current ?? previous;
      if (owner && !isDeepStrictEqual(withoutVersion(current), withoutVersion(previous))) listener(owner);
    }, until);
  }
}
