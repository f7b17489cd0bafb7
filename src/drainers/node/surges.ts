import { blocked, type Blocker } from '../../api/blocker.js';
import { isTerminating } from '../../api/object.js';
import { messageOf } from '../../api/text.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import { pause } from '../../kube/clock.js';
import type { Pod } from '../../kube/resources.js';
import { subjectOf } from '../../kube/pods.js';
import { canSurge, release, releaseOf, restore } from '../../workloads/surge.js';
import { readDeployments } from '../../workloads/read.js';
import { serviceOf, type Workload } from '../../workloads/workload.js';

const AFTER_ERROR_MS = 1000;

export interface SurgesDeps {
  client: KubeClient;
  /** Puts the pods on the Drain before they are changed, so that an undo can find a write that lands late. */
  record: (pods: readonly Pod[]) => Promise<void>;
  /** Takes in the pod as a write has left it, since the watch may show that later. */
  changed: (pod: Pod) => void;
  /** Called for a pod that is not being surged after all. */
  calledOff: (pod: Pod) => void;
  wake: () => void;
}

/** The surges of one drain. verdict.ts says which pods need one, and when it has done its work. */
export class Surges {
  /** The UIDs of the pods that are being released or restored. */
  private readonly busy = new Set<string>();
  private readonly impossible = new Set<string>();
  /** By pod UID. */
  private readonly availableBefore = new Map<string, number>();
  private readonly errors = new Map<string, string>();

  constructor(private readonly deps: SurgesDeps) {}

  isBusy({ metadata }: Pod): boolean {
    return this.busy.has(metadata.uid);
  }

  isImpossible({ metadata }: Pod): boolean {
    return this.impossible.has(metadata.uid);
  }

  /** A coordinator that has taken over does not know. */
  availableBeforeSurgeOf({ metadata }: Pod): number | undefined {
    return this.availableBefore.get(metadata.uid);
  }

  isUnderWay(pod: Pod): boolean {
    return this.isBusy(pod) || (releaseOf(pod) !== undefined && !isTerminating(pod));
  }

  /** The keys of the workloads that have a surge under way among these pods. */
  workloadsAmong(pods: readonly Pod[]): Set<string | undefined> {
    return new Set(pods.filter((pod) => this.isUnderWay(pod)).map((pod) => serviceOf(pod)?.key));
  }

  errorOf(pod: Pod): Blocker | undefined {
    const error = this.errors.get(pod.metadata.uid);
    if (error === undefined) return undefined;
    return blocked(subjectOf(pod), 'Surging', `Its replacement could not be started, and that is retried: ${error}.`);
  }

  /** Releases the pods whose Deployments allow it, together and in the background. */
  start(surges: ReadonlyMap<Pod, Workload>): void {
    const { client, record } = this.deps;
    const approval = (async (): Promise<Pod[]> => {
      const deploymentOf = await readDeployments(client, [...surges.values()]);
      const answers = [...surges].map(async ([pod, workload]) =>
        (await canSurge(client, pod, deploymentOf(workload))) ? [pod] : [],
      );
      const approved = (await Promise.all(answers)).flat();
      if (approved.length > 0) await record(approved);
      return approved;
    })();
    for (const [pod, { replicas }] of surges) {
      const { uid } = pod.metadata;
      this.availableBefore.set(uid, replicas.filter((each) => each.available || each.uid === uid).length);
      void this.change(pod, async () => {
        if ((await approval).includes(pod)) return release(client, pod);
        this.impossible.add(uid);
        return pod;
      });
    }
  }

  /** Gives the pod back to its ReplicaSet, for good. */
  giveUp(pod: Pod): void {
    this.impossible.add(pod.metadata.uid);
    void this.change(pod, () => restore(this.deps.client, pod));
  }

  private async change(pod: Pod, write: () => Promise<Pod | undefined>): Promise<void> {
    const { client, changed, calledOff, wake } = this.deps;
    const { uid } = pod.metadata;
    let result: Pod | undefined;
    this.busy.add(uid);
    try {
      result = await write();
      if (result) changed(result);
      this.errors.delete(uid);
    } catch (error) {
      // After a conflict the watch is about to bring the newer pod.
      const isConflict = hasStatus(error, 409);
      if (!isConflict) this.errors.set(uid, messageOf(error));
      await pause(client.clock, isConflict ? AFTER_ERROR_MS / 10 : AFTER_ERROR_MS, client.signal);
    }
    if (!releaseOf(result ?? pod)) calledOff(pod);
    this.busy.delete(uid);
    wake();
  }
}
