import { contentOf } from '../api/reservation.js';
import { selectorText } from '../api/selector.js';
import type { ClusterRef } from '../api/target.js';
import { trimNode } from '../kube/nodes.js';
import { retryConflicts } from '../kube/client.js';
import { childOf } from '../kube/clock.js';
import { clusterKey, type Clusters } from '../kube/clusters.js';
import { type Node, NODES } from '../kube/resources.js';
import { judge, type Step } from './first-step.js';
import { countsNodes } from './limits.js';
import type { ReservationStore } from './store.js';
import type { Refusal } from './why-refused.js';

interface Waiting {
  step: Step;
  /** Its answer must not rest on a cache alone. */
  needsProof: boolean;
  resolve: (refusal: Refusal | undefined) => void;
  reject: (error: unknown) => void;
}

/**
 * Judges requests against the stored reservations, and stores theirs in the same guarded write. Requests that come
 * together share the reads and the write, so that they do not conflict with each other.
 */
export class Reserver {
  /** By cluster, so that one which does not answer holds up no other. */
  private readonly waiting = new Map<string, Waiting[]>();

  constructor(
    private readonly store: ReservationStore,
    private readonly clusters: Clusters,
  ) {}

  judge(step: Step, needsProof: boolean): Promise<Refusal | undefined> {
    const cluster = step.candidates[0]?.victim.target.cluster;
    return new Promise((resolve, reject) => {
      const queue = this.waiting.get(clusterKey(cluster)) ?? [];
      queue.push({ step, needsProof, resolve, reject });
      if (!this.waiting.has(clusterKey(cluster))) void this.work(cluster, queue);
    });
  }

  private async work(cluster: ClusterRef | undefined, queue: Waiting[]): Promise<void> {
    this.waiting.set(clusterKey(cluster), queue);
    while (queue.length > 0) {
      const batch = queue.splice(0);
      let tries = 0;
      await retryConflicts(() => this.settle(cluster, batch, tries++ > 0)).catch((error: unknown) => {
        for (const { reject } of batch) reject(error);
      });
    }
    this.waiting.delete(clusterKey(cluster));
  }

  private async settle(cluster: ClusterRef | undefined, batch: readonly Waiting[], live: boolean): Promise<void> {
    const stored = live ? await this.store.read() : this.store.cached();
    let nodes: Promise<Node[]> | undefined;
    const listNodes = (): Promise<Node[]> =>
      (nodes ??= this.listNodes(
        cluster,
        batch.map(({ step }) => step),
      ));
    let content = contentOf(stored);
    const answers: (() => void)[] = [];
    let needsProof = false;
    for (const { step, resolve, reject, ...waiting } of batch) {
      try {
        const { refusal, ...next } = await judge(step, content, listNodes);
        content = next.content;
        // A refusal for local data does not rest on the reservations.
        needsProof ||= refusal ? refusal.reason !== 'LocalData' : waiting.needsProof;
        answers.push(() => resolve(refusal));
      } catch (error) {
        answers.push(() => reject(error));
      }
    }
    // A write that succeeds shows that the cache was current.
    const wrote = await this.store.write(stored, content);
    if (needsProof && !wrote && !live) return this.settle(cluster, batch, true);
    for (const answer of answers) answer();
  }

  /** One list serves every rule and every request, and stops when the last of those has been given up. */
  private async listNodes(cluster: ClusterRef | undefined, steps: readonly Step[]): Promise<Node[]> {
    const rules = steps.flatMap(({ policy }) => policy.removalRules).filter(countsNodes);
    const [selector, ...others] = new Set(rules.map(({ nodeSelector = {} }) => selectorText(nodeSelector)));
    const labelSelector = (others.length === 0 && selector) || undefined;
    const client = this.clusters.client(cluster);
    const life = childOf(client.signal);
    const abortIfUnwanted = (): void => {
      if (steps.every(({ signal }) => signal.aborted)) life.abort();
    };
    for (const { signal } of steps) signal.addEventListener('abort', abortIfUnwanted);
    abortIfUnwanted();
    try {
      return (await client.until(life.signal).list(NODES, { labelSelector }, trimNode)).items;
    } finally {
      life.abort();
    }
  }
}
