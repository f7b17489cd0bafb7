import { blocked, type Blocker } from '../../api/blocker.js';
import { controllerOf, isTerminating } from '../../api/object.js';
import { messageOf } from '../../api/text.js';
import { instant } from '../../api/time.js';
import type { KubeClient } from '../../kube/client.js';
import type { Budget, Pod } from '../../kube/resources.js';
import { subjectOf } from './pods.js';
import { isReplaced, mightSurge, needsSurge, release, releaseOf, restore } from './surge.js';

const GIVE_UP_MS = 5 * 60_000;
const POLL_MS = 500;

type Stage = 'undecided' | 'waiting' | 'cleared' | 'given up';

interface Surge {
  stage: Stage;
  busy: boolean;
  dueAt: number;
  error?: string;
  /** It is never given up. */
  required?: boolean;
}

export interface ReplacementsDeps {
  client: KubeClient;
  budgets: () => Promise<readonly Budget[]>;
  /** Called when a surge has moved on. */
  wake: () => void;
  /** Puts the pod on the Drain before it is changed, so that an undo can find a write that lands late. */
  record: (pod: Pod) => Promise<void>;
}

function isOver(surge: Surge | undefined): boolean {
  return surge?.stage === 'cleared' || surge?.stage === 'given up';
}

/** The surges of one drain: decides, pod by pod, whether an eviction must wait for a replacement, and starts it. */
export class Replacements {
  private readonly surges = new Map<string, Surge>();
  /** For each ReplicaSet, the one pod that is being replaced. */
  private readonly replacing = new Map<string, string>();

  constructor(private readonly deps: ReplacementsDeps) {}

  /** Whether the pod may be evicted now. If not, its surge is moved along. `pods` are all those of its node. */
  mayEvict(pod: Pod, enabled: boolean, pods: readonly Pod[]): boolean {
    const { uid, namespace } = pod.metadata;
    const released = releaseOf(pod);
    const surge = this.surges.get(uid) ?? { stage: 'undecided', busy: false, dueAt: 0 };
    if (isOver(surge)) return true;
    if (surge.busy) return false;
    if (!released && !(enabled && mightSurge(pod))) {
      this.surges.delete(uid);
      return true;
    }
    this.surges.set(uid, surge);
    const set = `${namespace}/${released?.replicaSet ?? controllerOf(pod)?.name}`;
    const ahead = pods.find(({ metadata }) => metadata.uid === this.replacing.get(set) && metadata.uid !== uid);
    if (!released && ahead && this.isBeingReplaced(ahead)) {
      if (releaseOf(ahead)) surge.stage = 'waiting';
    } else if (surge.dueAt <= this.deps.client.clock.monotonic()) {
      this.replacing.set(set, uid);
      void this.advance(surge, pod, pods);
    }
    return false;
  }

  /** The same for a pod that must not go without a replacement, however long that takes. */
  isReplaced(pod: Pod, pods: readonly Pod[]): boolean {
    const mayEvict = this.mayEvict(pod, true, pods);
    const surge = this.surges.get(pod.metadata.uid);
    if (surge) surge.required = true;
    return mayEvict && surge?.stage === 'cleared' && releaseOf(pod) !== undefined;
  }

  /** A budget has refused the pod, so what cleared it may no longer be true. */
  reconsider({ metadata }: Pod): void {
    if (this.surges.get(metadata.uid)?.stage === 'cleared') this.surges.delete(metadata.uid);
  }

  blockerOf(pod: Pod): Blocker | undefined {
    const { stage, error } = this.surges.get(pod.metadata.uid) ?? {};
    if (stage !== 'waiting') return undefined;
    const message = error
      ? `Its replacement could not be started, and that is retried: ${error}.`
      : 'Its replacement must be Ready first. If that takes long, check that the new pod can be scheduled.';
    return blocked(subjectOf(pod), 'Surging', message);
  }

  private isBeingReplaced(pod: Pod): boolean {
    const surge = this.surges.get(pod.metadata.uid);
    return !isTerminating(pod) && (releaseOf(pod) !== undefined || (surge !== undefined && !isOver(surge)));
  }

  private async advance(surge: Surge, pod: Pod, pods: readonly Pod[]): Promise<void> {
    surge.busy = true;
    try {
      surge.stage = await this.nextStage(surge, pod, pods);
      surge.error = undefined;
    } catch (error) {
      surge.stage = 'waiting';
      surge.error = messageOf(error);
    }
    surge.busy = false;
    surge.dueAt = this.deps.client.clock.monotonic() + POLL_MS;
    this.deps.wake();
  }

  private async nextStage(surge: Surge, pod: Pod, pods: readonly Pod[]): Promise<Stage> {
    const { client, budgets } = this.deps;
    const released = releaseOf(pod);
    if (released) {
      if (await isReplaced(client, pod, released)) return 'cleared';
      if (surge.required || client.clock.now() - instant(released.time) < GIVE_UP_MS) return 'waiting';
      await restore(client, pod);
      return 'given up';
    }
    const set = await needsSurge(client, pod, await budgets(), pods);
    if (!set) return 'cleared';
    await this.deps.record(pod);
    await release(client, pod, set);
    return 'waiting';
  }
}
