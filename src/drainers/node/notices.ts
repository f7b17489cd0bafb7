import { blocked, type Blocker, blockerFor } from '../../api/blocker.js';
import type { Notice } from '../../api/drain.js';
import { EVICTION_TIME_ANNOTATION, NOTICE_ANNOTATION, READY_TO_EVICT_ANNOTATION } from '../../api/names.js';
import { instant, parseDuration, toTheSecond, tryParseDuration } from '../../api/time.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import { pause } from '../../kube/clock.js';
import { patchVictim } from '../../kube/patch-victim.js';
import { type Pod, PODS } from '../../kube/resources.js';
import type { Job } from '../drainer.js';
import { subjectOf } from '../../kube/pods.js';
import { lastChanceOf } from './terms.js';

const RETRY_MS = 1000;

/** 0 if it asks for none. Infinity if what it asks for cannot be read, since too much notice does the lesser harm. */
export function askedNoticeMs({ metadata }: Pod): number {
  const text = metadata.annotations?.[NOTICE_ANNOTATION]?.trim();
  return text ? (tryParseDuration(text) ?? Infinity) : 0;
}

export interface NoticesDeps {
  client: KubeClient;
  job: Job;
  maxNotice: () => string;
  /** Called when pods have been told. */
  wake: () => void;
}

/**
 * Tells the pods that ask for it when they will be evicted, and holds them until then. The time that counts is the one
 * on the Drain, since a pod's owner can write its annotations.
 */
export class Notices {
  /** By pod UID. */
  private readonly times: Map<string, string>;
  private readonly errors = new Map<string, Blocker>();
  private busy = false;

  constructor(private readonly deps: NoticesDeps) {
    this.times = new Map(deps.job.drain().status?.notices?.map(({ uid, time }) => [uid, time]));
  }

  /** Takes the pods that nothing else holds. Returns those that may be evicted now, and gives notice to the others. */
  due(pods: readonly Pod[]): Pod[] {
    const untold = pods.filter((pod) => this.isHeld(pod) && !this.wasTold(pod));
    if (untold.length > 0 && !this.busy) void this.tell(untold);
    return pods.filter((pod) => !this.isHeld(pod));
  }

  blockerOf(pod: Pod): Blocker | undefined {
    const time = this.times.get(pod.metadata.uid);
    if (!time || !this.isHeld(pod)) return undefined;
    const message = `It asked for notice, and is evicted at ${time}, or once it is annotated ${READY_TO_EVICT_ANNOTATION}=${time}.`;
    return this.errors.get(pod.metadata.uid) ?? blocked(subjectOf(pod), 'Notice', message);
  }

  private wasTold({ metadata }: Pod): boolean {
    return (
      this.times.has(metadata.uid) && metadata.annotations?.[EVICTION_TIME_ANNOTATION] === this.times.get(metadata.uid)
    );
  }

  private isHeld(pod: Pod): boolean {
    if (askedNoticeMs(pod) === 0 || pod.status?.phase !== 'Running') return false;
    const now = this.deps.client.clock.now();
    if (now >= lastChanceOf(pod, this.deps.job.terms())) return false;
    const time = this.times.get(pod.metadata.uid);
    return (
      time === undefined || (now < instant(time) && pod.metadata.annotations?.[READY_TO_EVICT_ANNOTATION] !== time)
    );
  }

  private noticeFor(pod: Pod): Notice {
    const { client, job, maxNotice } = this.deps;
    const now = client.clock.now();
    const length = Math.min(askedNoticeMs(pod), parseDuration(maxNotice()), (job.terms().deadline - now) / 2);
    return { uid: pod.metadata.uid, time: toTheSecond(Math.min(now + length, lastChanceOf(pod, job.terms()))) };
  }

  private async tell(pods: readonly Pod[]): Promise<void> {
    const { client, wake } = this.deps;
    this.busy = true;
    const failed = await this.record(pods).then(
      async () => (await Promise.all(pods.map((pod) => this.annotate(pod)))).includes(false),
      () => true,
    );
    // The watch has to show the annotation before the pod is looked at again.
    await pause(client.clock, failed ? RETRY_MS : RETRY_MS / 10, client.signal);
    this.busy = false;
    wake();
  }

  private async record(pods: readonly Pod[]): Promise<void> {
    const added = pods.filter(({ metadata }) => !this.times.has(metadata.uid)).map((pod) => this.noticeFor(pod));
    if (added.length === 0) return;
    await this.deps.job.record({ notices: [...[...this.times].map(([uid, time]) => ({ uid, time })), ...added] });
    for (const { uid, time } of added) this.times.set(uid, time);
  }

  /** Returns whether it wrote. */
  private async annotate(pod: Pod): Promise<boolean> {
    const { uid } = pod.metadata;
    const annotations = { [EVICTION_TIME_ANNOTATION]: this.times.get(uid) };
    try {
      await patchVictim(this.deps.client, 'Pod', PODS, pod, { metadata: { annotations } });
      this.errors.delete(uid);
      return true;
    } catch (error) {
      if (!hasStatus(error, 404, 409)) this.errors.set(uid, { ...blockerFor(error, subjectOf(pod)), uid });
      return false;
    }
  }
}
