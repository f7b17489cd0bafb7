import { isTerminating } from '../../../api/object.js';
import type { LabelSelector } from '../../../api/selector.js';
import { batched } from '../../../kube/batch.js';
import { childOf } from '../../../kube/clock.js';
import { Informer } from '../../../kube/informer.js';
import { isFinished, isServing, trimPod } from '../../../kube/pods.js';
import { type Pod, PODS } from '../../../kube/resources.js';
import { readSurgeCheck } from '../../../workloads/surge-check.js';
import { HASH_LABEL, release, releaseOf } from '../../../workloads/surge.js';
import { serviceOf, type Workload, type WorkloadRef } from '../../../workloads/workload.js';
import type { Evacuation } from '../evacuation.js';

interface Surge {
  pod: Pod;
  workload: Workload;
}

/** A watch on the pods of the ReplicaSets that have these keys. */
interface Watch {
  keys: Set<string>;
  informer: Informer<Pod>;
  podsOf: (key: string) => Pod[];
  life: AbortController;
}

/** What the surges of one node share: the read of their Deployments, the write to the Drain, and the watch on their replacements. */
export class Surges {
  /** The keys of the workloads that have a pod being released at this moment. */
  private readonly releasing = new Set<string | undefined>();
  private readonly recorded: Set<string>;
  private watch?: Watch;
  private readonly approve: (surge: Surge) => Promise<Pod[]>;

  constructor(private readonly evacuation: Evacuation) {
    const { client, task } = evacuation;
    this.recorded = new Set(task.drain().status?.surgedPods);
    this.approve = batched(client, (surges) => this.approveAll(surges));
  }

  /** Returns the released pod, or nothing if its Deployment, its Services or its volumes allow no surge. */
  async release(pod: Pod, workload: Workload): Promise<Pod | undefined> {
    const { client, pods } = this.evacuation;
    this.releasing.add(workload.ref.key);
    try {
      const approved = await this.approve({ pod, workload });
      return approved.includes(pod) ? pods.upsert(await release(client, pod)) : undefined;
    } finally {
      this.releasing.delete(workload.ref.key);
    }
  }

  /** A node surges one pod of a workload at a time. */
  isUnderWayFor(pod: Pod): boolean {
    const key = serviceOf(pod)?.key;
    return this.releasing.has(key) || this.surgingPods().some((other) => serviceOf(other)?.key === key);
  }

  /** Has the watch cover every workload with a surge under way, and closes it when there is none. */
  watchReplacements(): void {
    const refs = this.surgingPods().flatMap((pod) => serviceOf(pod) ?? []);
    if (refs.length > 0 && refs.every(({ key }) => this.watch?.keys.has(key))) return;
    this.watch?.life.abort();
    this.watch = refs.length > 0 ? this.openWatch(refs) : undefined;
  }

  /** Only for a released pod: a watch that lags may keep it waiting for longer, but it shows no replacement that never was. */
  watchedSiblingsOf(pod: Pod): Pod[] | undefined {
    const { watch } = this;
    const key = releaseOf(pod) && serviceOf(pod)?.key;
    return key && watch?.keys.has(key) && !watch.informer.error ? watch.podsOf(key) : undefined;
  }

  private openWatch(refs: readonly WorkloadRef[]): Watch {
    const { client } = this.evacuation;
    const [namespace, ...others] = new Set(refs.map((ref) => ref.namespace));
    const values = [...new Set(refs.flatMap(({ hash }) => hash ?? []))];
    const labelSelector: LabelSelector = { matchExpressions: [{ key: HASH_LABEL, operator: 'In', values }] };
    const life = childOf(client.signal);
    const scope = { namespace: others.length === 0 ? namespace : undefined, labelSelector };
    const informer = new Informer(client.until(life.signal), PODS, { ...scope, trim: trimPod });
    const podsOf = informer.index((pod) => (isFinished(pod) ? undefined : serviceOf(pod)?.key));
    informer.subscribe((current) => {
      if (current && isServing(current)) this.evacuation.wakeWorkloadOf(current);
    });
    void informer.start();
    return { keys: new Set(refs.map(({ key }) => key)), informer, podsOf, life };
  }

  private surgingPods(): Pod[] {
    return this.evacuation
      .movingPods()
      .filter(
        (pod) => !isTerminating(pod) && (releaseOf(pod) !== undefined || this.releasing.has(serviceOf(pod)?.key)),
      );
  }

  /** Puts the pods on the Drain before they are changed, so that an undo can find a write that lands late. */
  private async approveAll(surges: readonly Surge[]): Promise<Pod[]> {
    const { client, task } = this.evacuation;
    this.watchReplacements();
    const workloads = surges.map(({ workload }) => workload);
    const canSurge = await readSurgeCheck(client, workloads);
    const answers = await Promise.all(surges.map(({ pod, workload }) => canSurge(pod, workload)));
    const approved = surges.filter((_, index) => answers[index]).map(({ pod }) => pod);
    for (const { metadata } of approved) this.recorded.add(metadata.uid);
    if (approved.length > 0) await task.record({ surgedPods: [...this.recorded] });
    return approved;
  }
}
