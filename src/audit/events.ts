import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { messageOf, plain } from '../api/text.js';
import { timestamp } from '../api/time.js';
import type { KubeClient } from '../kube/client.js';
import { EVENTS } from '../kube/resources.js';

const REPEAT_AFTER_MS = 60_000;
const MAX_PER_MINUTE = 300;

export interface Involved {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
  uid?: string;
}

export function newEvent(
  involvedObject: Involved,
  type: 'Normal' | 'Warning',
  reason: string,
  message: string,
  now: number,
): object {
  return {
    metadata: { generateName: 'draingate-' },
    involvedObject,
    type,
    reason,
    message: plain(message),
    count: 1,
    firstTimestamp: timestamp(now),
    lastTimestamp: timestamp(now),
    source: { component: 'draingate' },
  };
}

/** Kubernetes Events, as a courtesy: at most one a minute for an object and a reason. The log is the record. */
export class Events {
  private readonly sent = new LRUCache<string, number>({ max: 4096 });
  private minute = { start: 0, count: 0 };

  constructor(
    private readonly client: KubeClient,
    private readonly log: Logger,
  ) {}

  /** The same rate limits, with writes through another client. */
  through(client: KubeClient): Pick<Events, 'emit'> {
    return { emit: (involved, type, reason, message) => this.emit(involved, type, reason, message, client) };
  }

  /** Returns whether the limits let it be sent. */
  emit(
    involvedObject: Involved,
    type: 'Normal' | 'Warning',
    reason: string,
    message: string,
    client = this.client,
  ): boolean {
    const now = client.clock.now();
    const key = `${involvedObject.uid ?? `${involvedObject.namespace}/${involvedObject.name}`} ${reason}`;
    if (now - (this.sent.get(key) ?? -Infinity) < REPEAT_AFTER_MS) return false;
    if (now - this.minute.start >= 60_000) this.minute = { start: now, count: 0 };
    if (++this.minute.count > MAX_PER_MINUTE) return false;
    this.sent.set(key, now);
    const event = newEvent(involvedObject, type, reason, message, now);
    client.create(EVENTS, event, involvedObject.namespace ?? 'default').catch((error: unknown) => {
      if (!client.signal.aborted) this.log.warn(`an Event could not be written: ${messageOf(error)}`);
    });
    return true;
  }
}
