import type { DrainStatus } from '../../api/drain.js';
import type { ClusterRef, Target } from '../../api/target.js';
import { type MergePatch, type PatchFor, retryConflicts } from '../../kube/client.js';
import type { Clusters } from '../../kube/clusters.js';
import { leavingTaintPatch } from '../../kube/leaving-taint.js';
import { patchVictim } from '../../kube/patch-victim.js';
import { type Node, NODES } from '../../kube/resources.js';
import { autoscalerMarkPatch } from '../../providers/autoscalers.js';
import type { ClusterWatches } from './watches.js';

/** Reads and writes the Nodes of every cluster. Each reply also updates the cache of that cluster's watch. */
export class ClusterNodes {
  constructor(
    private readonly clusters: Clusters,
    private readonly watches: ClusterWatches,
  ) {}

  all(cluster: ClusterRef | undefined): Promise<Node[]> {
    return this.watches.nodes(cluster).syncedValues();
  }

  /** Nothing if that very Node is gone. The cache may answer. */
  async find(target: Target, uid: string): Promise<Node | undefined> {
    const node = await this.ofDrain(target, { uid }, false);
    return node?.metadata.uid === uid ? node : undefined;
  }

  /** A cache can lag. So a Node that is missing from it, or has another UID there than the status says, is read live. */
  async ofDrain(target: Target, { uid, lastRequest, goneTime }: DrainStatus, live: boolean): Promise<Node | undefined> {
    const nodes = this.watches.nodes(target.cluster);
    await nodes.start();
    const expected = [uid, lastRequest?.uid].filter((each) => each !== undefined);
    if (!live && !nodes.error) {
      const cached = nodes.get(target.name);
      if (cached && expected.every((each) => each === cached.metadata.uid)) return cached;
      // Once the Node is known to be gone, the question is whether a new one has taken its name.
      const wasJustDeleted = uid !== undefined && !goneTime && expected.every((each) => nodes.sawDeletionOf(each));
      if (!cached && wasJustDeleted) return undefined;
    }
    const node = await this.read(target);
    // The limits of the queue are counted from the cache.
    if (node && !nodes.synced) throw nodes.error ?? new Error('the nodes cannot be listed');
    return node;
  }

  async read({ cluster, name }: Target): Promise<Node | undefined> {
    const node = await this.clusters.client(cluster).get(NODES, { name });
    return node && (this.watches.openNodes(cluster)?.upsert(node) ?? node);
  }

  /** Fails with 409 if the Node has changed. */
  async patch({ cluster }: Target, node: Node, patch: MergePatch, signal?: AbortSignal): Promise<Node> {
    const client = this.clusters.client(cluster);
    const patched = await patchVictim(signal ? client.until(signal) : client, 'Node', NODES, node, patch);
    return this.watches.openNodes(cluster)?.upsert(patched) ?? patched;
  }

  /** Like the client's `update`. The first try goes by `known`, if the caller has it. */
  update(target: Target, patchFor: PatchFor<Node>, known?: Node, signal?: AbortSignal): Promise<Node | undefined> {
    return retryConflicts(async (isFirstTry) => {
      const node = (isFirstTry && known) || (await this.read(target));
      const patch = node && patchFor(node);
      return patch ? this.patch(target, node, patch, signal) : node;
    });
  }

  setAutoscalerMark(target: Target, reason: string | null): Promise<Node | undefined> {
    return this.update(target, (node) => autoscalerMarkPatch(node, reason));
  }

  /** Changes nothing if the Node has been replaced. */
  async setLeavingTaint(cluster: ClusterRef | undefined, known: Node, isWanted: boolean): Promise<void> {
    const { name, uid } = known.metadata;
    const patchFor: PatchFor<Node> = (node) => node.metadata.uid === uid && leavingTaintPatch(node, cluster, isWanted);
    await this.update({ kind: 'Node', name, cluster }, patchFor, known);
  }
}
