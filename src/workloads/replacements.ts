import type { LabelSelector } from '../api/selector.js';
import type { KubeClient } from '../kube/client.js';
import { childOf } from '../kube/clock.js';
import { Informer } from '../kube/informer.js';
import { type Pod, PODS } from '../kube/resources.js';
import { isFinished, isServing, trimPod } from '../kube/pods.js';
import { HASH_LABEL } from './surge.js';
import { type WorkloadRef, workloadRefOf } from './workload.js';

interface Watch {
  informer: Informer<Pod>;
  podsOf: (key: string) => Pod[];
  life: AbortController;
}

/** For one drain: watches the pods of the ReplicaSets that it is surging. Those that begin together share one watch. */
export class Replacements {
  /** By workload key. */
  private readonly watches = new Map<string, Watch>();
  private readonly news = new Set<string | undefined>();

  constructor(
    private readonly client: KubeClient,
    /** Called when a pod has turned Ready. */
    private readonly wake: () => void,
  ) {}

  /** Watches these workloads from now on, and closes each watch that has none of them. */
  keepFor(refs: readonly WorkloadRef[]): void {
    const inUse = new Set(refs.map(({ key }) => this.watches.get(key)));
    for (const [key, watch] of this.watches) {
      if (inUse.has(watch)) continue;
      watch.life.abort();
      this.watches.delete(key);
    }
    const added = refs.filter(({ key }) => !this.watches.has(key));
    if (added.length === 0) return;
    const watch = this.open(added);
    for (const { key } of added) this.watches.set(key, watch);
  }

  /** Nothing unless a watch is keeping them current. */
  podsOf(ref: WorkloadRef): Pod[] | undefined {
    return this.isWatched(ref) ? this.watches.get(ref.key)?.podsOf(ref.key) : undefined;
  }

  isWatched({ key }: WorkloadRef): boolean {
    return this.watches.get(key)?.informer.isCurrent === true;
  }

  /** Whether one of its pods has turned Ready since the last call. */
  takeNews({ key }: WorkloadRef): boolean {
    return this.news.delete(key);
  }

  private open(refs: readonly WorkloadRef[]): Watch {
    const [namespace, ...others] = new Set(refs.map((ref) => ref.namespace));
    const values = [...new Set(refs.flatMap(({ hash }) => hash ?? []))];
    const labelSelector: LabelSelector = { matchExpressions: [{ key: HASH_LABEL, operator: 'In', values }] };
    const life = childOf(this.client.signal);
    const scope = { namespace: others.length === 0 ? namespace : undefined, labelSelector };
    const informer = new Informer(this.client.until(life.signal), PODS, { ...scope, trim: trimPod });
    const podsOf = informer.index((pod) => (isFinished(pod) ? undefined : workloadRefOf(pod)?.key));
    informer.subscribe((current, previous) => {
      if (!current || !isServing(current) || (previous && isServing(previous))) return;
      this.news.add(workloadRefOf(current)?.key);
      this.wake();
    });
    void informer.start();
    return { informer, podsOf, life };
  }
}
