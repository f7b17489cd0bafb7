import { type Blocker, blockerFor } from '../../api/blocker.js';
import { isTerminating } from '../../api/object.js';
import { summarizeWarnings, type Warning } from '../../api/warning.js';
import type { KubeClient } from '../../kube/client.js';
import type { Pod } from '../../kube/resources.js';
import type { Job } from '../drainer.js';
import { subjectOf } from './pods.js';
import type { ClusterRoom, DrainingNode, RoomOptions, RoomVerdict } from './room/cluster-room.js';
import { lastChanceOf } from './terms.js';
import { warningsOf } from './warnings.js';

/** Where the check can only warn, a drain waits no longer than this for it. A thousand full nodes take seconds to read. */
const WAIT_FOR_WARNINGS_MS = 10_000;
const AFTER_ERROR_MS = 2000;

export interface HarmCheckDeps {
  client: KubeClient;
  job: Job;
  room: ClusterRoom;
  options: () => RoomOptions;
  /** Called when a check has ended. */
  wake: () => void;
}

/** `SurgeFirst`: only once a replacement is ready. `LastChance`: now, since the node is about to go whatever is on it. */
export type Clearance = 'Cleared' | 'Held' | 'SurgeFirst' | 'LastChance';

/** For one drain: finds out in the background what each eviction would harm, and keeps the Drain's warnings. */
export class HarmCheck {
  readonly node: DrainingNode;
  private pods: readonly Pod[] = [];
  /** By pod UID: the warnings that do not depend on room. */
  private readonly ownWarnings = new Map<string, Warning[]>();
  /** By pod UID and reason. */
  private readonly issued: Map<string, Warning>;
  private running?: { since: number };
  private last?: { options: string; error?: unknown; repeatAt: number };

  constructor(private readonly deps: HarmCheckDeps) {
    const { spec, status } = deps.job.drain();
    this.node = { name: spec.target.name, pods: () => this.pods, verdicts: new Map() };
    this.issued = new Map(status?.warnings?.map((warning) => [`${warning.uid} ${warning.reason}`, warning]));
  }

  /** Takes the pods that are to be evicted or are terminating, before each pass. */
  update(pods: readonly Pod[]): void {
    this.pods = pods;
    if (this.running) return;
    const waiting = pods.filter((pod) => !isTerminating(pod));
    const isDue = this.deps.client.clock.monotonic() >= (this.last?.repeatAt ?? 0);
    // A pod that landed while the last check waited for its turn has had only the room's half of it.
    const hasNewPod = waiting.some(
      ({ metadata: { uid } }) => !this.node.verdicts.has(uid) || !this.ownWarnings.has(uid),
    );
    const isOutdated = this.last?.options !== JSON.stringify(this.deps.options()) || (this.canHold() && isDue);
    if (waiting.length > 0 && (this.last?.error ? isDue : hasNewPod || isOutdated)) void this.check(waiting);
  }

  clearanceOf(pod: Pod): Clearance {
    const { client, job } = this.deps;
    const verdict = this.verdictOn(pod);
    if (verdict && !verdict.blocker) return 'Cleared';
    if (verdict?.blocker?.reason !== 'NodeBound' && client.clock.now() >= lastChanceOf(pod, job.terms()))
      return 'LastChance';
    return verdict?.surge ? 'SurgeFirst' : 'Held';
  }

  blockerOf(pod: Pod): Blocker | undefined {
    return this.clearanceOf(pod) === 'LastChance' ? undefined : this.verdictOn(pod)?.blocker;
  }

  /** Puts the warnings of pods that are being evicted on the Drain. A pod that was surged first loses nothing. */
  warnOf(pods: readonly Pod[]): void {
    const before = this.issued.size;
    for (const pod of pods) {
      const { uid } = pod.metadata;
      const ofRoom = this.clearanceOf(pod) === 'SurgeFirst' ? undefined : this.node.verdicts.get(uid)?.warning;
      for (const warning of [...(ofRoom ? [ofRoom] : []), ...(this.ownWarnings.get(uid) ?? [])]) {
        this.issued.set(`${uid} ${warning.reason}`, warning);
      }
    }
    if (this.issued.size > before) this.deps.job.note(summarizeWarnings([...this.issued.values()]));
  }

  private canHold(): boolean {
    const { noRoom, nodeBoundPods } = this.deps.options();
    return noRoom === 'Pace' || nodeBoundPods === 'Block';
  }

  /** Nothing while the pod has yet to be checked. */
  private verdictOn(pod: Pod): RoomVerdict | undefined {
    const { error } = this.last ?? {};
    const known = this.ownWarnings.has(pod.metadata.uid) ? this.node.verdicts.get(pod.metadata.uid) : undefined;
    if (this.canHold()) return error ? { blocker: { ...blockerFor(error, subjectOf(pod)), ...subjectOf(pod) } } : known;
    const waitedMs = this.deps.client.clock.monotonic() - (this.running?.since ?? Infinity);
    return known ?? (error || waitedMs > WAIT_FOR_WARNINGS_MS ? {} : undefined);
  }

  private async check(pods: readonly Pod[]): Promise<void> {
    const { client, room, wake } = this.deps;
    const options = this.deps.options();
    const key = JSON.stringify(options);
    if (this.last?.options !== key) this.node.verdicts.clear();
    this.running = { since: client.clock.monotonic() };
    try {
      const unread = pods.filter(({ metadata }) => !this.ownWarnings.has(metadata.uid));
      await Promise.all([
        room.check(this.node, options),
        ...unread.map(async (pod) => this.ownWarnings.set(pod.metadata.uid, await warningsOf(client, pod))),
      ]);
      this.last = { options: key, repeatAt: room.freshUntil };
      if (!this.canHold()) this.warnOf(pods);
    } catch (error) {
      this.last = { options: key, error, repeatAt: client.clock.monotonic() + AFTER_ERROR_MS };
    }
    this.running = undefined;
    wake();
  }
}
