import { blocked, type Blocker, blockerFor } from '../../api/blocker.js';
import type { Notice } from '../../api/drain.js';
import { EVICTION_TIME_ANNOTATION, NOTICE_ANNOTATION, READY_TO_EVICT_ANNOTATION } from '../../api/names.js';
import { instant, parseDuration, toTheSecond, tryParseDuration } from '../../api/time.js';
import { batched } from '../../kube/batch.js';
import { hasStatus } from '../../kube/client.js';
import { pause } from '../../kube/clock.js';
import { patchVictim } from '../../kube/patch-victim.js';
import { subjectOf } from '../../kube/pods.js';
import { type Pod, PODS } from '../../kube/resources.js';
import type { Evacuation } from './evacuation.js';

const RETRY_MS = 1000;

/** 0 if it asks for none. Infinity if what it asks for cannot be read, since too much notice does the lesser harm. */
export function askedNoticeMs({ metadata }: Pod): number {
  const text = metadata.annotations?.[NOTICE_ANNOTATION]?.trim();
  return text ? (tryParseDuration(text) ?? Infinity) : 0;
}

/**
 * Tells the pods that ask for it when they will be evicted. The time that counts is the one on the Drain, since a
 * pod's owner can write its annotations.
 */
export class Notices {
  /** Both by pod UID. */
  private readonly times: Map<string, string>;
  private readonly errors = new Map<string, Blocker>();
  private readonly record: (pod: Pod) => Promise<void>;

  constructor(private readonly evacuation: Evacuation) {
    this.times = new Map(evacuation.task.drain().status?.notices?.map(({ uid, time }) => [uid, time]));
    this.record = batched(evacuation.client, (pods) => this.recordAll(pods));
  }

  /** Tells the pod, unless it knows. Returns whether it may go now. */
  async give(pod: Pod): Promise<boolean> {
    if (!this.isRunning(pod)) return true;
    const { client, pods } = this.evacuation;
    const { uid, annotations } = pod.metadata;
    try {
      if (!this.times.has(uid)) await this.record(pod);
      const time = this.times.get(uid);
      if (annotations?.[EVICTION_TIME_ANNOTATION] === time) return false;
      const patch = { metadata: { annotations: { [EVICTION_TIME_ANNOTATION]: time } } };
      pods.upsert(await patchVictim(client, 'Pod', PODS, pod, patch));
      this.errors.delete(uid);
    } catch (error) {
      if (!hasStatus(error, 404, 409)) this.errors.set(uid, { ...blockerFor(error, subjectOf(pod)), uid });
      await pause(client.clock, RETRY_MS, client.signal);
    }
    return false;
  }

  /** Whether the pod asks for a notice that has yet to be given or to run out. */
  isRunning(pod: Pod): boolean {
    if (askedNoticeMs(pod) === 0 || pod.status?.phase !== 'Running') return false;
    const now = this.evacuation.client.clock.now();
    if (now >= this.evacuation.lastChanceOf(pod)) return false;
    const time = this.times.get(pod.metadata.uid);
    if (time === undefined) return true;
    return now < instant(time) && pod.metadata.annotations?.[READY_TO_EVICT_ANNOTATION] !== time;
  }

  blockerOf(pod: Pod): Blocker | undefined {
    const time = this.times.get(pod.metadata.uid);
    if (!time || !this.isRunning(pod)) return undefined;
    const message = `It asked for notice, and is evicted at ${time}, or once it is annotated ${READY_TO_EVICT_ANNOTATION}=${time}.`;
    return this.errors.get(pod.metadata.uid) ?? blocked(subjectOf(pod), 'Notice', message);
  }

  private async recordAll(pods: readonly Pod[]): Promise<void> {
    const added = pods.map((pod) => this.noticeFor(pod));
    await this.evacuation.task.record({
      notices: [...[...this.times].map(([uid, time]) => ({ uid, time })), ...added],
    });
    for (const { uid, time } of added) this.times.set(uid, time);
  }

  private noticeFor(pod: Pod): Notice {
    const { client, task, settings } = this.evacuation;
    const now = client.clock.now();
    const msLeft = instant(task.drain().status?.deadline) - now;
    const length = Math.min(askedNoticeMs(pod), parseDuration(settings.maxNotice), msLeft / 2);
    return { uid: pod.metadata.uid, time: toTheSecond(Math.min(now + length, this.evacuation.lastChanceOf(pod))) };
  }
}
