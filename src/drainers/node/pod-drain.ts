import type { Blocker } from '../../api/blocker.js';
import { Notifier } from '../../kube/clock.js';
import type { Pod } from '../../kube/resources.js';
import { AvailabilityGuard } from './availability/guard.js';
import { type ClassifiedPod, classify, type ClassifyOptions, isMoving } from './classify.js';
import type { Evacuation } from './evacuation.js';
import { Evictor } from './evictor.js';

/** Takes one pod off the node, unless it is one that stays. */
export class PodDrain {
  readonly evictor: Evictor;
  /** Whether the pods that must leave before this one have gone. It is false for a pod that stays or has gone. */
  isItsTurn = false;
  isGone = false;
  private readonly availability: AvailabilityGuard;
  private readonly changed: Notifier;
  private options?: ClassifyOptions;
  /** Missing until the evacuation has seen the pod, and once the pod has gone. */
  private classified?: ClassifiedPod;
  /** Names the pods that must leave first. */
  private waitsFor?: string;

  constructor(
    private readonly evacuation: Evacuation,
    /** As last seen. */
    public pod: Pod,
  ) {
    this.changed = new Notifier(evacuation.client.clock);
    this.evictor = new Evictor(evacuation, this);
    this.availability = new AvailabilityGuard(evacuation, this);
  }

  /** Ends when the pod has gone, or with the evacuation. */
  async run(): Promise<void> {
    const { client, deps } = this.evacuation;
    while (!this.isGone && !client.signal.aborted) {
      if (await this.prepare()) await deps.slots.use(this.evictor.isRetry, () => this.evict());
      await this.changed.wait(this.evictor.dueInMs, client.signal);
    }
  }

  /** A pod goes when it is its turn, its workload can spare it, any notice has run out, and any back-off has ended. */
  private async prepare(): Promise<boolean> {
    if (!this.isToBeEvicted) {
      this.availability.standBy();
      return false;
    }
    if (!(await this.availability.prepare())) return false;
    if (!(await this.evacuation.notices.give(this.pod))) return false;
    return this.evictor.isDue;
  }

  /** The wait for the slot may have been long, so each condition is checked once more, with no await before the call. */
  private async evict(): Promise<void> {
    const { availability, evictor, evacuation } = this;
    if (!this.isToBeEvicted || !evictor.isDue || evacuation.notices.isRunning(this.pod)) return;
    evacuation.client.signal.throwIfAborted();
    evacuation.assertCordoned();
    if (!availability.depart()) return;
    await evictor.call();
    if (evictor.foundPodGone) {
      this.podHasGone();
      evacuation.wake();
    } else if (!evictor.mayHaveEvicted) {
      availability.stay();
      evacuation.wakeWorkloadOf(this.pod);
    }
  }

  private get isToBeEvicted(): boolean {
    return this.isItsTurn && this.classified?.action === 'Evict' && !this.evictor.wasAccepted;
  }

  get isMoving(): boolean {
    return this.classified !== undefined && isMoving(this.classified);
  }

  /** Why the pod is still there. Nothing if it may stay. */
  get blocker(): Blocker | undefined {
    const { classified, evictor, evacuation } = this;
    if (classified?.action !== 'Evict') return classified?.action === 'Block' ? classified.blocker : undefined;
    // A sibling's retry makes this pod wait for the length of that call, which must not hide what refuses the pod itself.
    const isOwnReplyFirst = evictor.wasAccepted || (evacuation.deps.slots.inUse > 0 && evictor.refusedForMs > 0);
    const waiting = evacuation.notices.blockerOf(this.pod) ?? this.availability.blocker;
    return waiting && !isOwnReplyFirst ? waiting : evictor.blocker(this.waitsFor);
  }

  wake(): void {
    this.changed.notify();
  }

  /** Takes in a change of the pod. */
  update(pod: Pod): void {
    this.pod = pod;
    if (this.options) this.classifyBy(this.options);
    this.wake();
  }

  /** The options also serve for the pod's later changes. */
  classifyBy(options: ClassifyOptions): ClassifiedPod | undefined {
    if (this.isGone) return undefined;
    this.options = options;
    this.classified = classify(this.pod, options, this.evacuation.client.clock.now());
    if (this.classified.action === 'Leave') this.isItsTurn = false;
    return this.classified;
  }

  setTurn(waitsFor: string | undefined): void {
    this.waitsFor = waitsFor;
    this.isItsTurn = waitsFor === undefined && !this.isGone;
    this.wake();
  }

  podHasGone(): void {
    this.isGone = true;
    this.isItsTurn = false;
    this.classified = undefined;
    this.stop();
    this.wake();
  }

  stop(): void {
    this.availability.close(this.isGone || this.evictor.mayHaveEvicted);
  }
}
