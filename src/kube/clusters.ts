import type { KubeConfig } from '@kubernetes/client-node';
import { LRUCache } from 'lru-cache';
import { blocked, BlockedError } from '../api/blocker.js';
import { getOrInsert } from '../api/map.js';
import type { ClusterRef } from '../api/target.js';
import { messageOf } from '../api/text.js';
import { KubeClient } from './client.js';
import type { Clock } from './clock.js';
import { parseUntrustedKubeconfig, seenFromOutside } from './kubeconfig.js';
import type { Secrets } from './secrets.js';
import type { Call, Query, Reply, Transport, WatchEvent } from './transport.js';

export type Connect = (config: KubeConfig) => Transport;

const REREAD_SECRET_MS = 30_000;

/** The connection to a workload cluster. It follows the kubeconfig Secret through rotations, and explains every failure. */
class RemoteTransport implements Transport {
  private known?: { text: string; transport: Transport; readAt: number };

  constructor(
    private readonly cluster: ClusterRef,
    private readonly secrets: Secrets,
    private readonly connect: Connect,
    private readonly clock: Clock,
  ) {}

  private get secret(): { kind: string; namespace: string; name: string } {
    return { kind: 'Secret', namespace: this.cluster.namespace, name: `${this.cluster.name}-kubeconfig` };
  }

  private async current(): Promise<Transport> {
    if (this.known && this.clock.monotonic() - this.known.readAt < REREAD_SECRET_MS) return this.known.transport;
    const [text = ''] = await this.secrets.read(this.secret.namespace, this.secret.name, ['value']);
    try {
      const open = (): Transport =>
        this.connect(seenFromOutside(parseUntrustedKubeconfig(text), this.cluster.namespace));
      const transport = this.known?.text === text ? this.known.transport : open();
      this.known = { text, transport, readAt: this.clock.monotonic() };
      return transport;
    } catch (error) {
      const message = `The kubeconfig is refused: ${messageOf(error)}. Store one with inline credentials.`;
      throw new BlockedError(blocked(this.secret, 'KubeconfigUnsafe', message));
    }
  }

  private async attempt(transport: Transport, call: Call, signal: AbortSignal): Promise<Reply | BlockedError> {
    try {
      const reply = await transport.send(call, signal);
      if (reply.status !== 401) return reply;
      const message =
        'The cluster rejects these credentials. Rotate the kubeconfig: draingate reads it again by itself.';
      return new BlockedError(blocked(this.secret, 'CredentialsRejected', message));
    } catch (error) {
      signal.throwIfAborted();
      // Only the code: an error about a malformed header or URL would quote the credential in it.
      const cause = (error as { code?: string }).code ?? 'no usable reply';
      const message = `Its API server cannot be reached (${cause}). Restore it, or break glass on the Machine.`;
      return new BlockedError(blocked({ kind: 'Cluster', ...this.cluster }, 'Unreachable', message));
    }
  }

  async send(call: Call, signal: AbortSignal): Promise<Reply> {
    const transport = await this.current();
    let result = await this.attempt(transport, call, signal);
    if (result instanceof BlockedError) {
      if (this.known) this.known.readAt = -Infinity;
      const rotated = await this.current();
      if (rotated !== transport) result = await this.attempt(rotated, call, signal);
    }
    if (result instanceof BlockedError) throw result;
    return result;
  }

  async watch(path: string, query: Query, onEvent: (event: WatchEvent) => void, signal: AbortSignal): Promise<void> {
    return (await this.current()).watch(path, query, onEvent, signal);
  }
}

export function clusterKey(cluster: ClusterRef | undefined): string {
  return cluster ? `${cluster.namespace}/${cluster.name}` : '';
}

const MAX_REMEMBERED_CLUSTERS = 1000;

/** This cluster, and the workload clusters whose Machines live in it. */
export class Clusters {
  private readonly remote = new LRUCache<string, KubeClient>({ max: MAX_REMEMBERED_CLUSTERS });

  constructor(
    readonly local: KubeClient,
    private readonly secrets: Secrets,
    private readonly connect: Connect,
  ) {}

  client(cluster: ClusterRef | undefined): KubeClient {
    if (!cluster) return this.local;
    const { clock, signal } = this.local;
    const open = (): KubeClient =>
      new KubeClient(new RemoteTransport(cluster, this.secrets, this.connect, clock), clock, signal).limited();
    return getOrInsert(this.remote, clusterKey(cluster), open);
  }
}
